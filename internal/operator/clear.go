package operator

import (
	"errors"
	"fmt"
	"time"

	"remit/internal/journal"
)

// Clearing is a person's order to lower a session's heat.
type Clearing struct {
	Session, Reason, By string
	// Renew also restarts the ticket's time. Quotas stay spent.
	Renew bool
}

// Cleared says what Clear found.
type Cleared struct {
	Session  string `json:"session"`
	Previous int    `json:"previous"` // heat
	Renewed  bool   `json:"renewed"`
	// Broken, if set, is why the journal was set aside and begun afresh.
	Broken string `json:"broken,omitempty"`
}

// Clear sets a session's heat to zero. It is also the mend for a journal that
// was changed, whose records are kept beside a new one.
func Clear(store journal.Store, c Clearing, now time.Time) (Cleared, error) {
	done := Cleared{Renewed: c.Renew}
	s, err := journal.Open(store, c.Session)
	if err == nil {
		c.Session = s.ID
		if err = s.Close(); err == nil {
			_, err = journal.Verify(store, s.ID)
		}
	}
	if broken, ok := errors.AsType[*journal.BrokenError](err); ok {
		done.Broken = broken.Error()
	} else if err != nil {
		return done, err
	}
	if s, err = journal.Mend(store, c.Session); err != nil {
		return done, err
	}
	defer func() { _ = s.Close() }()
	done.Session, done.Previous, s.Heat = s.ID, s.Heat, 0
	summary := fmt.Sprintf("heat %d cleared by %s", done.Previous, c.By)
	if c.Renew {
		s.Renewed, summary = int(now.Unix()), summary+"; ticket renewed"
	}
	if done.Broken != "" {
		summary += "; begun afresh because " + done.Broken
	}
	return done, s.Commit(&journal.Record{Time: now, Kind: "clear", Summary: summary, Reason: c.Reason}, true)
}
