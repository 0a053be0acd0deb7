package remit

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/internal/journal"
	"remit/internal/operator"
)

// Retention is how long after its last event a session keeps the text that it
// quarantined.
const Retention = 7 * 24 * time.Hour

// tidyBudget bounds what a session's start spends on others. What is left over
// waits for the next start.
const tidyBudget = 200 * time.Millisecond

// Tidy removes the quarantined text of sessions that have been idle for the
// Retention, and approvals and requests that have expired. Audit records stay.
// Start calls it about once a day; a long-running door may call it as well.
func (g *Guard) Tidy() error {
	_, err := g.tidy(time.Time{})
	return err
}

func (g *Guard) tidyIfDue() {
	store, today := g.opts.Store, []byte(g.opts.Now().UTC().Format(time.DateOnly))
	last, err := store.Get("tidy", "day")
	if err != nil || string(last) == string(today) || store.Swap("tidy", "day", last, today) != nil {
		return
	}
	// Housekeeping that fails must not trouble the session that is starting.
	if done, _ := g.tidy(time.Now().Add(tidyBudget)); !done {
		_ = store.Swap("tidy", "day", today, nil)
	}
}

func (g *Guard) tidy(deadline time.Time) (done bool, err error) {
	store, now := g.opts.Store, g.opts.Now()
	sessions, err := journal.Sessions(store)
	sessions = slices.DeleteFunc(sessions, func(s journal.Summary) bool {
		return s.Seq == 0 || s.Kind == journal.Tidied || now.Sub(s.Time) < Retention
	})
	for i, s := range sessions {
		if i > 0 && !deadline.IsZero() && time.Now().After(deadline) {
			return false, err
		}
		g.run(journal.Tidied, s.ID, "", func(e *event) {
			// It may have been resumed since it was listed.
			if e.discard = e.session.Seq() != s.Seq+1; !e.discard {
				e.fault, e.session.Idle, e.record.Summary = nil, int(s.Time.Unix()), "quarantined text removed"
				e.siftForget()
			}
		})
	}
	_, waitErr := operator.Waiting(store, now)
	return true, errors.Join(err, waitErr, expire(store, authoredKind, now), expire(store, journal.NoteKind, now), expire(store, operator.ApprovedKind, now))
}

// expire deletes the documents of a kind that start with a Unix time now past.
func expire(store journal.Store, kind string, now time.Time) error {
	keys, err := store.Keys(kind)
	for _, key := range keys {
		doc, getErr := store.Get(kind, key)
		first, _, _ := strings.Cut(string(doc), " ")
		if until, _ := strconv.ParseInt(first, 10, 64); doc != nil && until <= now.Unix() {
			getErr = store.Swap(kind, key, doc, nil)
		}
		if !errors.Is(getErr, journal.ErrChanged) {
			err = errors.Join(err, getErr)
		}
	}
	return err
}
