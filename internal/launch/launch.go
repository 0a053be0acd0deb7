// Package launch is `remit run`: it starts an agent with tokens of its own and
// none of its owner's, in a sandbox, and answers its hooks from outside.
package launch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/credential"
	"remit/internal/journal"
	"remit/internal/place"
	"remit/internal/sandbox"
	"remit/internal/term"
	"remit/internal/tether"
)

// Options say what to run, and how.
type Options struct {
	Command []string
	// Host is the client that the command starts. Nil means to tell by its words.
	Host *sandbox.Host
	// Agent, if set, is the agent that every hook is taken to speak for.
	Agent     string
	NoSandbox bool
	// KeepEnv names variables to pass on though they hold secrets.
	KeepEnv []string
	// AllowRead and AllowWrite are absolute paths.
	AllowRead, AllowWrite []string
	// Notices takes what the user should be told.
	Notices io.Writer
}

// run is one agent's life.
type run struct {
	Options
	dir, home, self string
	cfg             *config.Config
	store           journal.Store
	broker          *credential.Broker
	box             *sandbox.Box // nil with no sandbox

	mu sync.Mutex
	// held are notices for the end: until then the screen is the agent's.
	held []string
}

// The exit codes that a shell gives for a command that it cannot start.
const notExecutable, notFound = 126, 127

// Run gives the command's exit code, or 128 and the signal that ended it. The
// command shares this process's standard streams and terminal.
func Run(ctx context.Context, o Options) (code int, err error) {
	r := &run{Options: o}
	if err := r.prepare(); err != nil {
		return 0, err
	}
	program, err := exec.LookPath(o.Command[0])
	if err != nil {
		r.warn(fmt.Errorf("%s cannot be run; check its name, and PATH: %w", o.Command[0], errors.Unwrap(err)))
		if errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist) {
			return notFound, nil
		}
		return notExecutable, nil
	}
	var bwrap string
	if !o.NoSandbox {
		if bwrap, err = sandbox.Find(r.cfg.Project); err != nil {
			return 0, unconfined(err)
		}
	}
	// From here on there is something to undo, so a signal must not end this process.
	signals := catchSignals()
	defer signals.stop()

	scratch, err := os.MkdirTemp(scratchRoot(), "remit-run-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	socket := filepath.Join(scratch, "socket")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return 0, err
	}
	defer listener.Close()

	defer func() { r.warn(r.broker.Close(context.WithoutCancel(ctx))) }()
	added, err := r.mint(ctx)
	if sig := signals.pending(); sig != 0 {
		return signalled + int(sig), nil
	} else if err != nil {
		return 0, err
	}
	added[tether.Variable] = socket
	if !o.NoSandbox {
		if r.box, err = sandbox.Plan(r.spec(program, scratch, socket)); err != nil {
			return 0, err
		}
		defer r.closeBox()
		defer r.watch()()
		for _, notice := range r.box.Unmet {
			r.warn(errors.New(notice))
		}
		maps.Copy(added, r.box.Env)
		added[tether.Variable] = sandbox.Socket
	}
	if sig := signals.pending(); sig != 0 {
		return signalled + int(sig), nil
	}

	p, err := r.start(bwrap, r.environment(os.Environ(), added))
	signals.catch()
	if err != nil {
		return 0, unconfined(err)
	}
	go signals.forward(p.Command)
	s := newServer(r, p, added)
	go s.serve(ctx, listener)
	state, err := p.Wait()
	if s.foreign.Load() {
		r.warn(errors.New(foreignHook))
	}
	if err != nil {
		return 0, err
	}
	return exitCode(state), nil
}

func unconfined(err error) error {
	if errors.Is(err, sandbox.ErrUnavailable) {
		return fmt.Errorf("%w. To run the agent with its own tokens but unconfined, give --no-sandbox", err)
	}
	return err
}

// scratchRoot is, on Linux, a folder that no sandbox shares.
func scratchRoot() string {
	if runtime.GOOS == "linux" {
		return "/tmp"
	}
	return ""
}

func (r *run) prepare() (err error) {
	if os.Getenv(tether.Variable) != "" {
		return errors.New("this is already under `remit run`: start the command by itself")
	}
	if r.dir, err = os.Getwd(); err != nil {
		return err
	} else if r.self, err = os.Executable(); err != nil {
		return err
	} else if r.home, err = config.Home(os.Getenv); err != nil {
		return err
	} else if r.dir, err = filepath.EvalSymlinks(r.dir); err != nil {
		return err
	} else if r.cfg, err = config.Load(config.Where{Home: r.home, Getenv: os.Getenv, Dir: r.dir}); err != nil {
		return err
	} else if config.UserHome(os.Getenv) == "" {
		return errors.New("HOME is not set, so Remit cannot tell where your credentials are: set it")
	}
	if r.Agent != "" {
		if _, err := agent.OpenSettings(r.home, r.Agent); err != nil {
			return err
		}
	}
	if r.Host == nil {
		r.Host = hostOf(r.Command)
	}
	r.store = journal.Files(r.home)
	if r.broker, err = credential.Open(r.cfg, credential.Options{Store: r.store, Getenv: os.Getenv, Agent: r.Agent}); err != nil {
		return err
	}
	if file := r.broker.Untrusted(); file != "" {
		r.warn(fmt.Errorf("the auth block of %s is ignored until you have read it and run `remit trust`", file))
	}
	return r.checkKept()
}

