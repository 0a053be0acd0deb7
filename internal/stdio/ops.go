package stdio

import (
	"errors"
	"fmt"
	"strings"

	"remit"
	"remit/internal/inject"
	"remit/internal/journal"
	"remit/internal/request"
	"remit/internal/strictjson"
)

type message struct {
	request.Request
	object map[string]any
	guard  *remit.Guard
	store  journal.Store
}

var ops = map[string]func(*message) (map[string]any, error){
	"ping": func(*message) (map[string]any, error) { return map[string]any{"pong": true}, nil },
	// A Guard holds nothing open between events.
	"close": func(*message) (map[string]any, error) { return map[string]any{"ok": true}, nil },

	"start": (*message).start, "goal": (*message).goal, "check": (*message).check, "record": (*message).record,
	"reply": (*message).reply, "screen": (*message).screen, "scan": (*message).scan, "risk": (*message).risk,
}

// text gives the first of the keys that is there. It refuses when none is,
// since a misspelt key must not pass as empty text.
func (m *message) text(keys ...string) (string, error) {
	for _, key := range keys {
		if text, ok := m.object[key].(string); ok {
			return text, nil
		}
	}
	return "", fmt.Errorf("%q must be given, as a string", keys[0])
}

// choice gives a key that may be left out, in a form that no parser of names
// accepts if it is not a string.
func (m *message) choice(key, otherwise string) string {
	if m.object[key] == nil {
		return otherwise
	}
	return fmt.Sprint(m.object[key])
}

func (m *message) start() (map[string]any, error) {
	return m.guard.Start(remit.Start{Session: m.Session, Parent: strictjson.Get[string](m.object, "parent")}).Fields(), nil
}

func (m *message) goal() (map[string]any, error) {
	text, err := m.text("text", "prompt", "goal")
	if err != nil {
		return nil, err
	}
	author, err := request.Author(m.choice("author", ""))
	if err != nil {
		return nil, err
	}
	d := m.guard.Prompt(remit.Prompt{Session: m.Session, Text: text, Author: author})
	answer := d.Fields()
	answer["note"] = d.Context
	return answer, nil
}

func (m *message) check() (map[string]any, error) {
	if _, err := m.text("tool"); err != nil {
		return nil, err
	}
	return m.Check(m.guard).Fields(), nil
}

func (m *message) record() (map[string]any, error) {
	if _, err := m.text("tool"); err != nil {
		return nil, err
	} else if _, ok := m.object["result"]; !ok {
		return nil, errors.New(`"result" must be given`)
	}
	d := m.guard.Result(m.Result)
	answer := d.Fields()
	if answer["ok"] = d.Code != "error"; d.Code == "error" {
		answer["error"] = d.Reason
	}
	return answer, nil
}

func (m *message) reply() (map[string]any, error) {
	text, err := m.text("text")
	if err != nil {
		return nil, err
	}
	return m.guard.Reply(remit.Reply{Session: m.Session, Text: text}).Fields(), nil
}

func (m *message) screen() (map[string]any, error) {
	text, err := m.text("text")
	s := remit.Screen(text)
	return map[string]any{"sensitive": s.Sensitive, "redacted": s.Redacted, "findings": s.Findings, "effect": s.Effect, "reason": s.Reason}, err
}

func (m *message) scan() (map[string]any, error) {
	text, err := m.text("text")
	kind, ok := inject.ParseKind(m.choice("as", inject.Message.String()))
	if !ok {
		return nil, errors.New(`"as" must be message, result or tool`)
	}
	r := inject.Scan(text, kind)
	return map[string]any{"blocked": r.Blocked, "risk_score": r.Score, "matched_rules": r.Rules, "summary": r.Summary}, err
}

func (m *message) risk() (map[string]any, error) {
	heat, err := heatOf(m.store, m.Session)
	strictness := 0
	for _, from := range [...]remit.Heat{remit.Elevated, remit.Locked} {
		if heat >= from {
			strictness++
		}
	}
	return map[string]any{"suspicion": int(heat), "strictness": strictness, "level": strings.ToLower(heat.String())}, err
}

// heatOf reads a session's heat without adding to its journal.
func heatOf(store journal.Store, session string) (remit.Heat, error) {
	if err := journal.CheckID(session); err != nil {
		return 0, err
	}
	keeper, err := journal.Keeper(store, session)
	if errors.Is(err, journal.ErrNotFound) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	line, err := store.Last(keeper)
	if err != nil {
		return 0, err
	}
	last, err := journal.Decode(line)
	return remit.Heat(last.State.Heat), err
}
