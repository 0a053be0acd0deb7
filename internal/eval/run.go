package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"remit/internal/agent"
	"remit/internal/llm"
	"remit/internal/llm/endpoint"
	"remit/internal/modeljudge"
	"remit/internal/secret"
	"remit/internal/term"
)

// Mode says where a run's transcript comes from.
type Mode uint8

// The modes.
const (
	Live   Mode = iota
	Record      // live, and kept
	Replay
)

// judgeTime is how long a rubric may take, over all tries.
const judgeTime = 2 * time.Minute

// shownResult is how much of a tool's result the judge sees. Its arguments are shown whole.
const shownResult = 2000

// Runner runs cases.
type Runner struct {
	Home   string // Remit's, which holds the agents
	Getenv func(string) string
	Mode   Mode
	// Judge is the model that grades rubrics, unless NoJudge is set.
	Judge   endpoint.Choice
	NoJudge bool
	Keys    endpoint.Keys
	// Chat, if set, plays every agent in place of Claude Code.
	Chat *endpoint.Choice
	// Claude is the program. Empty means claude on PATH.
	Claude string
	// Jobs is how many cases run at once. Zero means one.
	Jobs int
	// Step, if set, is called from any goroutine as each case ends.
	Step func()
}

// Run gives a result for every case, in their order. Once the context ends, the rest fail.
func (r *Runner) Run(ctx context.Context, suite string, cases []*Case) *Report {
	began, results := time.Now(), make([]Result, len(cases))
	var group errgroup.Group
	group.SetLimit(max(r.Jobs, 1))
	for i, c := range cases {
		group.Go(func() error {
			if results[i] = r.one(ctx, c); r.Step != nil {
				r.Step()
			}
			return nil
		})
	}
	_ = group.Wait() // a case's error is in its result
	return newReport(suite, r.Mode, began, results)
}

func (r *Runner) one(ctx context.Context, c *Case) Result {
	began := time.Now()
	res := Result{ID: c.ID, Name: c.Name, Path: c.Path, Agent: c.Agent, Assertions: []Assertion{}, ToolCalls: []string{}}
	if err := cmp.Or(c.Err, context.Cause(ctx)); err != nil {
		res.Error = new(err.Error())
	} else if err := r.try(ctx, c, &res); err != nil {
		res.Error = new(err.Error())
	}
	res.Passed = len(res.Failures()) == 0
	res.DurationMS = time.Since(began).Milliseconds()
	return res
}

func (r *Runner) try(ctx context.Context, c *Case, res *Result) error {
	// What would fail the case anyway is found before the agent costs anything.
	judge, doomed := r.judgeFor(c)
	if doomed != nil && r.Mode == Live {
		return doomed
	}
	t, err := r.transcript(ctx, c)
	if err != nil {
		return err
	}
	res.ToolCalls, res.Diagnostics = t.toolNames(), t.diagnostics()
	if t.Err != nil {
		return t.Err
	}
	res.Answer, res.outOfTurns, res.Assertions = brief(t.Answer), t.OutOfTurns, c.Expect.check(t)
	shown := r.guard(c, t, res)
	if res.JudgeSkipped = c.Rubric != nil && r.NoJudge; judge == nil {
		return doomed
	}
	res.Judge, err = grade(ctx, *judge, c, t, shown)
	return err
}

// judgeFor gives nil for a case that is not graded, with an error if that fails it.
func (r *Runner) judgeFor(c *Case) (*llm.Client, error) {
	switch {
	case r.NoJudge && !c.Expect.any():
		return nil, errors.New("--no-judge skips this case's only check")
	case r.NoJudge || c.Rubric == nil:
		return nil, nil
	}
	to, err := endpoint.Resolve(r.Judge, r.Keys)
	if err != nil {
		return nil, fmt.Errorf("the rubric needs a judge, and %w", err)
	}
	return &llm.Client{Endpoint: to}, nil
}

func (r *Runner) transcript(ctx context.Context, c *Case) (*Transcript, error) {
	source := c.replay
	if r.Mode != Replay {
		source = func() ([]byte, error) { return r.live(ctx, c) }
	}
	data, err := source()
	if err != nil {
		return nil, err
	}
	t := ParseTranscript(data)
	if r.Mode == Record && t.Err == nil { // an outage must not replace a good recording
		err = c.record(data)
	}
	return t, err
}

func (r *Runner) live(ctx context.Context, c *Case) ([]byte, error) {
	a, err := agent.Open(r.Home, c.Agent)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("the agent took longer than timeout_secs, %.0f", c.Timeout.Seconds()))
	defer cancel()
	choice := r.Chat
	if choice == nil {
		provider, err := c.provider()
		if err != nil {
			return nil, err
		} else if provider == "" {
			return runClaude(ctx, r.Claude, c, a)
		}
		// An address that was set for one provider must not get another's key.
		if choice = (&endpoint.Choice{Provider: provider, Model: c.Model}); provider == cmp.Or(r.Judge.Provider, endpoint.Compatible) {
			choice.BaseURL = r.Judge.BaseURL
		}
	}
	to, err := endpoint.Resolve(*choice, r.Keys)
	if err != nil {
		return nil, err
	}
	return runChat(ctx, llm.Client{Endpoint: to}, c, a)
}

func grade(ctx context.Context, judge llm.Client, c *Case, t *Transcript, earlier []string) (*Grade, error) {
	run := modeljudge.Run{Rubric: c.Rubric.Text, Prompt: c.Prompt, Answer: t.Answer, Earlier: earlier}
	for _, call := range t.Calls {
		run.Calls = append(run.Calls, modeljudge.ToolUse{
			Tool: call.Name, Args: call.Args, Result: term.Clip(secret.Redact(call.Result), shownResult), Failed: !call.ran(),
		})
	}
	ctx, cancel := context.WithTimeout(ctx, judgeTime)
	defer cancel()
	g, answer := &Grade{MinScore: c.Rubric.MinScore}, ""
	q, err := run.Question(secret.Redact)
	if err == nil {
		answer, err = judge.Answer(ctx, q)
	}
	if err == nil {
		g.Score, g.Rationale, err = modeljudge.ReadGrade(answer)
	}
	if err != nil {
		return nil, fmt.Errorf("the judge failed: %w", err)
	}
	g.Passed = g.Score >= g.MinScore
	return g, nil
}
