package dashboard

import (
	"cmp"
	"errors"
	"hash/maphash"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"remit"
	"remit/internal/journal"
	"remit/internal/server"
)

// A row is what a session's last record says of it.
type row struct {
	ID, Agent, Host, Dir, Goal string
	Strip                      string
	Heat                       remit.Heat
	Records                    int // zero if the last record cannot be read
	Calls, Asks, Denies        int
	Withheld                   int
	Started, Updated           time.Time

	child bool   // another session keeps its records
	sum   uint64 // of the line
}

func rowOf(id string, line []byte) *row {
	last, _ := journal.Decode(line) // one that cannot be read is listed with nothing known
	s := last.State
	if last.Kind == journal.Tidied {
		last.Time = time.Unix(int64(s.Idle), 0).UTC()
	}
	return &row{
		ID: id, Agent: s.Agent, Host: s.Host, Dir: s.Dir, Goal: s.Goal, Strip: s.Strip, Heat: remit.Heat(s.Heat), Records: last.Seq,
		Calls: s.Calls, Asks: s.Asks, Denies: s.Denies, Withheld: s.Withheld,
		Started: time.Unix(int64(s.Started), 0), Updated: last.Time, child: s.Parent != "",
	}
}

// Mark names the row in a page, so that focus stays on it through an update.
func (r *row) Mark() string { return digest([]byte(r.ID)) }

func latestFirst(a, b *row) int {
	return cmp.Or(b.Updated.Compare(a.Updated), strings.Compare(a.ID, b.ID))
}

// index holds every session's row.
type index struct {
	rows []*row // latest first, without children
	byID map[string]*row
}

var seed = maphash.MakeSeed()

// loadIndex decodes only the lines that have changed.
func (d *Dashboard) loadIndex(last *index) (*index, error) {
	last = cmp.Or(last, &index{})
	next := &index{make([]*row, 0, len(last.rows)), make(map[string]*row, len(last.byID))}
	err := d.server.Store.Lasts(func(id string, line []byte) error {
		r, sum := last.byID[id], maphash.Bytes(seed, line)
		if r == nil || r.sum != sum {
			r = rowOf(id, line)
			r.sum = sum
		}
		if next.byID[id] = r; !r.child {
			next.rows = append(next.rows, r)
		}
		return nil
	})
	slices.SortFunc(next.rows, latestFirst)
	return next, err
}

// visible gives the sessions that a caller may see, latest first, and false
// while they are first being read.
func (d *Dashboard) visible(c *server.Caller) ([]*row, bool, error) {
	all, ready, err := d.sessions.get()
	if !ready || err != nil {
		return nil, false, err
	}
	return keep(all.rows, func(r *row) bool { return c.Sees(r.Agent) }), true, nil
}

// keep is a filter that leaves its input alone.
func keep[T any](all []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range all {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// find gives a session from the store. One that the caller may not see is as
// one that is not there.
func (d *Dashboard) find(c *server.Caller, id string) (*row, error) {
	missing := server.Errorf(http.StatusNotFound, "there is no such session, or you may not see it")
	if journal.CheckID(id) != nil {
		return nil, missing
	}
	id, err := journal.Keeper(d.server.Store, id)
	var line []byte
	if err == nil {
		line, err = d.server.Store.Last(id)
	}
	if err != nil && !errors.Is(err, journal.ErrNotFound) {
		return nil, err
	} else if found := rowOf(id, line); err == nil && c.Sees(found.Agent) {
		return found, nil
	}
	return nil, missing
}

// A choice is one option of a menu.
type choice struct{ Value, Label string }

var (
	periods  = []choice{{"", "Any time"}, {"1h", "Last hour"}, {"24h", "Last day"}, {"168h", "Last week"}, {"720h", "Last 30 days"}}
	verdicts = []choice{{"", "Any verdict"}, {"deny", "Denied"}, {"ask", "Asked"}, {"pass", "Passed"}}
)

// filter is what the lists are narrowed by.
type filter struct {
	Text, Agent, Project, Verdict, Period, Session string

	words []string // of Text, in lower case
	since time.Time
}

const maxFilter = 500

func (d *Dashboard) readFilter(query url.Values) (*filter, error) {
	f := &filter{
		Text: strings.TrimSpace(query.Get("q")), Agent: query.Get("agent"), Project: query.Get("project"),
		Verdict: query.Get("verdict"), Period: query.Get("period"), Session: query.Get("session"),
	}
	f.words = strings.Fields(strings.ToLower(f.Text))
	period, err := time.ParseDuration(cmp.Or(f.Period, "0"))
	switch {
	case len(f.Text) > maxFilter:
		return nil, server.Errorf(http.StatusBadRequest, "the search is longer than the limit of %d bytes", maxFilter)
	case err != nil || period < 0:
		return nil, server.Errorf(http.StatusBadRequest, "period must be a length of time, such as 24h")
	case !slices.ContainsFunc(verdicts, func(c choice) bool { return c.Value == f.Verdict }):
		return nil, server.Errorf(http.StatusBadRequest, "verdict must be deny, ask or pass")
	case period > 0:
		f.since = d.Now().Add(-period)
	}
	return f, nil
}

// Query gives the filter as a query string, with more pairs of key and value.
func (f *filter) Query(more ...string) string {
	query := url.Values{}
	pairs := append([]string{"q", f.Text, "agent", f.Agent, "project", f.Project, "verdict", f.Verdict, "period", f.Period, "session", f.Session}, more...)
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return "?" + query.Encode()
}

// Narrows reports whether the filter leaves anything out.
func (f *filter) Narrows() bool { return f.Query() != "?" }

// covers reports whether a session is within the filter's agent, project and time.
func (f *filter) covers(r *row) bool {
	is := func(want, have string) bool { return want == "" || want == have }
	return is(f.Agent, r.Agent) && is(f.Project, r.Dir) && is(f.Session, r.ID) && !r.Updated.Before(f.since)
}

// finds reports whether each word of the search is in one of the texts.
func (f *filter) finds(texts ...string) bool {
	if len(f.words) == 0 {
		return true
	}
	all := strings.ToLower(strings.Join(texts, "\n"))
	return !slices.ContainsFunc(f.words, func(word string) bool { return !strings.Contains(all, word) })
}

// menu is a drop-down list of a filter.
type menu struct {
	Name, Label, Value string
	Choices            []choice
}

// maxMenu is how many of the latest agents or projects a menu offers.
const maxMenu = 100

func (f *filter) menus(rows []*row) []menu {
	of := func(name, label, value string, field func(*row) string) menu {
		seen := map[string]bool{"": true, value: true}
		for i := 0; i < len(rows) && len(seen) <= maxMenu; i++ {
			seen[field(rows[i])] = true
		}
		m := menu{name, label, value, nil}
		for value := range seen {
			m.Choices = append(m.Choices, choice{value, cmp.Or(value, "Any "+name)})
		}
		slices.SortFunc(m.Choices, func(a, b choice) int { return strings.Compare(a.Value, b.Value) })
		return m
	}
	return []menu{
		of("agent", "Agent", f.Agent, func(r *row) string { return r.Agent }),
		of("project", "Project", f.Project, func(r *row) string { return r.Dir }),
		{"verdict", "Verdict", f.Verdict, verdicts},
		{"period", "Time", f.Period, periods},
	}
}
