// Package hook is the door that agent clients call: one process, one event on
// stdin, one answer on stdout. Whatever goes wrong, it answers in the host's
// own terms and exits 0, since most hosts run the call when a hook fails.
package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"remit"
	"remit/internal/config"
	"remit/internal/disk"
	"remit/internal/host"
	"remit/internal/host/claude"
	"remit/internal/host/codex"
	"remit/internal/host/copilot"
	"remit/internal/host/gemini"
	"remit/internal/host/opencode"
	"remit/internal/strictjson"
	"remit/internal/textfile"
)

// Hosts names the clients that have an adapter.
var Hosts = [...]string{"claude-code", "codex", "gemini", "copilot", "opencode"}

func adapter(name string) host.Adapter {
	switch name {
	case "claude-code", "claude":
		return claude.Adapter{}
	case "codex":
		return codex.Adapter{}
	case "gemini":
		return gemini.Adapter{}
	case "copilot":
		return copilot.Adapter{}
	case "opencode":
		return opencode.Adapter{}
	}
	return nil
}

// Times within which an event is answered. Gemini CLI and Copilot CLI run the
// call when a hook is late, so each is shorter than the next.
const (
	LocalDeadline   = 15 * time.Second
	NetworkDeadline = 50 * time.Second
	// HostTimeout is what install tells each host to wait.
	HostTimeout = 60 * time.Second

	handOverDeadline = NetworkDeadline + (HostTimeout-NetworkDeadline)/2
)

// ProbeSession starts the id of a session of `remit doctor`, which is judged like
// any other and leaves no record.
const ProbeSession = "remit-doctor-"

// MaxEvent is the size in bytes of the largest event.
const MaxEvent = 2 * remit.MaxResult

// Engine is what judges events: a *remit.Guard, or a team server's client.
type Engine interface {
	Start(remit.Start) remit.Decision
	Prompt(remit.Prompt) remit.Decision
	Call(remit.Call) remit.Decision
	Result(remit.Result) remit.Decision
	Reply(remit.Reply) remit.Decision
	ConfigChanged(session, path string) remit.Decision
	ChecksReplies(session string) bool
}

// Door answers one event.
type Door struct {
	Host  string
	Event string // for the hosts whose payloads do not name it
	// Options are the engine's. The door fills in Dir, Host and CannotAsk.
	Options remit.Options
	// Open gives the engine. Nil means remit.Open.
	Open func(remit.Options) (Engine, error)
	// HandOver, if set, answers the events that need the network, from the
	// bytes that were read.
	HandOver func(payload []byte) (answer []byte, err error)
	// Caller is the pid of the process that started the hook, if one did.
	Caller int
	// Foreign says that no host started the hook, so no prompt is the user's.
	Foreign bool
	// Deadline is the time allowed. Zero means LocalDeadline.
	Deadline time.Duration
	// Exit ends the process once a late event has been answered. Nil lets Run
	// go on, with nothing more to print.
	Exit func(code int)

	adapter host.Adapter
	verbose bool
	stdout  io.Writer

	mu       sync.Mutex // guards what the watchdog shares
	event    host.Event
	answered bool
}

