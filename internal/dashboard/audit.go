package dashboard

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"remit/internal/journal"
	"remit/internal/server"
	"remit/internal/strictjson"
)

const (
	hitsAPage = 50
	// searchTime bounds one request's search. The page goes on from where it stopped.
	searchTime = 30 * time.Millisecond
)

// sieve gives a quick test that every line which the filter wants passes, so
// that few lines need decoding.
func (f *filter) sieve(session string) func(line []byte) bool {
	var needles [][]byte
	for _, word := range f.words {
		if !strings.Contains(strings.ToLower(session), word) {
			quoted := bytes.ToLower(strictjson.AppendString(nil, word))
			needles = append(needles, quoted[1:len(quoted)-1])
		}
	}
	verdict := []byte(`"verdict":"` + f.Verdict + `"`)
	return func(line []byte) bool {
		if f.Verdict != "" && !bytes.Contains(line, verdict) {
			return false
		} else if needles == nil {
			return true
		}
		line, _, _ = bytes.Cut(line, []byte(`,"state":{`))
		line = bytes.ToLower(line)
		return !slices.ContainsFunc(needles, func(needle []byte) bool { return !bytes.Contains(line, needle) })
	}
}

func (f *filter) wants(session string, r *journal.Record) bool {
	return (f.Verdict == "" || r.Verdict == f.Verdict) && !r.Time.Before(f.since) &&
		f.finds(append([]string{session, r.Kind, r.Tool, r.Summary, r.Call, r.Layer, r.Code, r.Reason, r.Value, r.Passage}, r.Effects...)...)
}

// matches visits the records of a session that the filter wants, with their
// places in it, up to a place if that is not zero.
func (d *Dashboard) matches(f *filter, id string, before int, visit func(n int, r journal.Record) error) error {
	n, likely := 0, f.sieve(id)
	err := d.server.Store.Lines(id, func(line []byte) error {
		if n++; n == before {
			return errEnough
		} else if !likely(line) {
			return nil
		}
		// A line that cannot be read is for the chain's check to report.
		if r, err := journal.Decode(line); err == nil && f.wants(id, &r) {
			return visit(n, r)
		}
		return nil
	})
	if errors.Is(err, errEnough) || errors.Is(err, journal.ErrNotFound) {
		return nil
	}
	return err
}

type hit struct {
	step
	Agent string
}

type auditPage struct {
	Tab      string
	Filter   *filter
	Menus    []menu
	Chains   chainStatus
	Agents   []string
	Hits     []hit
	Searched int
	Sessions int
	// More continues the search: by itself if Going, or else when it is clicked.
	More         string
	Going, Empty bool

	Events []event
	Window window
	Capped bool
}

// Export gives the link to all that the page's filter matches.
func (p auditPage) Export(format string) string {
	return "/audit/export" + p.Filter.Query("log", p.Tab, "format", format)
}

// search looks through sessions from the latest back, and through each from its
// end. It stops when it has found enough or its time is up.
func (d *Dashboard) search(r *server.Request, p *auditPage, rows []*row) error {
	query, f := r.URL.Query(), p.Filter
	before, err := number(r, "before")
	found, badFound := number(r, "found")
	if err := cmp.Or(err, badFound); err != nil {
		return err
	}
	at := 0
	if query.Has("at") {
		ms, _ := strconv.ParseInt(query.Get("time"), 10, 64)
		var exact bool
		if at, exact = slices.BinarySearchFunc(rows, &row{ID: query.Get("at"), Updated: time.UnixMilli(ms)}, latestFirst); !exact {
			before = 0
		}
	}
	found = min(found, hitsAPage-1)
	for began := time.Now(); at < len(rows) && found < hitsAPage && time.Since(began) < searchTime; {
		var hits []hit
		s, room, dropped := rows[at], hitsAPage-found, false
		err := d.matches(f, s.ID, before, func(n int, record journal.Record) error {
			if record.Seq = n; len(hits) == room {
				hits, dropped = hits[1:], true
			}
			hits = append(hits, hit{step{Record: record, Session: s.ID}, s.Agent})
			return nil
		})
		if err != nil {
			return err
		}
		if before = 0; dropped {
			before = hits[0].Seq
		} else {
			at++
		}
		slices.Reverse(hits)
		p.Hits, found = append(p.Hits, hits...), found+len(hits)
	}
	p.Searched, p.Sessions, p.Going = at, len(rows), found < hitsAPage
	if p.Empty = at == len(rows) && found == 0 && !query.Has("more"); at < len(rows) {
		more := query.Get("more")
		if !p.Going {
			found, more = 0, "1"
		}
		p.More = "/audit" + f.Query("at", rows[at].ID, "time", strconv.FormatInt(rows[at].Updated.UnixMilli(), 10),
			"before", strconv.Itoa(before), "found", strconv.Itoa(found), "more", more)
	}
	return nil
}

