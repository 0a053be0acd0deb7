package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit"
	"remit/internal/journal"
	"remit/internal/operator"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// The sizes of a page.
const (
	defaultPage = 100
	maxPage     = 1000
)

// page reads ?limit= and, for lists in order, ?after=.
func page(r *Request) (limit, after int, err error) {
	query := r.URL.Query()
	if limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPage))); err != nil || limit < 1 || limit > maxPage {
		return 0, 0, Errorf(http.StatusBadRequest, "limit must be a number from 1 to %d", maxPage)
	}
	if after, err = strconv.Atoi(cmp.Or(query.Get("after"), "0")); err != nil || after < 0 {
		return 0, 0, Errorf(http.StatusBadRequest, "after must be a whole number")
	}
	return limit, after, nil
}

type session struct {
	ID      string    `json:"id"`
	Agent   string    `json:"agent"`
	Host    string    `json:"host"`
	Project string    `json:"project"`
	Goal    string    `json:"goal"`
	Heat    int       `json:"heat"`
	Level   string    `json:"level"`
	Records int       `json:"records"`
	Calls   int       `json:"calls"`
	Asks    int       `json:"asks"`
	Denies  int       `json:"denies"`
	Updated time.Time `json:"updated"`
}

func describe(id string, last journal.Record) session {
	s := last.State
	return session{id, s.Agent, s.Host, s.Dir, s.Goal, s.Heat, remit.Heat(s.Heat).String(), last.Seq, s.Calls, s.Asks, s.Denies, last.Time}
}

// shown holds an agent to the sessions that came through a key of its own: one
// that a hook recorded on this machine may bear the same agent's name.
func shown(c *Caller, s session) bool {
	return c.Sees(s.Agent) && (c.Agent == "" || strings.HasPrefix(s.ID, SessionID(c.Agent, "")))
}

// listSessions keeps only a page or two in memory, however many sessions there are.
func (s *Server) listSessions(w http.ResponseWriter, r *Request) error {
	limit, _, err := page(r)
	if err != nil {
		return err
	}
	var before time.Time
	if text := r.URL.Query().Get("before"); text != "" {
		if before, err = time.Parse(time.RFC3339, text); err != nil {
			return Errorf(http.StatusBadRequest, "before must be a time such as 2030-01-31T09:00:00Z")
		}
	}
	agent, latest, total := r.URL.Query().Get("agent"), []session{}, 0
	trim := func() {
		slices.SortFunc(latest, func(a, b session) int { return cmp.Or(b.Updated.Compare(a.Updated), strings.Compare(a.ID, b.ID)) })
		latest = latest[:min(len(latest), limit)]
	}
	err = s.Store.Lasts(func(id string, line []byte) error {
		last, _ := journal.Decode(line) // one that cannot be read is listed with nothing known
		one := describe(id, last)
		if last.State.Parent == "" && shown(r.Caller, one) && (agent == "" || agent == one.Agent) && (before.IsZero() || one.Updated.Before(before)) {
			if latest, total = append(latest, one), total+1; len(latest) > 2*limit {
				trim()
			}
		}
		return r.Context().Err()
	})
	if err != nil {
		return err
	}
	trim()
	return JSON(w, http.StatusOK, map[string]any{"sessions": latest, "total": total})
}

// find gives the session in the path. One that the caller may not see is as one
// that is not there.
func (s *Server) find(r *Request) (session, error) {
	id, missing := r.PathValue("id"), Errorf(http.StatusNotFound, "there is no such session")
	ids := []string{id}
	if r.Caller.Agent != "" {
		ids = []string{SessionID(r.Caller.Agent, id), id}
	}
	for _, id := range ids {
		if journal.CheckID(id) != nil {
			continue
		}
		id, err := journal.Keeper(s.Store, id)
		var line []byte
		if err == nil {
			line, err = s.Store.Last(id)
		}
		if errors.Is(err, journal.ErrNotFound) {
			continue
		} else if err != nil {
			return session{}, err
		}
		last, _ := journal.Decode(line)
		if found := describe(id, last); shown(r.Caller, found) {
			return found, nil
		}
	}
	return session{}, missing
}

func (s *Server) getSession(w http.ResponseWriter, r *Request) error {
	found, err := s.find(r)
	if err != nil {
		return err
	}
	return JSON(w, http.StatusOK, found)
}

