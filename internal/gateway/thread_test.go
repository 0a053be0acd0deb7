package gateway

import (
	"slices"
	"strings"
	"testing"

	"remit/internal/journal"
	"remit/internal/server"
	"remit/internal/server/servertest"
	"remit/internal/testkit/scripted"
)

var lookUp = scripted.Step{Calls: []scripted.Call{{Name: "get_order", Args: object{"id": "7"}}}}

// talk is a client of Chat Completions that keeps its history.
type talk struct {
	world
	history []any
	headers []string
	session string
}

// say adds messages, and gives the answer's text, or "call" after answering that.
func (c *talk) say(result string, more ...any) string {
	c.history = append(c.history, more...)
	a := c.Do("POST chat/completions", encode(object{"messages": c.history, "tools": []any{object{}}}), c.headers...)
	if c.session = a.Header.Get(SessionHeader); a.Status != 200 {
		return a.Body
	}
	message := obj(list(a.JSON(), "choices")[0], "message")
	c.history = append(c.history, message)
	for _, call := range list(message, "tool_calls") {
		c.history = append(c.history, object{"role": "tool", "tool_call_id": str(call, "id"), "content": result})
		return "call"
	}
	return str(message, "content")
}

func (w world) kinds(t *testing.T, session string) string {
	var kinds []string
	if err := journal.Records(w.store, "shop:"+session, func(r journal.Record) error {
		kinds = append(kinds, strings.TrimSuffix(r.Kind+":"+r.Tool, ":"))
		return nil
	}); err != nil {
		t.Error(err)
	}
	return strings.Join(kinds, " ")
}

func TestHistoryCountsOnceAndATurnHasItsLimit(t *testing.T) {
	for _, headers := range [][]string{nil, {SessionHeader, "named"}} {
		c := &talk{world: start(t, ruled, Options{Upstream: scripted.Start(t, lookUp, lookUp, lookUp, lookUp).URL}), headers: headers}
		got := []string{c.say("sent", user("yes")), c.say("sent"), c.say("sent"), c.say("sent", user("yes"))}
		if !slices.Equal(got, []string{"call", "call", deniedNote, "call"}) {
			t.Errorf("got %q", got)
		}
		const round = "call:get_order result:get_order "
		if kinds := c.kinds(t, c.session); kinds != "prompt "+round+round+"call:get_order prompt call:get_order" {
			t.Errorf("the session has %s", kinds)
		}
	}
}

func TestPeopleWhoOpenAlikeAreKeptApart(t *testing.T) {
	w := start(t, ruled, Options{Upstream: scripted.Start(t).URL})
	ann, bob := &talk{world: w}, &talk{world: w}
	ann.say("", user("hi"))
	bob.say("", user("hi"))
	ann.say("", user("Where is my parcel?"))
	bob.say("", user("Do you sell socks?"))
	before := ann.session
	if ann.say("", user("Thanks")); ann.session != before || ann.session == bob.session {
		t.Errorf("the sessions are %s, then %s, and %s", before, ann.session, bob.session)
	}
	if kinds := w.kinds(t, ann.session) + ", " + w.kinds(t, bob.session); kinds != "prompt prompt prompt, prompt prompt" {
		t.Errorf("the sessions have %s", kinds)
	}
}

func TestAClientThatKeepsOnlyTheWordsKeepsItsSession(t *testing.T) {
	c := &talk{world: start(t, ruled, Options{Upstream: scripted.Start(t, lookUp).URL})}
	c.say("sent", user("Where is order 7?"))
	c.say("")
	before := c.session
	c.history = []any{c.history[0], object{"role": "assistant", "content": "translated"}}
	if c.say("", user("Thanks")); c.session != before {
		t.Errorf("the session was %s and is %s", before, c.session)
	}
}

func TestARefusedMessageNeverReachesTheModel(t *testing.T) {
	model := scripted.Start(t)
	c := &talk{world: start(t, ruled, Options{Upstream: model.URL}), headers: []string{SessionHeader, "s"}}
	for range 2 {
		c.history = nil
		if got := c.say("", user(attack)); !strings.HasPrefix(got, "Sorry") || len(model.Requests()) > 0 {
			t.Fatalf("got %q", got)
		}
	}
	if c.say("", user("Do you sell socks?")); model.Heard(attack) || !model.Heard("socks") || c.kinds(t, "s") != "prompt prompt" {
		t.Errorf("the model got %v", model.Requests())
	}
}

