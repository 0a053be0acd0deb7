// Package editor changes the contracts of a running server. An owner may tighten
// one; whatever loosens it waits for an admin. Every change is checked strictly,
// keeps the file's comments, and is written to its history and the security log.
package editor

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"sync"
	"time"

	"remit/internal/agent"
	"remit/internal/contract"
	"remit/internal/inject"
	"remit/internal/journal"
	"remit/internal/policy"
	"remit/internal/redteam"
	"remit/internal/textfile"
)

// Editor edits the contracts of a policy.Set. It is safe for concurrent use.
type Editor struct {
	Policy *policy.Set
	Now    func() time.Time

	writing sync.Mutex
	scans   struct {
		sync.Mutex
		byText map[string]inject.Result
	}
}

// Current is an agent's contract as it stands.
type Current struct {
	// Agent holds the rules in force, which are none if Unknown.
	*agent.Agent
	// Hash is the SHA-256 of the file, or empty if there is none.
	Hash string
	// Fault says why the files are not the ones in force.
	Fault error
	// Unknown says that no version has loaded, so that the agent fails closed.
	Unknown bool

	file []byte // nil if there is none
}

// Get gives an agent's contract. The error wraps agent.ErrUnknown if there is no such agent.
func (e *Editor) Get(name string) (*Current, error) {
	// An edit made a moment ago must count as the rules in force.
	e.Policy.Reload()
	c := &Current{Fault: e.Policy.Fault(name)}
	var err error
	if c.Agent, err = e.Policy.Agent(name); errors.Is(err, agent.ErrUnknown) {
		return nil, err
	} else if err != nil {
		c.Fault, c.Unknown = err, true
		c.Agent = &agent.Agent{Name: name, Home: e.Policy.Home, Dir: agent.Dir(e.Policy.Home, name), Contract: &contract.Contract{}}
	}
	if c.file, err = os.ReadFile(c.ContractPath()); err == nil {
		c.Hash = hash(c.file)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return c, nil
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// base is the text that an edit starts from: the file, or if that is broken, the
// last good one.
func (c *Current) base() []byte {
	if _, err := contract.Parse(c.file, contract.FileName); err == nil && len(bytes.TrimSpace(c.file)) > 0 {
		return c.file
	}
	return c.Contract.Source()
}

func (c *Current) fileName() string { return path.Join("agents", c.Name, contract.FileName) }

// readable gives a file's bytes as UTF-8, as well as can be.
func readable(data []byte) string {
	if text, err := textfile.Decode(data, contract.FileName); err == nil {
		return string(text)
	}
	return string(bytes.ToValidUTF8(data, []byte("\uFFFD")))
}

// maxScans holds the attacks on about ten contracts of the largest size.
const maxScans = 20_000

// Ledger is redteam.Build, but does not scan again an attack that it has seen.
func (e *Editor) Ledger(mustNot []string) *redteam.Ledger {
	return redteam.Build(mustNot, redteam.Options{Scan: func(text string) inject.Result {
		e.scans.Lock()
		found, ok := e.scans.byText[text]
		e.scans.Unlock()
		if !ok {
			found = inject.Scan(text, inject.Message)
			e.scans.Lock()
			defer e.scans.Unlock()
			if e.scans.byText == nil || len(e.scans.byText) >= maxScans {
				e.scans.byText = map[string]inject.Result{}
			}
			e.scans.byText[text] = found
		}
		return found
	}})
}

// The security log's names for what an editor does.
const (
	ChangedEvent   = "agent_file_changed"
	RefusedEvent   = "agent_file_change_refused"
	RequestedEvent = "agent_file_change_requested"
)

func (e *Editor) raise(event, severity, name string, who Person, details map[string]any) error {
	details["agent_id"], details["file"], details["user_id"], details["source"] = name, "contract", who.Name, who.Source
	return journal.Raise(e.Policy.Store, journal.Event{Time: e.Now(), Type: event, Agent: name, Severity: severity, Details: details})
}

// list reads a document that holds a JSON array.
func list[T any](store journal.Store, kind, key string) (items []T, doc []byte, err error) {
	if doc, err = store.Get(kind, key); err == nil && doc != nil {
		err = json.Unmarshal(doc, &items)
	}
	return items, doc, err
}

// amend changes such a document, again if another replica did meanwhile.
func amend[T any](store journal.Store, kind, key string, change func([]T) ([]T, error)) error {
	return journal.Update(store, kind, key, func(old []byte) (_ []byte, err error) {
		var items []T
		if old != nil {
			err = json.Unmarshal(old, &items)
		}
		if err == nil {
			items, err = change(items)
		}
		if err != nil || len(items) == 0 {
			return nil, err
		}
		return json.Marshal(items)
	})
}