var errFull = errors.New("the page is full")

func (s *Server) getAudit(w http.ResponseWriter, r *Request) error {
	limit, after, err := page(r)
	if err != nil {
		return err
	}
	found, err := s.find(r)
	if err != nil {
		return err
	}
	records, more := []journal.Record{}, false
	err = journal.Records(s.Store, found.ID, func(record journal.Record) error {
		if more = len(records) == limit; more {
			return errFull
		} else if record.Seq > after {
			records = append(records, record)
		}
		return nil
	})
	if err == nil || errors.Is(err, errFull) {
		_, err = journal.Verify(s.Store, found.ID)
	}
	answer := map[string]any{"session": found, "records": records, "more": more, "verified": err == nil}
	if broken, ok := errors.AsType[*journal.BrokenError](err); ok {
		answer["broken"] = "record " + strconv.Itoa(broken.Line) + ": " + broken.Cause
	} else if err != nil {
		return err
	}
	return JSON(w, http.StatusOK, answer)
}

var errNotOwner = Errorf(http.StatusForbidden, "this needs the agent's owner or an admin")

func (s *Server) postClear(w http.ResponseWriter, r *Request) error {
	const maxReason = 1000
	found, err := s.find(r)
	if err != nil {
		return err
	} else if !r.Caller.May(Owner, found.Agent) {
		return errNotOwner
	}
	f := &fields{}
	if len(r.Data) > 0 {
		f = readFields(r)
	}
	order := operator.Clearing{Session: found.ID, By: r.Caller.Name, Reason: term.Clip(secret.Redact(f.text("reason")), maxReason), Renew: f.flag("renew")}
	if f.err != nil {
		return f.err
	}
	done, err := operator.Clear(s.Store, order, time.Now())
	if err != nil {
		return err
	}
	return JSON(w, http.StatusOK, done)
}

func (s *Server) waiting(c *Caller) ([]operator.Request, error) {
	all, err := operator.Waiting(s.Store, time.Now())
	return slices.DeleteFunc(all, func(w operator.Request) bool { return !c.Sees(w.Agent) }), err
}

func (s *Server) listApprovals(w http.ResponseWriter, r *Request) error {
	limit, _, err := page(r)
	if err != nil {
		return err
	}
	all, err := s.waiting(r.Caller)
	if err != nil {
		return err
	}
	return JSON(w, http.StatusOK, map[string]any{"approvals": all[:min(len(all), limit)], "total": len(all)})
}

func (s *Server) settle(approve bool) func(http.ResponseWriter, *Request) error {
	return func(w http.ResponseWriter, r *Request) error {
		all, err := s.waiting(r.Caller)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all, func(w operator.Request) bool { return w.ID == r.PathValue("id") })
		switch {
		case i < 0:
			return Errorf(http.StatusNotFound, "no such call is waiting")
		case !r.Caller.May(Owner, all[i].Agent):
			return errNotOwner
		case approve && len(all[i].Keys) == 0:
			return Errorf(http.StatusConflict, "no approval lifts this: %s", all[i].Reason)
		}
		err = operator.Settle(s.Store, all[i], approve, r.Caller.Name, time.Now())
		if errors.Is(err, operator.ErrSettled) || errors.Is(err, journal.ErrChanged) {
			return Errorf(http.StatusConflict, "%v", operator.ErrSettled)
		} else if err != nil {
			return err
		}
		return JSON(w, http.StatusOK, map[string]any{"approved": approve, "request": all[i]})
	}
}

func (s *Server) listSecurityEvents(w http.ResponseWriter, r *Request) error {
	limit, after, err := page(r)
	if err != nil {
		return err
	}
	events, cursor := []json.RawMessage{}, int64(after)
	err = s.Store.Alerts(cursor, func(line []byte, next int64) error {
		if len(events) == limit {
			return errFull
		}
		// Other programs write to the log too, and not always whole lines.
		if event, err := strictjson.ParseObject(line); err == nil && r.Caller.Sees(strictjson.Get[string](event, "agent_id")) {
			events = append(events, slices.Clone(line))
		}
		cursor = next
		return nil
	})
	if err != nil && !errors.Is(err, errFull) {
		return err
	}
	return JSON(w, http.StatusOK, map[string]any{"events": events, "next": cursor})
}
