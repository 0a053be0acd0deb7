package gateway

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"remit"
	"remit/internal/host/claude"
	"remit/internal/server"
	"remit/internal/textfile"
)

// What the gateway says in the model's place. A stranger learns no rule from it.
const (
	withheldMessage = "[This message was withheld.]"
	deniedNote      = "Sorry, that is not something I am able to do here."
	askedNote       = "That needs a person's approval before I can do it. Please ask again once it has been given."
	garbledNote     = "A tool call was left out because its arguments could not be read."
)

// unchecked gives the error for a decision that failed closed.
func (x *exchange) unchecked(d remit.Decision) error {
	if d.Code != "error" {
		return nil
	} else if x.agent.Gateway.Owner {
		return server.Errorf(http.StatusServiceUnavailable, "%s", d.Line())
	}
	return errUnchecked
}

var errUnchecked = server.Errorf(http.StatusServiceUnavailable, "this could not be checked, so it was not relayed; the server's log has the cause")

// once tells the engine of a step, unless it is known to have passed already. It
// gives the step's warning each time, since the client's history does not keep it.
func (x *exchange) once(id string, tell func() (remit.Decision, error)) (d remit.Decision, err error) {
	key, known := digest(x.agent.Name, x.session, id), false
	if d.Context, known = x.told.get(key); known {
		return d, nil
	}
	if d, err = tell(); err == nil && d.Verdict == remit.Pass {
		x.told.add(key, d.Context)
	}
	return d, cmp.Or(err, x.unchecked(d))
}

// takeResult keeps a warning in the store, for the engine gives it only once and
// the next request may come to another replica.
func (x *exchange) takeResult(r remit.Result) (remit.Decision, error) {
	d, key := x.guard.Result(r), digest(x.agent.Name, x.session, "warning", r.ID)
	if d.Code == "error" {
		return d, nil
	} else if d.Context != "" {
		return d, x.putLink(key, link{Warning: d.Context})
	}
	l, _, err := readLink(x.server.Store, key)
	d.Context = l.Warning
	return d, err
}

// take tells the engine what is new in the history, and gives the edits that
// follow. A refusal is the whole answer: nothing goes upstream.
func (x *exchange) take() (edits []edit, refusal string, err error) {
	calls, times := map[string]remit.Call{}, map[string]int{}
	// The same words again are a new step, and so is a step after another response.
	name := func(parts ...string) string {
		id := digest(parts...)
		times[id]++
		return digest(id, strconv.Itoa(times[id]), x.epoch())
	}
	for _, it := range x.history {
		var d remit.Decision
		switch it.kind {
		case answered:
			refusal = ""
		case called:
			calls[it.call.ID], refusal = it.call, ""
		case returned:
			r := remit.Result{Text: it.joined(), Failed: it.failed}
			id := name("result", it.call.ID, r.Text)
			var known bool
			if r.Call, known = calls[it.call.ID]; !known {
				if r.Call, err = x.earlierCall(it.call.ID); err != nil {
					return nil, "", err
				}
			}
			r.Session, r.ID = x.session, id
			if d, err = x.once(id, func() (remit.Decision, error) { return x.takeResult(r) }); d.Context != "" && it.annotate != nil {
				edits = append(edits, it.annotate(d.Context))
			}
		default:
			// A refused message stays in the client's history, and must never reach the model.
			if refusal, err = x.takeMessage(it, name); refusal != "" {
				for _, t := range it.texts {
					edits = append(edits, edit{"replace", t.at, withheldMessage})
				}
			}
		}
		if err != nil {
			return nil, "", err
		}
	}
	return edits, refusal, nil
}

// epoch tells requests apart where the upstream keeps the history, so that
// nothing in them is sent again.
func (x *exchange) epoch() string {
	if x.request["conversation"] != nil {
		return newID("")
	}
	return str(x.request, "previous_response_id")
}