// auditFrame fills in what both of the audit's tabs show.
func (d *Dashboard) auditFrame(r *server.Request, tab string) (p auditPage, rows []*row, ready bool, err error) {
	f, err := d.readFilter(r.URL.Query())
	rows, ready, failed := d.visible(r.Caller)
	if err := cmp.Or(err, failed); err != nil {
		return p, nil, false, err
	}
	p = auditPage{Tab: tab, Filter: f, Menus: f.menus(rows), Agents: d.agents(r.Caller)}
	if polling(r) || !fromScript(r) {
		p.Chains, err = d.chainStatus(r.Caller.Sees)
	}
	return p, rows, ready, err
}

func (d *Dashboard) getAudit(w http.ResponseWriter, r *server.Request) error {
	p, rows, ready, err := d.auditFrame(r, "steps")
	switch {
	case err != nil, polling(r):
	case !ready:
		p.More, p.Going = "/audit"+p.Filter.Query(), true
	default:
		err = d.search(r, &p, keep(rows, p.Filter.covers))
	}
	if err != nil {
		return err
	} else if fromScript(r) && !polling(r) {
		return d.part(w, r, "hits", page{Name: "audit", Data: p})
	}
	return d.show(w, r, page{Name: "audit", Title: "Audit", Section: "audit", Data: p})
}

// chainReport is the outcome of checking every session's chain.
type chainReport struct {
	at       time.Time
	sessions []checked
}

type checked struct {
	ID, Agent string
	Records   int
	Broken    *journal.BrokenError
}

func (d *Dashboard) loadChains(*chainReport) (*chainReport, error) {
	report := &chainReport{at: d.Now()}
	all, err := d.loadIndex(nil)
	for _, s := range all.rows {
		select {
		case <-d.server.Closing():
			return nil, errors.New("the server is shutting down")
		default:
		}
		records, broken, err := d.verify(s.ID)
		if err != nil {
			return nil, err
		}
		report.sessions = append(report.sessions, checked{s.ID, s.Agent, records, broken})
	}
	return report, err
}

// chainStatus is the part of a chainReport that is about some agents.
type chainStatus struct {
	Ready, Busy       bool
	At                time.Time
	Sessions, Records int
	Failed            int
	Broken            []checked // the first few
}

func (d *Dashboard) chainStatus(about func(agent string) bool) (chainStatus, error) {
	const maxListed = 10
	report, ready, err := d.chains.get()
	status := chainStatus{Ready: ready, Busy: d.chains.busy()}
	if !ready || err != nil {
		return status, err
	}
	status.At = report.at
	for _, s := range report.sessions {
		if !about(s.Agent) {
			continue
		}
		if status.Sessions, status.Records = status.Sessions+1, status.Records+s.Records; s.Broken == nil {
			continue
		}
		if status.Failed++; status.Failed <= maxListed {
			status.Broken = append(status.Broken, s)
		}
	}
	return status, nil
}

func (d *Dashboard) postVerify(w http.ResponseWriter, r *server.Request) error {
	if !d.chains.busy() {
		d.chains.expire()
	}
	return redirect(w, r, "/audit")
}
