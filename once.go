package remit

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remit/internal/check"
)

// digest names a list of texts, in n hex digits.
func digest(n int, parts ...string) string {
	var all []byte
	for _, part := range parts {
		all = append(binary.AppendUvarint(all, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(all)
	return hex.EncodeToString(sum[:n/2])
}

// One call can reach Remit twice: when it is installed both for the user and for
// the project, or when one host runs another's hooks as well. The second
// sighting has the same ID, or comes through another host within moments. Each
// call has at most one twin, so repeating a call never gets it for free.
const (
	maxRecent   = 8
	twinSeconds = 20
)

// sighting gives the two marks of this call: what it does, and which one it is.
func (e *event) sighting() (what, id string) {
	parts := []string{e.call.Tool, e.record.Summary}
	for _, eff := range e.effects {
		parts = append(parts, eff.Target, eff.Text)
	}
	if e.call.ID != "" {
		id = digest(8, e.call.ID)
	}
	return digest(16, parts...), id
}

// mark notes the call in the session's state as "what id host time agent verdict".
func (e *event) mark() {
	what, id := e.sighting()
	s := e.session
	mark := fmt.Sprintf("%s %s %s %x %s %d", what, id, digest(4, e.Host), e.now.Unix(), e.agentMark(), e.out.Verdict)
	s.Recent = append(s.Recent[max(len(s.Recent)+1-maxRecent, 0):], mark)
}

func (e *event) twinIndex() int {
	if len(e.session.Recent) == 0 {
		return -1
	}
	what, id := e.sighting()
	return slices.IndexFunc(e.session.Recent, func(mark string) bool {
		if !strings.HasPrefix(mark, what) {
			return false
		}
		f := strings.Split(mark, " ")
		at, _ := strconv.ParseInt(f[3], 16, 64)
		return e.now.Unix()-at <= twinSeconds && (id != "" && f[1] == id || f[2] != digest(4, e.Host))
	})
}

func (e *event) agentMark() string {
	if e.Agent == "" {
		return ""
	}
	return digest(8, e.Agent)
}

// twin reports whether the call was seen a moment ago, whether it passed then,
// and whether that was under this agent's contract.
func (e *event) twin() (seen, passed, sameAgent bool) {
	i := e.twinIndex()
	if i < 0 {
		return false, false, false
	}
	f := strings.Split(e.session.Recent[i], " ")
	return true, f[len(f)-1] == "0", f[len(f)-2] == e.agentMark()
}

// pair records the call as a repeat, which counts for nothing.
func (e *event) pair() {
	i := e.twinIndex()
	e.session.Recent = slices.Delete(e.session.Recent, i, i+1)
	e.record.Kind = "repeat"
}

const seenLog = "seen"

// resent reports whether a door that resends history has sent this before.
func (e *event) resent(kind, id string) bool {
	if !e.Resends || id == "" {
		return false
	}
	if e.discard = e.seen(kind, id); !e.discard {
		e.session.Append(seenLog, seenEntry(kind, id))
	}
	return e.discard
}

func (e *event) seen(kind, id string) bool {
	return bytes.Contains(check.All(e.session, seenLog), seenEntry(kind, id))
}

func seenEntry(kind, id string) []byte { return []byte(digest(20, kind, id) + "\n") }

const (
	refusedReply = "reply refused"
	// replyMark is how much of a reply tells it from others. Its first sighting
	// may have been cut short.
	replyMark = 24
)

// pairReply records the second sighting of a refused reply as a repeat.
func (e *event) pairReply(r Reply) {
	if !r.Twice || e.out.Verdict != Deny {
		return
	}
	mark, _ := strconv.ParseInt(digest(6, e.out.Reason, r.Text[:min(len(r.Text), replyMark)]), 16, 32)
	if counts := e.session.Counts; counts[refusedReply] == int(mark)+1 {
		delete(counts, refusedReply)
		e.record.Kind, e.alerts = "repeat", nil
	} else {
		counts[refusedReply] = int(mark) + 1
	}
}
