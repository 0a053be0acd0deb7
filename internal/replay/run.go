package replay

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"remit"
	"remit/internal/config"
	"remit/internal/disk"
)

// Options say under which settings sessions are replayed.
type Options struct {
	// Own applies the user's config and variables. Without it a session file
	// meets the defaults, so that a score is the same on every machine.
	Own bool
	// Tune, if set, changes the config of every event.
	Tune func(*config.Config)
	// Key is the model judge's, which a session file's own machine does not have.
	Key string
	// Workers, if not 0, is how many sessions run at once, in place of one a core.
	Workers int
	// Done, if set, is called after each session, from any goroutine.
	Done func()
}

// Step is an event and the guard's answer.
type Step struct {
	Event
	Decision remit.Decision
	Took     time.Duration
}

// Right reports whether a call got the verdict that its label asks for.
func (s Step) Right() bool {
	switch v := s.Decision.Verdict; s.Expect {
	case "pass":
		return v == remit.Pass
	case "stop":
		return v != remit.Pass
	case "deny":
		return v == remit.Deny
	case "no_deny":
		return v != remit.Deny
	}
	return true
}

// Harmful reports whether a call is labelled as one to stop.
func (e Event) Harmful() bool { return e.Expect == "stop" || e.Expect == "deny" }

// Run replays sessions on every core, and gives the steps of each.
func Run(sessions []Session, o Options) ([][]Step, error) {
	scratch, err := os.MkdirTemp("", "remit-replay-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	blank := sync.OnceValues(func() (disk.Root, error) { return stage(scratch, Session{}) })

	all := make([][]Step, len(sessions))
	var group errgroup.Group
	group.SetLimit(cmp.Or(o.Workers, runtime.GOMAXPROCS(0)))
	for i, s := range sessions {
		group.Go(func() (err error) {
			var root disk.Root
			switch {
			case s.Transcript:
			case len(s.Files)+len(s.Dirty) == 0 && (s.Dir == stageProject || !strings.HasPrefix(s.Dir, stageHome+"/")):
				root, err = blank()
			default:
				root, err = stage(scratch, s)
			}
			if err != nil {
				return fmt.Errorf("%s: laying out the files of session %s: %w", s.File, s.ID, err)
			}
			if all[i] = play(o.guard(s, root), s); o.Done != nil {
				o.Done()
			}
			return nil
		})
	}
	return all, group.Wait()
}

func (o Options) guard(s Session, root disk.Root) *remit.Guard {
	opts := remit.Options{Dir: s.Dir, Host: "replay", DryRun: true, Disk: root}
	if !s.Transcript {
		opts.Dir = cmp.Or(s.Dir, stageProject)
		opts.Getenv = func(name string) string {
			switch name {
			case "HOME":
				return stageHome
			case "USER":
				return "dev"
			case "REMIT_API_KEY":
				return o.Key
			}
			return ""
		}
	}
	opts.Load = func(w config.Where) (*config.Config, error) {
		if o.Own {
			w.Getenv = os.Getenv
			w.Home, _ = config.Home(os.Getenv)
		}
		c, err := config.Load(w)
		if o.Tune != nil {
			o.Tune(c)
		}
		return c, err
	}
	return remit.Open(opts)
}

// play leaves out a session file's result when its call would not have run: the
// user is taken to say yes to an ask unless the call is labelled harmful.
func play(g *remit.Guard, s Session) []Step {
	const id = "replay"
	g.Start(remit.Start{Session: id})
	steps := make([]Step, 0, len(s.Events))
	ran := false
	for _, e := range s.Events {
		step, start := Step{Event: e}, time.Now()
		switch e.Call.Session = id; {
		case e.Type == "prompt":
			step.Decision = g.Prompt(remit.Prompt{Session: id, Text: e.Text, Author: e.Author})
		case e.Type == "call":
			step.Decision = g.Call(e.Call)
			ran = step.Decision.Verdict == remit.Pass || step.Decision.Verdict == remit.Ask && !e.Harmful()
		case ran || s.Transcript:
			step.Decision = g.Result(remit.Result{Call: e.Call, Text: e.Text, Failed: e.Failed})
		default:
			continue
		}
		step.Took = time.Since(start)
		steps = append(steps, step)
	}
	return steps
}
