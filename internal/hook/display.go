package hook

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"remit"
	"remit/internal/host"
)

// A host hands over a reply in pieces, each to a process of its own, and a rule
// can span pieces. They are kept as notes until the last one comes.
const (
	pieceLife = time.Hour
	// maxPieces bounds the work that one event can ask for.
	maxPieces = 100_000
	// pieceWait is how long the last piece waits for the hooks of earlier ones.
	pieceWait = 3 * time.Second
)

// display decides what is shown for a piece of a reply. With no rule on replies
// it holds nothing, and the reply streams as it would without Remit.
func (d *Door) display(engine Engine, e *host.Event, opts remit.Options) (remit.Decision, error) {
	if !engine.ChecksReplies(e.Session) {
		return remit.Decision{}, nil
	}
	e.Held = true
	d.setEvent(*e)
	n, err := openNotes(opts)
	if err != nil {
		return remit.Decision{}, err
	}
	r := reply{Event: e, engine: engine, notes: n}
	if e.Piece.Live {
		return r.cut()
	}
	return r.hold()
}

type reply struct {
	*host.Event
	engine Engine
	notes  notes
}

func (r reply) key(piece int) string {
	sum := sha256.Sum256([]byte(r.Session + "\x00" + r.Piece.Message))
	return "reply-" + hex.EncodeToString(sum[:12]) + "-" + strconv.Itoa(piece)
}

// review gives a Decision whose Text is always what may be shown.
func (r reply) review(text string) remit.Decision {
	d := r.engine.Reply(remit.Reply{Session: r.Session, Text: text, Twice: r.Twice, Partial: !r.Piece.Final})
	if d.Verdict != remit.Pass {
		text = d.Line()
	}
	d.Text = cmp.Or(d.Text, text)
	return d
}

// hold shows nothing until the last piece, and then the whole reply or its stand-in.
func (r reply) hold() (remit.Decision, error) {
	if r.Piece.Index < 0 || r.Piece.Index > maxPieces {
		return remit.Decision{}, fmt.Errorf("the reply has more than the limit of %d lines", maxPieces)
	}
	if !r.Piece.Final {
		return remit.Decision{}, r.notes.put(r.key(r.Piece.Index), r.Text, pieceLife)
	}
	var whole strings.Builder
	deadline := time.Now().Add(pieceWait)
	for i := 0; i < r.Piece.Index; {
		piece, ok, err := r.notes.get(r.key(i))
		switch {
		case err != nil:
			return remit.Decision{}, err
		case ok:
			whole.WriteString(piece)
			if err := r.notes.remove(r.key(i)); err != nil {
				return remit.Decision{}, err
			}
			i++
		case time.Now().After(deadline):
			return remit.Decision{}, errors.New("a part of the reply never reached the hook, so the reply is withheld")
		default:
			time.Sleep(5 * time.Millisecond)
		}
	}
	return r.review(whole.String() + r.Text), nil
}

// cutOff is the note of a reply of which no more may be shown.
const cutOff = "\x00"

// cut shows each piece as long as the reply so far breaks no rule. The piece
// that breaks one gives way to the stand-in, and the rest to nothing.
func (r reply) cut() (d remit.Decision, err error) {
	sofar, _, err := r.notes.get(r.key(0))
	if err != nil {
		return d, err
	}
	if sofar != cutOff && r.Text != "" {
		sofar += r.Text
		switch d = r.review(sofar); {
		case d.Verdict != remit.Pass:
			sofar = cutOff
		case d.Text == sofar:
			d.Text = r.Text
		default: // something in it is redacted
			d = r.review(r.Text)
		}
	}
	if r.Piece.Final {
		return d, r.notes.remove(r.key(0))
	}
	return d, r.notes.put(r.key(0), sofar, pieceLife)
}
