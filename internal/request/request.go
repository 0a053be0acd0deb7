// Package request reads the JSON in which other programs tell Remit of a call
// or a result, in the shape that ddbt's check and record take.
package request

import (
	"cmp"
	"errors"
	"fmt"

	"remit"
	"remit/internal/strictjson"
)

// MaxSize is the size of the largest request.
const MaxSize = remit.MaxResult

// DefaultSession is shared by every request that names none.
const DefaultSession = "default"

// Request is a call, with the user's goal or the call's result if they were given.
type Request struct {
	remit.Result
	Goal string
}

// Read takes session_id, cwd, call_id, tool, args, goal, result and failed from
// an object, and leaves other keys to the caller.
func Read(object map[string]any) (Request, error) {
	var r Request
	for _, f := range [...]struct {
		key   string
		place *string
	}{{"session_id", &r.Session}, {"cwd", &r.Dir}, {"call_id", &r.ID}, {"tool", &r.Tool}, {"goal", &r.Goal}} {
		text, ok := object[f.key].(string)
		if *f.place = text; !ok && object[f.key] != nil {
			return r, fmt.Errorf("%q must be a string", f.key)
		}
	}
	args, ok := object["args"].(map[string]any)
	if !ok && object["args"] != nil {
		return r, errors.New(`"args" must be an object`)
	}
	// The call would otherwise be judged as if it had no arguments, and pass.
	for _, other := range [...]string{"arguments", "input", "tool_input", "tool_args", "parameters", "params", "kwargs"} {
		if !ok && object[other] != nil {
			return r, fmt.Errorf(`a call's arguments go in "args", not in %q`, other)
		}
	}
	r.Session, r.Args, r.Failed = cmp.Or(r.Session, DefaultSession), args, strictjson.Get[bool](object, "failed")
	if r.Text, ok = object["result"].(string); !ok && object["result"] != nil {
		r.Text = string(strictjson.Append(nil, object["result"]))
	}
	return r, nil
}

// Guard is the part of a *remit.Guard that Check needs.
type Guard interface {
	Prompt(remit.Prompt) remit.Decision
	Call(remit.Call) remit.Decision
}

// Check gives the guard the goal, if there is one, and then the call.
func (r Request) Check(g Guard) remit.Decision {
	if r.Goal != "" {
		if d := g.Prompt(remit.Prompt{Session: r.Session, Text: r.Goal}); d.Verdict == remit.Deny {
			return d
		}
	}
	return g.Call(r.Call)
}

// Author reads who wrote a prompt. No name at all means the user.
func Author(name string) (remit.Author, error) {
	switch name {
	case "", "user":
		return remit.User, nil
	case "stranger":
		return remit.Stranger, nil
	case "machine":
		return remit.Machine, nil
	}
	return remit.Stranger, errors.New(`"author" must be user, stranger or machine`)
}
