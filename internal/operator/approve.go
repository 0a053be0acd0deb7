// Package operator holds what only a person may do to a session: approve a
// call, clear heat and renew the ticket. Each act is written to the journal.
// No door that an agent can reach may offer them.
package operator

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"remit/internal/journal"
	"remit/internal/strictjson"
)

// Lifetime is how long a request waits, and how long an approval stays unspent.
const Lifetime = 24 * time.Hour

// MaxShown bounds a call that a person can approve, since they are shown all of it.
const MaxShown = 64 << 10

const (
	waitingKind = "waiting"
	// ApprovedKind is the kind of the documents that hold an approval's expiry.
	ApprovedKind = "approved"
)

// Request is a call that was asked about and has not run.
type Request struct {
	ID      string    `json:"id"`
	Session string    `json:"session"`
	Seq     int       `json:"seq"`
	Time    time.Time `json:"time"`
	Agent   string    `json:"agent,omitempty"`
	Dir     string    `json:"dir,omitempty"`
	Tool    string    `json:"tool"`
	Summary string    `json:"summary"`
	Effects []string  `json:"effects"`
	Reason  string    `json:"reason"`
	Origin  string    `json:"origin,omitempty"`
	Passage string    `json:"passage,omitempty"`
	// Call has every argument in full, where Summary has the start of one.
	Call string `json:"call,omitempty"`
	// Keys name the effects that an approval lets through, each on its target.
	Keys []string `json:"-"`
}

// RequestFor gives the request that a refused call's record stands for.
func RequestFor(id, session string, r journal.Record) Request {
	return Request{
		id, session, r.Seq, r.Time, r.State.Agent, r.State.Dir, r.Tool, r.Summary, r.Effects, r.Reason, r.Origin, r.Passage, r.Call, r.Keys,
	}
}

// Wait files a request, in place of an earlier one for the same call.
func Wait(store journal.Store, r Request) error {
	return journal.Put(store, waitingKind, r.ID, strictjson.Append(nil, map[string]any{
		"v": journal.Version, "session": r.Session, "seq": r.Seq, "time": r.Time.UnixMilli(), "agent": r.Agent, "dir": r.Dir,
		"tool": r.Tool, "summary": r.Summary, "effects": r.Effects, "reason": r.Reason, "origin": r.Origin,
		"passage": r.Passage, "call": r.Call, "keys": r.Keys,
	}))
}

// Answered withdraws a request, because its call ran, and gives it. A request
// that is not there gives one with no ID.
func Answered(store journal.Store, id string) (Request, error) {
	doc, err := store.Get(waitingKind, id)
	if err != nil || doc == nil {
		return Request{}, err
	}
	if err = store.Swap(waitingKind, id, doc, nil); errors.Is(err, journal.ErrChanged) {
		return Request{}, nil
	}
	return decode(id, doc), err
}

func decode(id string, doc []byte) Request {
	v, _ := strictjson.Parse(doc)
	text := func(key string) string { return strictjson.Get[string](v, key) }
	list := func(key string) []string {
		all := []string{}
		strictjson.Strings(strictjson.Get[any](v, key), func(s string) { all = append(all, s) })
		return all
	}
	return Request{
		id, text("session"), strictjson.Int(v, "seq"), time.UnixMilli(int64(strictjson.Int(v, "time"))).UTC(), text("agent"), text("dir"),
		text("tool"), text("summary"), list("effects"), text("reason"), text("origin"), text("passage"), text("call"), list("keys"),
	}
}

// Waiting lists the requests, latest first, and drops those past their Lifetime.
func Waiting(store journal.Store, now time.Time) ([]Request, error) {
	ids, err := store.Keys(waitingKind)
	if err != nil {
		return nil, err
	}
	all := []Request{}
	for _, id := range ids {
		doc, err := store.Get(waitingKind, id)
		if err != nil {
			return nil, err
		}
		if r := decode(id, doc); now.Sub(r.Time) <= Lifetime {
			all = append(all, r)
		} else if doc != nil {
			_ = store.Swap(waitingKind, id, doc, nil) // the next listing tries again
		}
	}
	slices.SortFunc(all, func(a, b Request) int { return b.Time.Compare(a.Time) })
	return all, nil
}

// ErrSettled says that a request is no longer waiting.
var ErrSettled = errors.New("that call is no longer waiting")

// Settle approves or refuses a request. By says who did.
func Settle(store journal.Store, r Request, approve bool, by string, now time.Time) error {
	if approve && len(r.Keys) == 0 {
		return fmt.Errorf("no approval lifts this: %s", r.Reason)
	}
	s, err := journal.Open(store, r.Session)
	if err != nil {
		return err
	}
	defer func() { _ = s.Close() }()
	if r.ID != "" {
		// What the person was shown must still be what is waiting.
		doc, err := store.Get(waitingKind, r.ID)
		if err != nil {
			return err
		} else if held := decode(r.ID, doc); doc == nil || held.Call != r.Call || !slices.Equal(held.Keys, r.Keys) {
			return ErrSettled
		}
		if err := store.Swap(waitingKind, r.ID, doc, nil); err != nil {
			return err
		}
	}
	record := journal.Record{Time: now, Kind: "refuse", Tool: r.Tool, Summary: r.Summary, Effects: r.Effects, Reason: "by " + by, Source: r.Seq}
	if approve {
		record.Kind = "approve"
	}
	if err := s.Commit(&record, true); err != nil || !approve {
		return err
	}
	until := strconv.AppendInt(nil, now.Add(Lifetime).Unix(), 10)
	for _, key := range r.Keys {
		if err := journal.Put(store, ApprovedKind, key, until); err != nil {
			return err
		}
	}
	return nil
}

// Approved reports whether an unspent approval has this key.
func Approved(store journal.Store, key string, now time.Time) (bool, error) {
	doc, err := store.Get(ApprovedKind, key)
	until, _ := strconv.ParseInt(string(doc), 10, 64)
	return now.Unix() < until, err
}

// Spend uses an approval up. It gives journal.ErrChanged if another call did first.
func Spend(store journal.Store, key string) error {
	doc, err := store.Get(ApprovedKind, key)
	if err != nil {
		return err
	} else if doc == nil {
		return journal.ErrChanged
	}
	return store.Swap(ApprovedKind, key, doc, nil)
}