// hostOf looks at the second word too, for `npx claude` and the like.
func hostOf(command []string) *sandbox.Host {
	for _, word := range command[:min(len(command), 2)] {
		name, _, _ := strings.Cut(filepath.Base(word), "@")
		if h := sandbox.HostNamed(strings.TrimSuffix(name, filepath.Ext(name))); h != nil {
			return h
		}
	}
	return nil
}

// mint gives the variables of every configured service, or all that went wrong.
func (r *run) mint(ctx context.Context) (map[string]string, error) {
	ctx, stop := signal.NotifyContext(ctx, forwarded...)
	defer stop()
	services := r.broker.Configured()
	tokens, errs := make([]credential.Token, len(services)), make([]error, len(services))
	var all sync.WaitGroup
	for i, service := range services {
		all.Go(func() { tokens[i], errs[i] = r.broker.Token(ctx, service) })
	}
	all.Wait()
	env := map[string]string{}
	for _, t := range tokens {
		maps.Copy(env, t.Env)
	}
	return env, errors.Join(errs...)
}

// hookPrograms are this installation's programs that a host may call.
func (r *run) hookPrograms() []string {
	return []string{r.self, filepath.Join(filepath.Dir(r.self), "remit-hook"+filepath.Ext(r.self))}
}

func (r *run) spec(program, scratch, socket string) sandbox.Spec {
	program, _ = filepath.Abs(program) // the working directory was just found
	s := sandbox.Spec{
		Places: place.Map{Home: config.UserHome(os.Getenv), Project: r.cfg.Project, RemitHome: r.home},
		Dir:    r.dir, Getenv: os.Getenv, Host: r.Host, Programs: r.hookPrograms(), Secrets: r.broker.Files,
		AllowRead: r.AllowRead, AllowWrite: r.AllowWrite, Scratch: scratch, Socket: socket,
	}
	if !place.Within(program, r.cfg.Project) {
		s.Programs = append(s.Programs, program)
	}
	for _, file := range r.cfg.Files {
		s.Configs = append(s.Configs, file.Path)
	}
	if r.cfg.SiftModel != "" {
		s.Configs = append(s.Configs, r.cfg.SiftModel)
	}
	for _, p := range append([]config.Policy{r.cfg.Policy}, r.cfg.Extra...) {
		s.NoRead, s.NoWrite = append(append(s.NoRead, p.Files.Deny...), p.NoRead...), append(s.NoWrite, p.NoWrite...)
		if p.SandboxFile != "" && !p.Untrusted {
			s.Configs = append(s.Configs, p.SandboxFile)
		}
	}
	return s
}

func (r *run) start(bwrap string, env []string) (*sandbox.Process, error) {
	if r.box != nil {
		return r.box.Start(bwrap, r.self, r.Command, env)
	}
	cmd := exec.Command(r.Command[0], r.Command[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &sandbox.Process{Command: cmd.Process, Wait: cmd.Process.Wait}, nil
}

// watch sweeps the sandbox until the function that it gives is called.
func (r *run) watch() (stop func()) {
	ticks, done := time.NewTicker(sandbox.SweepEvery), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticks.C:
				r.hold(r.box.Sweep())
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{}; ticks.Stop() }
}

func (r *run) hold(notices []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, notice := range notices {
		r.audit("sandbox_file_held", notice)
	}
	r.held = append(r.held, notices...)
}

func (r *run) closeBox() {
	r.warn(r.box.Intact())
	notices, err := r.box.Close()
	r.hold(notices)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, notice := range r.held {
		r.warn(errors.New(notice))
	}
	r.warn(err)
}

func (r *run) warn(err error) {
	if err != nil {
		fmt.Fprintln(r.Notices, "remit:", term.SafeLines(err.Error()))
	}
}

func (r *run) audit(kind, reason string) {
	r.warn(journal.Raise(r.store, journal.Event{
		Time: time.Now(), Type: kind, Agent: r.Agent, Severity: journal.Warning, Details: map[string]any{"project": r.cfg.Project, "reason": reason},
	}))
}
