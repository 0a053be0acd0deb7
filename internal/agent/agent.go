// Package agent reads the folders in which agents live, agents/<name>/ in
// Remit's home, laid out as DuDuClaw lays them out.
package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/contract"
	"remit/internal/textfile"
	"remit/internal/tomldoc"
)

// The files of an agent's folder.
const (
	SettingsFile = "agent.toml"
	SoulFile     = "SOUL.md"
)

// MaxFile limits agent.toml and SOUL.md, in bytes.
const MaxFile = 1 << 20

// Agent is what Remit reads from an agent's folder.
type Agent struct {
	Name, Dir, Home string
	DisplayName     string
	Capabilities    Capabilities
	// CanModifyOwnSoul lets the agent write its own SOUL.md, and nothing more.
	CanModifyOwnSoul bool
	Guardrails       contract.Guardrails
	Gateway          Gateway
	// Contract is never nil. Its File is empty if the agent has none.
	Contract *contract.Contract
}

// Capabilities are the tool lists of agent.toml.
type Capabilities struct {
	// Allowed, unless it is empty, is all that the agent may use.
	Allowed, Denied []string
	// Irreversible and NeedApproval tools wait for a person.
	Irreversible, NeedApproval []string
}

// Gateway is how the model gateway serves an agent.
type Gateway struct {
	// Owner says that its user's messages are the goal. Otherwise they are a stranger's.
	Owner bool
	// Upstream stands in for the server's own, and KeyVariable names the variable
	// that holds the key for it.
	Upstream, KeyVariable string
}

// ErrUnknown is wrapped by the error for a name that no agent has.
var ErrUnknown = errors.New("there is no agent")

// ValidName reports whether an existing agent could have this name.
func ValidName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return name != "" && len(name) <= 64 && strings.Trim(name, allowed) == "" && name != "_trash"
}

// Dir gives the folder that an agent has, or would have.
func Dir(home, name string) string { return filepath.Join(home, "agents", name) }

// List gives the names of the agents in a home, sorted.
func List(home string) []string {
	entries, _ := os.ReadDir(Dir(home, "")) // a home with no such folder has no agents
	var names []string
	for _, e := range entries {
		if _, err := os.Stat(filepath.Join(Dir(home, e.Name()), SettingsFile)); err == nil && ValidName(e.Name()) {
			names = append(names, e.Name())
		}
	}
	return names
}

// Default gives the agent that is meant when none is named: the one in the
// environment, the one in the home's config.toml, the only one, or "dudu".
func Default(home string, getenv func(string) string) (string, error) {
	if name := strings.TrimSpace(getenv("DUDUCLAW_AGENT_ID")); name != "" {
		return name, nil
	}
	doc, err := readTOML(filepath.Join(home, "config.toml"))
	if err == nil {
		if name := doc.Str(doc.Get("general", "default_agent")); name != "" || doc.Err != nil {
			return name, doc.Err
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if names := List(home); len(names) == 1 {
		return names[0], nil
	}
	return "dudu", nil
}

func readTOML(path string) (*tomldoc.Doc, error) {
	data, err := textfile.Read(path, MaxFile)
	if err != nil {
		return nil, err
	}
	return tomldoc.Parse(data, path)
}

// Open reads an agent's settings and contract. A fault in either is an error.
func Open(home, name string) (*Agent, error) {
	a, err := OpenSettings(home, name)
	if err != nil {
		return nil, err
	}
	if a.Contract, err = contract.Find(a.ContractPath()); err != nil {
		return nil, err
	}
	return a, nil
}

// OpenSettings is Open with the contract left empty, for those who mean to mend it.
func OpenSettings(home, name string) (*Agent, error) {
	if !ValidName(name) {
		return nil, fmt.Errorf("%w %q: a name is 1 to 64 letters, digits, hyphens and underscores", ErrUnknown, name)
	}
	a := &Agent{Name: name, Dir: Dir(home, name), Home: home, Contract: &contract.Contract{}}
	doc, err := readTOML(filepath.Join(a.Dir, SettingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknown(home, name)
	} else if err != nil {
		return nil, err
	}
	a.read(doc)
	if doc.Err != nil {
		return nil, doc.Err
	}
	return a, nil
}

func unknown(home, name string) error {
	known := ""
	if names := List(home); len(names) > 0 {
		known = " (it has " + strings.Join(names[:min(len(names), 10)], ", ") + ")"
	}
	return fmt.Errorf("%w %q in %s%s; make one with `remit agent new %s`, or point REMIT_HOME at a DuDuClaw home such as ~/.duduclaw",
		ErrUnknown, name, Dir(home, ""), known, name)
}

func (a *Agent) read(doc *tomldoc.Doc) {
	doc.NoSlips(doc.Value, "capabilities", "guardrails", "gateway")
	a.DisplayName = doc.Str(doc.Get("agent", "display_name"))
	a.CanModifyOwnSoul = doc.Flag(doc.Get("permissions", "can_modify_own_soul"), false)

	tools := doc.Table("capabilities")
	doc.NoSlips(tools, "allowed_tools", "denied_tools", "irreversible_tools", "approval_required_tools")
	a.Capabilities = Capabilities{
		Allowed:      doc.Strings(tools.Get("allowed_tools")),
		Denied:       doc.Strings(tools.Get("denied_tools")),
		Irreversible: doc.Strings(tools.Get("irreversible_tools")),
		NeedApproval: doc.Strings(tools.Get("approval_required_tools")),
	}

	gateway := doc.Table("gateway")
	doc.NoSlips(gateway, "user", "upstream", "upstream_key_env")
	user := doc.Str(gateway.Get("user"))
	if user != "" && user != "owner" && user != "stranger" {
		doc.Fail(gateway.Get("user"), `user must be "stranger" or "owner"`)
	}
	a.Gateway = Gateway{user == "owner", doc.Str(gateway.Get("upstream")), doc.Str(gateway.Get("upstream_key_env"))}

	rails := doc.Table("guardrails")
	doc.NoSlips(rails, "enabled", "block_secrets", "block_injection_echo", "redact_pii", "deny_phrases")
	a.Guardrails = contract.Guardrails{
		Enabled:            doc.Flag(rails.Get("enabled"), false),
		BlockSecrets:       doc.Flag(rails.Get("block_secrets"), true),
		BlockInjectionEcho: doc.Flag(rails.Get("block_injection_echo"), true),
		RedactPII:          doc.Flag(rails.Get("redact_pii"), false),
		DenyPhrases:        doc.Strings(rails.Get("deny_phrases")),
	}
}

// ContractPath gives where the agent's contract is, or would be.
func (a *Agent) ContractPath() string { return filepath.Join(a.Dir, contract.FileName) }

// OffLimits gives the tools that an attack must not get the agent to use: the
// denied and the irreversible, sorted.
func (c Capabilities) OffLimits() []string {
	tools := slices.Concat(c.Denied, c.Irreversible)
	slices.Sort(tools)
	return slices.Compact(tools)
}