func (x *exchange) takeMessage(it item, name func(...string) string) (refusal string, err error) {
	var prompts []remit.Prompt
	switch owner := x.agent.Gateway.Owner; {
	case it.kind == attached, owner && (it.aside || x.aside):
		// Clients put skills, files and pages beside results, in the user's role.
		prompts = []remit.Prompt{{Text: it.joined(), Author: remit.Machine}}
	case owner:
		for _, t := range it.texts {
			prompts = append(prompts, claude.Prompts(t.value, remit.User)...)
		}
	default:
		added := x.addedByClient(it)
		for _, t := range it.texts[:added] {
			prompts = append(prompts, remit.Prompt{Text: t.value, Author: remit.Machine})
		}
		if typed := (item{texts: it.texts[added:]}); len(typed.texts) > 0 {
			prompts = append(prompts, remit.Prompt{Text: typed.joined(), Author: remit.Stranger})
		}
	}
	for _, p := range prompts {
		if len(p.Text) > remit.MaxPrompt {
			return "", server.Errorf(http.StatusRequestEntityTooLarge, "a message is larger than the limit of %s", textfile.Size(remit.MaxPrompt))
		}
		p.Session, p.ID = x.session, name("prompt", p.Text)
		d, err := x.once(p.ID, func() (remit.Decision, error) {
			d := x.guard.Prompt(p)
			d.Context = "" // the contract is in the system prompt
			return d, nil
		})
		if err != nil {
			return "", err
		} else if d.Verdict != remit.Pass {
			return cmp.Or(d.Text, deniedNote), nil
		}
	}
	return "", nil
}

// addedByClient counts the reminders that Claude Code puts before what was typed,
// which the input guard would take for a stranger's forgery. The last block is
// the typed one whatever it looks like, unless the message is there for its results.
func (x *exchange) addedByClient(it item) (blocks int) {
	for x.r.Header.Get(claudeCodeHeader) != "" && (blocks < len(it.texts)-1 || it.aside && blocks < len(it.texts)) &&
		strings.HasPrefix(strings.TrimSpace(it.texts[blocks].value), "<system-reminder>") {
		blocks++
	}
	return blocks
}

// judge mends an answer in place, and reports whether it had to.
func (x *exchange) judge(turns []turn) (changed bool, err error) {
	for _, t := range turns {
		for _, r := range t.ran {
			if r.Session = x.session; r.Text != "" {
				if err := x.unchecked(x.guard.Result(r)); err != nil {
					return false, err
				}
			}
		}
		m, err := x.judgeWords(t)
		if err != nil {
			return false, err
		}
		if m.drop == nil {
			x.judgeCalls(t, &m)
		}
		for i, c := range t.calls {
			if m.drop[i] {
				x.dropped = append(x.dropped, c.ID)
			}
		}
		if m.wipe || slices.Contains(m.drop, true) {
			t.mend(m)
			changed = true
		}
	}
	return changed, nil
}

// judgeWords settles the calls too if the reply is withheld: none of them is
// judged, so none spends a quota.
func (x *exchange) judgeWords(t turn) (m mend, err error) {
	if !x.held {
		return m, nil
	}
	shown := t.text
	for i, text := range [...]string{t.text, t.rest} {
		if text == "" {
			continue
		}
		// Duties are owed by the answer, not by thinking or by words on the way to a call.
		d := x.guard.Reply(remit.Reply{Session: x.session, Text: text, Partial: i > 0 || len(t.calls) > 0})
		x.verdict = max(x.verdict, d.Verdict)
		switch {
		case d.Code == "error":
			return m, x.unchecked(d)
		case d.Verdict != remit.Pass:
			return mend{wipe: true, add: cmp.Or(d.Text, x.agent.Contract.Message()), drop: slices.Repeat([]bool{true}, len(t.calls))}, nil
		case d.Text != "": // redacted; thinking is signed, so it can only be left out
			if i == 0 {
				shown = d.Text
			}
			m = mend{wipe: true, add: shown}
		}
	}
	return m, nil
}

func (x *exchange) judgeCalls(t turn, m *mend) {
	var notes []string
	for _, c := range t.calls {
		note, verdict := garbledNote, remit.Deny
		if !c.unreadable {
			// Each call in an answer is new, even from an upstream that reuses ids.
			c.Session, c.ID = x.session, ""
			d := x.guard.Call(c.Call)
			switch verdict = d.Verdict; {
			case x.agent.Gateway.Owner:
				note = d.Line()
			case d.Request != "" && d.Code != "error":
				note = askedNote
			default:
				note = deniedNote
			}
		}
		x.verdict, m.drop = max(x.verdict, verdict), append(m.drop, verdict != remit.Pass)
		if verdict != remit.Pass && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	m.add = paragraphs(m.add, strings.Join(notes, "\n"))
}
