package launch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"remit"
	"remit/internal/disk"
	"remit/internal/hook"
	"remit/internal/sandbox"
	"remit/internal/tether"
)

// Limits on what the agent can ask of this process.
const (
	maxConnections = 32
	// mintPause spaces out requests for a token that cannot be had.
	mintPause = time.Second
)

const foreignHook = "events came from a tool's process, or from another copy of Remit, and no prompt among them counted as the user's. " +
	"If the host calls another copy, run `remit install` with this one"

// server answers the agent's side of the socket. It can judge an event and hand
// out a token, and nothing else.
type server struct {
	*run
	root    disk.Root
	added   map[string]string
	lineage hook.Lineage
	minting sync.Mutex
	foreign atomic.Bool
}

func newServer(r *run, p *sandbox.Process, added map[string]string) *server {
	return &server{run: r, root: disk.Root(p.Root), added: added, lineage: hook.Lineage{Root: p.Command.Pid}}
}

func (s *server) serve(ctx context.Context, listener net.Listener) {
	slots := make(chan struct{}, maxConnections)
	for {
		slots <- struct{}{}
		conn, err := listener.Accept()
		if err != nil {
			return // a hook with no answer fails closed
		}
		go func() {
			defer func() { _ = conn.Close(); <-slots }()
			_ = conn.SetReadDeadline(time.Now().Add(hook.LocalDeadline))
			_ = conn.SetWriteDeadline(time.Now().Add(hook.HostTimeout))
			_ = tether.Answer(conn, func(r tether.Request) tether.Reply { // the other side reports a broken line
				var stdout, stderr bytes.Buffer
				var fault []byte
				if err := s.answer(ctx, r, peer(conn), &stdout, &stderr); err != nil {
					fault = []byte(err.Error())
				}
				return tether.Reply{Stdout: stdout.Bytes(), Stderr: stderr.Bytes(), Fault: fault}
			})
		}()
	}
}

func (s *server) answer(ctx context.Context, r tether.Request, pid int, stdout, stderr *bytes.Buffer) (err error) {
	switch {
	case r.Op == tether.Hook && len(r.Args) >= 4:
		return s.hook(r, pid, stdout, stderr)
	case r.Op != tether.Token && r.Op != tether.Git || len(r.Args) != 1:
		return errors.New("`remit run` answers hooks and hands out tokens; all else is for the user, outside it")
	case r.Op == tether.Token && !slices.Contains(s.broker.Configured(), r.Args[0]), r.Op == tether.Git && s.broker.GitSite() == "":
		return errors.New("this run has no such token: the user can add the service to auth in remit.json, and start again")
	}
	s.minting.Lock()
	defer s.minting.Unlock()
	defer func() {
		if err != nil {
			time.Sleep(mintPause)
		}
	}()
	if r.Op == tether.Git {
		text, err := s.broker.Git(ctx, r.Args[0], bytes.NewReader(r.Body))
		stdout.WriteString(text)
		return err
	}
	t, err := s.broker.Token(ctx, r.Args[0])
	if err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(t)
}

func (s *server) hook(r tether.Request, pid int, stdout, stderr *bytes.Buffer) error {
	host, event, agent, home := r.Args[0], r.Args[1], r.Args[2], r.Args[3]
	if home != "" && !sameFile(home, s.home) {
		return fmt.Errorf("the hook names another home than that of `remit run`, which is %s: give both the same REMIT_HOME", s.home)
	}
	if s.box != nil {
		s.hold(s.box.Sweep()) // so that no event is judged by a config that the agent made
		if err := s.box.Intact(); err != nil {
			return err
		}
	}
	env := maps.Clone(s.added)
	for _, pair := range r.Args[4:] {
		if name, value, _ := strings.Cut(pair, "="); slices.Contains(hook.HostVariables[:], name) {
			env[name] = value
		}
	}
	caller, fromHost := s.lineage.Trace(pid)
	running := fmt.Sprintf("/proc/%d/exe", pid)
	ours := slices.ContainsFunc(s.hookPrograms(), func(p string) bool { return sameFile(p, running) })
	door := &hook.Door{
		Host: host, Event: event, Caller: caller, Foreign: !fromHost || !ours, Deadline: hook.NetworkDeadline,
		Options: remit.Options{
			Home: s.home, Store: s.store, Agent: cmp.Or(s.Agent, agent), Disk: s.root, Confined: s.box != nil, Program: s.self,
			Getenv: func(name string) string { return cmp.Or(env[name], os.Getenv(name)) },
		},
	}
	if door.Foreign && !s.foreign.Swap(true) {
		s.audit("sandbox_foreign_hook", foreignHook)
	}
	return door.Run(bytes.NewReader(r.Body), stdout, stderr)
}

func sameFile(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}

// Ask puts a request to the `remit run` whose socket this is.
func Ask(socket string, r tether.Request) ([]byte, error) {
	conn, err := net.Dial("unix", socket)
	if err != nil {
		return nil, tether.Unreachable(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(hook.HostTimeout))
	reply, err := tether.Ask(conn, r)
	return reply.Stdout, errors.Join(err, reply.Err())
}
