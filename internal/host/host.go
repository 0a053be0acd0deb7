// Package host holds what the adapters of agent clients share. An adapter, one
// package below for each client, translates its hook protocol and decides nothing.
package host

import (
	"errors"
	"strings"

	"remit"
	"remit/internal/disk"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// Adapter translates one client's events and answers.
type Adapter interface {
	// Read translates a payload. Name is the event's name where the payload has
	// none. With an error, the Event holds what could be read.
	Read(name string, in Payload, m Machine) (Event, error)
	// Answer gives the object to print. An empty one prints nothing, which
	// leaves the event to the host's own rules.
	Answer(e Event, d remit.Decision) Object
}

// Machine is what an adapter may know of the machine that the host runs on.
type Machine struct {
	Getenv func(name string) string
	// Remote says that it is not this one, so its paths mean nothing here.
	Remote bool
	// Disk is where its paths lead.
	Disk disk.Root
}

// Kind is what an event means to the engine.
type Kind uint8

// The kinds of event. The zero value is the one that fails closed.
const (
	Call    Kind = iota
	Ignored      // a newer host's, or one that tells Remit nothing
	Start
	Prompt
	Result
	Display // a piece of a reply that nobody has seen yet
	Stop    // the end of a turn, which the host can be made to take again
	Config
)

// Event is a hook event in the engine's terms.
type Event struct {
	Kind Kind
	Name string // the host's own
	// Start names the session, and its parent if the event does.
	remit.Start
	// Project is the folder that the host was started in, if it says so, and
	// Dir the one that it is in now.
	Project, Dir string
	// CannotAsk says that nobody may be there to answer.
	CannotAsk bool

	Prompts []remit.Prompt
	// Attached are files that reach the model with a prompt, and with no event
	// of their own.
	Attached []remit.Result

	Call   remit.Call
	Failed bool
	// Text is a result, a reply, a piece of one, or the path of a changed file.
	Text string
	// Fetch, if set, gives a reply that is slow to come by, in place of Text.
	Fetch func() string
	// Piece places a Display among those of its message.
	Piece Piece
	// Retry marks a Stop that follows one that was refused.
	Retry bool
	// Twice says that the host sends a reply both as a Display and as a Stop.
	Twice bool
	// Held is set by the door: show Decision.Text, even if empty, for this piece.
	Held bool
}

// Piece is one part of a streamed message.
type Piece struct {
	Message string
	Index   int
	Final   bool
	// Live pieces come in turn, uncounted, and cannot be put off until later.
	Live bool
}

// Object is a JSON object to print.
type Object map[string]any

// Set adds a text, unless it is empty.
func (o Object) Set(key, text string) Object {
	if text != "" {
		o[key] = text
	}
	return o
}

// Specific adds fields under hookSpecificOutput, if there are any.
func (o Object) Specific(event string, fields Object) Object {
	if len(fields) > 0 {
		fields["hookEventName"] = event
		o["hookSpecificOutput"] = map[string]any(fields)
	}
	return o
}

// Payload is the JSON object that a host sends.
type Payload map[string]any

// Str gives the string at a path of keys, or nothing.
func (p Payload) Str(keys ...string) string {
	return strictjson.Get[string](map[string]any(p), keys...)
}

// Is reports whether the value at a path of keys is true.
func (p Payload) Is(keys ...string) bool { return strictjson.Get[bool](map[string]any(p), keys...) }

// Args reads a call's arguments, which some hosts send as JSON inside a string,
// and a free-form tool as bare text.
func Args(v any) (map[string]any, error) {
	switch v := v.(type) {
	case nil:
		return map[string]any{}, nil
	case map[string]any:
		return v, nil
	case string:
		if strings.HasPrefix(strings.TrimSpace(v), "{") {
			return strictjson.ParseObject([]byte(v))
		}
		return map[string]any{"input": v}, nil
	}
	return nil, errors.New("the tool's arguments are not a JSON object")
}

// Refusal is the line for a call that does not pass.
func Refusal(d remit.Decision) string { return strings.TrimSpace(d.Line() + "\n" + d.Context) }

// Notice is what the user should be told. A fault in an event that cannot be
// stopped would otherwise go unseen.
func Notice(e Event, d remit.Decision) string {
	if d.Verdict != remit.Pass && e.Kind != Call && (d.Code == "error" || e.Kind == Config) {
		return strings.TrimSpace(term.SafeLines(d.Notice) + "\n" + d.Line())
	}
	return term.SafeLines(d.Notice)
}

// Rewrite gives the request to write a reply again, or nothing: an agent gets
// one chance. Hosts show the request, which names a rule only by its number.
func Rewrite(e Event, d remit.Decision) string {
	if e.Kind != Stop || e.Retry || d.Verdict == remit.Pass || d.Code == "error" {
		return ""
	}
	d.Next = rewriteRequest
	return d.Line()
}
