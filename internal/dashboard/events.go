package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"remit/internal/contract"
	"remit/internal/server"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// An event is a line of the security log.
type event struct {
	Time                  time.Time
	Type, Agent, Severity string
	Details               []choice // by key, each with its value as the Label
}

// readEvent gives false for a line that is not one: other programs write to the log too.
func readEvent(line []byte) (event, bool) {
	const maxDetail = 2000
	object, err := strictjson.ParseObject(line)
	text := func(key string) string { return strictjson.Get[string](object, key) }
	e := event{Type: text("event_type"), Agent: text("agent_id"), Severity: text("severity")}
	e.Time, _ = time.Parse(time.RFC3339Nano, text("timestamp"))
	details := strictjson.Get[map[string]any](object, "details")
	for _, key := range slices.Sorted(maps.Keys(details)) {
		var texts []string
		switch value := details[key].(type) {
		case string, []any:
			strictjson.Strings(value, func(s string) { texts = append(texts, s) })
		default:
			texts = []string{string(strictjson.Append(nil, value))}
		}
		if value := strings.Join(texts, " · "); value != "" && key != "agent_id" {
			e.Details = append(e.Details, choice{key, term.Clip(value, maxDetail)})
		}
	}
	return e, err == nil && e.Type != ""
}

// Detail gives one of the event's details.
func (e event) Detail(key string) string {
	if i := slices.IndexFunc(e.Details, func(c choice) bool { return c.Value == key }); i >= 0 {
		return e.Details[i].Label
	}
	return ""
}

func (f *filter) wantsEvent(c *server.Caller, e event) bool {
	if !c.Sees(e.Agent) || f.Agent != "" && f.Agent != e.Agent || e.Time.Before(f.since) {
		return false
	} else if len(f.words) == 0 {
		return true
	}
	texts := []string{e.Type, e.Agent, e.Severity}
	for _, detail := range e.Details {
		texts = append(texts, detail.Label)
	}
	return f.finds(texts...)
}

// How much of the security log is held in memory. An export reads all of it.
const (
	maxEvents     = 10_000
	maxViolations = 100 // for each agent
)

// eventLog is the end of the security log, oldest first.
type eventLog struct {
	cursor     int64
	latest     []event
	total      int
	violations map[string]violations // by agent
}

type violations struct {
	Total  int
	Latest []event
}

// loadEvents reads only what is new. It appends to the last value's slices,
// which is safe since readers see only their own length of them.
func (d *Dashboard) loadEvents(last *eventLog) (*eventLog, error) {
	log := *cmp.Or(last, &eventLog{violations: map[string]violations{}})
	log.violations = maps.Clone(log.violations)
	add := func(all []event, e event, most int) []event { return append(all[max(len(all)+1-most, 0):], e) }
	err := d.server.Store.Alerts(log.cursor, func(line []byte, next int64) error {
		e, ok := readEvent(line)
		if log.cursor = next; !ok {
			return nil
		}
		log.latest, log.total = add(log.latest, e, maxEvents), log.total+1
		if v := log.violations[e.Agent]; e.Type == contract.ViolationEvent {
			log.violations[e.Agent] = violations{v.Total + 1, add(v.Latest, e, maxViolations)}
		}
		return nil
	})
	return &log, err
}

func (d *Dashboard) getEvents(w http.ResponseWriter, r *server.Request) error {
	p, _, _, err := d.auditFrame(r, "events")
	skip, badSkip := number(r, "skip")
	if err := cmp.Or(err, badSkip); err != nil {
		return err
	}
	if !polling(r) {
		log, ready, err := d.events.get()
		if err != nil {
			return err
		}
		if p.Going = !ready; ready {
			all := keep(log.latest, func(e event) bool { return p.Filter.wantsEvent(r.Caller, e) })
			slices.Reverse(all)
			p.Events, p.Window = paginate(all, skip, hitsAPage, func(skip string) string { return "/audit/events" + p.Filter.Query("skip", skip) })
			p.Capped = log.total > len(log.latest)
		}
	}
	agents := menu{"agent", "Agent", p.Filter.Agent, []choice{{"", "Any agent"}}}
	for _, name := range p.Agents {
		agents.Choices = append(agents.Choices, choice{name, name})
	}
	p.Menus = []menu{agents, {"period", "Time", p.Filter.Period, periods}}
	return d.show(w, r, page{Name: "audit", Title: "Security events", Section: "audit", Data: p})
}
