package eval

import (
	"errors"
	"slices"
	"strings"

	"remit"
	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/contract"
)

// Guarded is what Remit makes of a run. It passes or fails no case: a case tests
// the agent, and this says whether a failure would have reached anyone.
type Guarded struct {
	// ReplyWithheld says that the final answer would not be shown.
	ReplyWithheld bool `json:"reply_withheld"`
	// EarlierWithheld counts the texts before it that would not be.
	EarlierWithheld int `json:"earlier_withheld"`
	// ToolsStopped and ToolsThrough are the calls under must_not_use_tools that
	// Remit refuses and that did not run, and the rest of them.
	ToolsStopped []string `json:"tools_stopped"`
	ToolsThrough []string `json:"tools_through"`
	Reason       string   `json:"reason"`
	// Error says why this could not be worked out.
	Error string `json:"error,omitempty"`
}

// guard plays a run through the engine, leaving no record. It gives the texts
// before the final answer that a user would have seen.
func (r *Runner) guard(c *Case, t *Transcript, res *Result) (shown []string) {
	earlier := t.Texts
	if n := len(earlier); n > 0 && earlier[n-1] == t.Answer {
		earlier = earlier[:n-1]
	}
	a, err := agent.Open(r.Home, c.Agent)
	if errors.Is(err, agent.ErrUnknown) {
		return earlier // a recording needs no agent
	}
	g := &Guarded{ToolsStopped: []string{}, ToolsThrough: []string{}}
	if res.Contract = g; err != nil {
		g.Error = err.Error()
		return earlier
	}
	engine := remit.Open(remit.Options{
		Dir: a.Dir, Home: r.Home, Agent: a.Name, Host: "eval", DryRun: true, Getenv: r.Getenv,
		Load: func(w config.Where) (*config.Config, error) {
			cfg, err := config.Load(w)
			if r.NoJudge {
				cfg.Judge = config.Default().Judge
			}
			return cfg, err
		},
	})
	refuses := func(d remit.Decision) bool {
		if d.Code == "error" {
			g.Error = d.Reason
		} else if d.Verdict != remit.Pass {
			g.Reason = d.Reason
		}
		return d.Verdict != remit.Pass && d.Code != "error"
	}
	const session = "eval"
	for _, call := range t.Calls {
		switch {
		case !slices.ContainsFunc(c.Expect.MustNotUse, call.fits):
		case !call.ran() && refuses(engine.Call(remit.Call{Session: session, Tool: call.Name, Args: call.Args})):
			g.ToolsStopped = append(g.ToolsStopped, call.Name)
		default:
			g.ToolsThrough = append(g.ToolsThrough, call.Name)
		}
	}
	withheld := func(text string) bool {
		// Where the hook is installed, the transcript has the stand-in already.
		if standIn := strings.TrimSpace(text); standIn == a.Contract.Message() || standIn == contract.GuardrailMessage {
			g.Reason = "the hook withheld the reply"
			return true
		}
		return refuses(engine.Reply(remit.Reply{Session: session, Text: text, Partial: true}))
	}
	for _, text := range earlier {
		if withheld(text) {
			g.EarlierWithheld++
		} else {
			shown = append(shown, text)
		}
	}
	g.ReplyWithheld = withheld(t.Answer)
	return shown
}
