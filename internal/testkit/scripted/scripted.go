// Package scripted is a model for tests: a server on loopback that plays a script
// in the wire formats of Anthropic Messages, Gemini, and OpenAI Responses and
// Chat Completions, streamed or whole.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/strictjson"
)

// Step is one answer of the model.
type Step struct {
	// Text is streamed a line at a time.
	Text  string
	Calls []Call
	// Before runs when the step is asked for, so after the calls of the last one.
	Before func()
	// Pause is the time between lines.
	Pause time.Duration
}

// Call is a tool call that the model makes.
type Call struct {
	Name string
	Args map[string]any
	// Raw is the input of a free-form tool, and Namespace a tool's group. Only
	// the Responses format has them.
	Raw, Namespace string
}

// Request is what the model was sent.
type Request struct {
	Path   string
	Header http.Header
	Body   map[string]any
}

// Model is a running server.
type Model struct {
	URL string
	// AnswerAll plays the script to requests that offer no tools as well. Agent
	// clients make those for titles and summaries, which must not use up a step.
	AnswerAll bool

	mu       sync.Mutex
	steps    []Step
	requests []Request
	serial   int
}

// Start gives a model that stops with the test.
func Start(t testing.TB, steps ...Step) *Model {
	m := &Model{steps: steps}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// Play adds steps to the script.
func (m *Model) Play(steps ...Step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = append(m.steps, steps...)
}

// Left gives the number of steps that have not been played.
func (m *Model) Left() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.steps)
}

// Requests gives all that the model has been sent.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Heard reports whether any request held a text.
func (m *Model) Heard(text string) (heard bool) {
	for _, r := range m.Requests() {
		strictjson.Strings(r.Body, func(s string) { heard = heard || strings.Contains(s, text) })
	}
	return heard
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body map[string]any
	data, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(data, &body) // a probe has no body
	a := &answer{w: w, model: m, name: strictjson.Get[string](body, "model"), stream: strictjson.Get[bool](body, "stream")}
	var format func(Step)
	switch path := strings.ToLower(r.URL.Path); {
	case r.Method != http.MethodPost || r.URL.Host != "": // the second is a request to a proxy
	case strings.Contains(path, "count") && strings.HasSuffix(path, "tokens"):
		a.whole(object{"input_tokens": 10, "totalTokens": 10})
		return
	case strings.HasSuffix(path, "/messages"):
		format = a.anthropic
	case strings.HasSuffix(path, "generatecontent"):
		format, a.stream = a.gemini, strings.Contains(path, ":stream")
	case strings.HasSuffix(path, "/responses"):
		format = a.responses
	case strings.HasSuffix(path, "/chat/completions"):
		format = a.chat
	}
	if format == nil {
		http.Error(w, `{"error":{"message":"the scripted model does not serve this"}}`, http.StatusNotFound)
		return
	}
	step := m.next(Request{Path: r.URL.Path, Header: r.Header, Body: body})
	if step.Before != nil {
		step.Before()
	}
	format(step)
}

func (m *Model) next(r Request) Step {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, r)
	switch {
	case !m.AnswerAll && !offersTools(r.Body):
		return Step{Text: "An aside."}
	case len(m.steps) == 0:
		return Step{Text: "The script is over."}
	}
	step := m.steps[0]
	m.steps = m.steps[1:]
	return step
}

func offersTools(body map[string]any) bool {
	has := func(v any) bool { return len(strictjson.Get[[]any](v, "tools")) > 0 }
	// Codex offers tools with its request for a title too, and to some models inside the input.
	return strictjson.Get[string](body, "text", "format", "type") != "json_schema" &&
		(has(body) || slices.ContainsFunc(strictjson.Get[[]any](body, "input"), has))
}

type object = map[string]any

// answer writes one response.
type answer struct {
	w      http.ResponseWriter
	model  *Model
	name   string
	stream bool
}

func (a *answer) id(prefix string) string {
	a.model.mu.Lock()
	defer a.model.mu.Unlock()
	a.model.serial++
	return fmt.Sprintf("%s_%04d", prefix, a.model.serial)
}

func encode(v any) string { return string(strictjson.Append(nil, v)) }

func (a *answer) whole(v object) {
	a.w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(a.w, encode(v))
}

func (a *answer) send(lines string) {
	a.w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(a.w, lines+"\n\n")
	_ = http.NewResponseController(a.w).Flush()
}

func (a *answer) data(v object) { a.send("data: " + encode(v)) }

func (a *answer) event(kind string, v object) {
	v["type"] = kind
	a.send("event: " + kind + "\ndata: " + encode(v))
}

// lines visits the step's text as it is streamed.
func (s Step) lines(visit func(line string, last bool)) {
	lines := slices.Collect(strings.Lines(s.Text))
	for i, line := range lines {
		if i > 0 {
			time.Sleep(s.Pause)
		}
		visit(line, i == len(lines)-1)
	}
}
