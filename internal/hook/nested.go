package hook

import (
	"path"
	"slices"
	"strings"
	"time"

	"remit"
	"remit/internal/host"
)

// An agent can start another client from its shell, with a prompt from a file or
// a pipe that no hook has seen. That client has a new session id, and its prompt
// looks typed. The process tree gives it away: each client is noted with its
// session, and one that runs below another works for that one.

const (
	maxAncestors = 64
	// clientLife is how long a client stays noted after its last prompt.
	clientLife = 7 * 24 * time.Hour
)

// process is a running program. Key is not used again when its pid is.
type process struct {
	parent int
	key    string
	args   []string // the first few, or just its name
	last   string   // its last argument, if that is known
}

func (p process) runs(names ...string) bool {
	// The second word is the script, for a client that runs under Node.
	return slices.ContainsFunc(p.args[:min(len(p.args), 2)], func(arg string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(path.Base(arg), name) })
	})
}

func (p process) isClient() bool { return p.runs("claude", "codex", "gemini", "copilot", "opencode") }

// ancestors gives the processes from pid upward.
func ancestors(pid int) (chain []process) {
	for pid > 1 && len(chain) < maxAncestors {
		p, ok := lookUp(pid)
		if !ok {
			break
		}
		chain, pid = append(chain, p), p.parent
	}
	return chain
}

// nest makes a start or a prompt part of the session of the client that started
// this one, if there is such a client. Chain begins with the hook's parent.
func nest(e *host.Event, n notes, chain []process) error {
	// Between the hook and its client there may be remit-hook, and a shell.
	for _, names := range [][]string{{"remit"}, {"sh", "bash", "dash", "zsh"}} {
		if len(chain) > 0 && !chain[0].isClient() && chain[0].runs(names...) {
			chain = chain[1:]
		}
	}
	if len(chain) == 0 || !chain[0].isClient() {
		return nil
	}
	for _, p := range chain[1:] {
		outer, ok, err := n.get("client-" + p.key)
		if err != nil {
			return err
		} else if ok {
			if e.Parent == "" {
				e.Parent = outer
			}
			for i := range e.Prompts {
				e.Prompts[i].Author = remit.Machine
			}
			return nil
		}
	}
	if e.Parent != "" {
		return nil
	}
	return n.put("client-"+chain[0].key, e.Session, clientLife)
}