// Run reads an event and answers it. Its only error is an unknown host.
func (d *Door) Run(stdin io.Reader, stdout, stderr io.Writer) error {
	if d.adapter = adapter(d.Host); d.adapter == nil {
		return fmt.Errorf("there is no host %q: use one of %s", d.Host, strings.Join(Hosts[:], ", "))
	}
	if d.stdout = stdout; d.Options.Home != "" {
		d.Options.Home, _ = filepath.Abs(d.Options.Home) // with no working directory, the default holds
	}
	// Until the payload is read, the event is taken for a call, unless it was named.
	d.event, _ = d.adapter.Read(d.Event, nil, d.machine())
	d.Deadline = cmp.Or(d.Deadline, LocalDeadline)
	watchdog := time.AfterFunc(d.Deadline, d.late)
	defer watchdog.Stop()
	defer func() {
		if p := recover(); p != nil {
			d.fail(fmt.Errorf("a fault in Remit itself: %v", p))
		}
	}()

	payload, err := d.read(stdin)
	if err != nil {
		d.fail(err)
		return nil
	}
	e, opts, abroad := d.event, d.options(d.event), false
	if e.Kind == host.Ignored {
		return nil
	} else if d.tethered(stderr) {
		watchdog.Reset(handOverDeadline)
		d.handOver(payload)
		return nil
	}
	opts.Load = func(w config.Where) (*config.Config, error) {
		cfg, err := config.Load(w)
		d.verbose = cfg.Verbose
		if abroad = d.HandOver != nil && cfg.Judge != "sift" && judged(e.Kind); abroad {
			return cfg, remit.ErrDeclined
		}
		return cfg, err
	}
	decision, err := d.decide(&e, opts)
	switch {
	case abroad:
		watchdog.Reset(handOverDeadline)
		d.handOver(payload)
	case err != nil:
		d.fail(err)
	default:
		if d.verbose && e.Kind == host.Call && decision.Verdict == remit.Pass {
			_, _ = io.WriteString(stderr, decision.Line()+"\n")
		}
		d.answer(e, decision)
	}
	return nil
}

// judged reports whether a model judge may have a say in an event.
func judged(k host.Kind) bool { return k == host.Call || k == host.Display || k == host.Stop }

func (d *Door) read(stdin io.Reader) ([]byte, error) {
	payload, err := io.ReadAll(io.LimitReader(stdin, MaxEvent+1))
	if err != nil {
		return nil, fmt.Errorf("the hook's input cannot be read: %w", err)
	} else if len(payload) > MaxEvent {
		return nil, errors.New("the hook's input is larger than the limit of " + textfile.Size(MaxEvent))
	}
	payload = bytes.TrimPrefix(payload, []byte("\uFEFF"))
	in, unsound := strictjson.ParseObject(payload)
	if unsound != nil {
		in, _ = strictjson.ParseObject(flatten(payload))
	}
	e, err := d.adapter.Read(d.Event, in, d.machine())
	if unsound != nil && (in == nil || e.Kind != host.Result) {
		err = fmt.Errorf("the hook's input is not sound JSON: %w", unsound)
	}
	d.setEvent(e)
	return payload, err
}

func (d *Door) machine() host.Machine {
	return host.Machine{Getenv: d.Options.Getenv, Remote: d.Options.Disk == disk.None, Disk: d.Options.Disk}
}

func (d *Door) setEvent(e host.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.event = e
}

func (d *Door) options(e host.Event) remit.Options {
	opts := d.Options
	opts.Dir, opts.Host, opts.CannotAsk = cmp.Or(e.Project, e.Dir), d.Host, e.CannotAsk
	opts.DryRun = opts.DryRun || strings.HasPrefix(e.Session, ProbeSession)
	return opts
}

func (d *Door) handOver(payload []byte) {
	if answer, err := d.HandOver(payload); err != nil {
		d.fail(err)
	} else {
		d.print(answer)
	}
}

func (d *Door) current() host.Event {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.event
}

// fail answers for an event that could not be judged.
func (d *Door) fail(err error) {
	e := d.current()
	d.answer(e, remit.Open(d.options(e)).Fault(err))
}

// late answers in place of an engine that is stuck. It touches no file, since
// a file may be what the engine is stuck on.
func (d *Door) late() {
	e := d.current()
	opts := d.options(e)
	opts.Load = func(config.Where) (*config.Config, error) { return config.Default(), nil }
	d.answer(e, remit.Open(opts).Fault(errors.New("no decision came before the host's time-out")))
	if d.Exit != nil {
		d.Exit(0)
	}
}

func (d *Door) answer(e host.Event, decision remit.Decision) {
	if e.Held && decision.Verdict != remit.Pass && decision.Text == "" {
		decision.Text = decision.Line()
	}
	var line []byte
	if out := d.adapter.Answer(e, decision); len(out) > 0 {
		line = append(strictjson.Append(nil, map[string]any(out)), '\n')
	}
	d.print(line)
}

// print writes the first answer only: a host drops output that is not one object.
func (d *Door) print(answer []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.answered && len(answer) > 0 {
		_, _ = d.stdout.Write(answer) // there is nobody else to tell
	}
	d.answered = true
}
