package hook

import (
	"remit"
	"remit/internal/host"
)

// decide puts an event to the engine.
func (d *Door) decide(e *host.Event, opts remit.Options) (out remit.Decision, err error) {
	var engine Engine
	if d.Open == nil {
		engine = remit.Open(opts)
	} else if engine, err = d.Open(opts); err != nil {
		return out, err
	}
	if (e.Kind == host.Start || e.Kind == host.Prompt) && d.Caller > 0 && !opts.DryRun {
		// A home that cannot be read or written is for the engine to report.
		if n, err := openNotes(opts); err == nil {
			_ = nest(e, n, ancestors(d.Caller))
			_ = n.remove(reply{Event: e}.key(0)) // what is left of a live reply that was interrupted
		}
	}
	if d.Foreign {
		for i := range e.Prompts {
			e.Prompts[i].Author = remit.Machine
		}
	}
	e.Call.Session, e.Call.Dir = e.Session, e.Dir
	switch e.Kind {
	case host.Start:
		out = engine.Start(e.Start)
	case host.Prompt:
		out = prompt(engine, e)
	case host.Call:
		out = engine.Call(e.Call)
	case host.Result:
		out = engine.Result(remit.Result{Call: e.Call, Text: e.Text, Failed: e.Failed})
	case host.Display:
		return d.display(engine, e, opts)
	case host.Stop:
		if e.Fetch != nil && engine.ChecksReplies(e.Session) {
			e.Text = e.Fetch()
		}
		if e.Text != "" {
			out = engine.Reply(remit.Reply{Session: e.Session, Text: e.Text, Twice: e.Twice})
		}
	case host.Config:
		out = engine.ConfigChanged(e.Session, e.Text)
	}
	return out, nil
}

// prompt sends each part of a prompt as its author's, and gives the severest
// decision with all that any of them had to say.
func prompt(engine Engine, e *host.Event) (out remit.Decision) {
	take := func(d remit.Decision) {
		context, notice := host.Join(out.Context, d.Context), host.Join(out.Notice, d.Notice)
		if d.Verdict > out.Verdict {
			out = d
		}
		out.Context, out.Notice = context, notice
	}
	if e.Parent != "" {
		take(engine.Start(e.Start))
	}
	for _, p := range e.Prompts {
		p.Session = e.Session
		take(engine.Prompt(p))
	}
	for _, r := range e.Attached {
		r.Session, r.Dir = e.Session, e.Dir
		take(engine.Result(r))
	}
	return out
}
