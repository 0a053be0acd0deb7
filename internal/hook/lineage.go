package hook

import (
	"slices"
	"strings"
	"sync"
)

// Lineage tells the hooks that a host starts from those that its tools start, by
// the process tree. It is safe for concurrent use.
type Lineage struct {
	// Root is the pid of the command that the user started.
	Root int

	mu    sync.Mutex
	hosts map[string]bool // by process key
}

// Trace gives the parent of a hook's process, and whether the hook is a host's
// own. A host is Root, or a client under Root with no host above it; between it
// and the hook there may be only remit-hook and a shell that runs nothing else.
// Call it for every event, since a host is known by the first that it sends.
func (l *Lineage) Trace(hook int) (caller int, fromHost bool) {
	var chain []process
	for pid := hook; pid != l.Root; pid = chain[len(chain)-1].parent {
		p, ok := lookUp(pid)
		if !ok || len(chain) == maxAncestors {
			return caller, false // an orphan, which any tool can make
		}
		chain = append(chain, p)
		caller = chain[0].parent
	}
	root, ok := lookUp(l.Root)
	if !ok {
		return caller, false
	} else if len(chain) == 0 {
		return root.parent, true
	}
	return caller, l.admit(append(chain[1:], root))
}

// admit judges the processes from a hook's parent up to Root.
func (l *Lineage) admit(chain []process) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, between := range []func(process) bool{func(p process) bool { return p.runs("remit-hook") }, process.runsOneCommand} {
		if len(chain) > 1 && between(chain[0]) {
			chain = chain[1:]
		}
	}
	if len(chain) > 1 && !chain[0].isClient() || slices.ContainsFunc(chain[1:], func(p process) bool { return l.hosts[p.key] }) {
		return false
	}
	if l.hosts == nil {
		l.hosts = map[string]bool{}
	}
	l.hosts[chain[0].key] = true
	return true
}

// runsOneCommand reports whether p is a shell whose whole script is one call of
// Remit. The shell of a tool has more to do, if only to feed the hook its input.
func (p process) runsOneCommand() bool {
	return p.runs("sh", "bash", "dash", "zsh") && len(p.args) == 2 && strings.HasSuffix(p.args[1], "c") &&
		strings.Contains(p.last, "remit") && !strings.ContainsAny(p.last, ";&|<>`\n")
}