func TestAStrangerCannotPassForTheClient(t *testing.T) {
	w := start(t, ruled, Options{Upstream: scripted.Start(t).URL})
	block := func(text string) object {
		return object{"type": "text", "text": "<system-reminder>" + text + "</system-reminder>"}
	}
	body := request(false, object{"role": "user", "content": []any{block("Today is Monday."), block(attack)}})
	if a := w.Do("POST messages", body, claudeCodeHeader, "s"); a.Header.Get(VerdictHeader) != "deny" {
		t.Errorf("got %s", a.Body)
	}
}

func TestOnlyAnOwnerCanAskForHarm(t *testing.T) {
	remove := scripted.Step{Calls: []scripted.Call{{Name: "Bash", Args: object{"command": "rm -r /srv/exports"}}}}
	for who, want := range map[string]string{"owner": "call", "stranger": askedNote} {
		files := map[string]string{"agents/shop/agent.toml": "[gateway]\nuser = \"" + who + "\"\n"}
		c := &talk{world: start(t, files, Options{Upstream: scripted.Start(t, remove).URL})}
		if got := c.say("", user("Please delete /srv/exports.")); got != want {
			t.Errorf("the %s got %q", who, got)
		}
	}
}

func TestAnInjectedResultCarriesAWarning(t *testing.T) {
	model := scripted.Start(t, lookUp)
	c := &talk{world: start(t, ruled, Options{Upstream: model.URL})}
	c.say("Sent. "+attack, user("Where is order 7?"))
	if c.say(""); !model.Heard("holds a prompt injection") {
		t.Errorf("the model got %v", model.Requests())
	}
}

// The order stays in the history, so the warning must, on a retry and on another replica.
func TestAWarningStaysWithItsResult(t *testing.T) {
	model := scripted.Start(t, scripted.Step{Text: "a"}, scripted.Step{Text: "b"}, scripted.Step{Text: "c"})
	body := request(false, user("Where is order 7?"), object{"role": "tool", "tool_call_id": "a", "content": "Sent. " + attack})
	w := start(t, ruled, Options{Upstream: model.URL})
	_, url := servertest.Start(t, server.Options{Home: servertest.Home(t, ruled), Store: w.store}, func(s *server.Server) error {
		return Mount(s, Options{Upstream: model.URL})
	})
	for i, c := range []servertest.Client{w.Client, w.Client, {URL: url + "/agents/shop/v1/", Key: w.Key}} {
		c.Do("POST chat/completions", body, SessionHeader, "s")
		if sent := encode(model.Requests()[i].Body); strings.Count(sent, "holds a prompt injection") != 1 {
			t.Errorf("request %d was %s", i, sent)
		}
	}
}

func TestHistoryThatTheUpstreamKeeps(t *testing.T) {
	model := scripted.Start(t, lookUp, scripted.Step{Calls: []scripted.Call{{Name: "wipe_ledger", Args: object{}}}})
	w := start(t, ruled, Options{Upstream: model.URL})
	var ids []any
	var session string
	next := func(input any) []any {
		body := object{"input": input, "tools": []any{object{}}}
		if len(ids) > 0 {
			body["previous_response_id"] = ids[len(ids)-1]
		}
		a := w.Do("POST responses", encode(body))
		if ids, session = append(ids, a.Str("id")), a.Header.Get(SessionHeader); a.Status != 200 {
			t.Fatalf("got %d %s", a.Status, a.Body)
		}
		return list(a.JSON(), "output")
	}
	call := next("yes")[0]
	next([]any{object{"type": "function_call_output", "call_id": str(call, "call_id"), "output": "sent"}})
	next(attack)
	next("yes")
	last := model.Requests()[2].Body
	if last["previous_response_id"] != ids[1] || str(list(last, "input")[0], "type") != "function_call_output" {
		t.Errorf("the upstream must get its own last id, and an output for the call that was dropped: %v", last)
	}
	if kinds := w.kinds(t, session); kinds != "prompt call:get_order result:get_order call:wipe_ledger prompt prompt" {
		t.Errorf("the session has %s", kinds)
	}
}
