// Package config finds and reads remit.json, or ddbt.json, in its layers.
package config

import "regexp"

// Config is the settings in force for one folder.
type Config struct {
	// Project is the nearest folder that holds .git, else the working directory.
	Project string
	// Files are the config files that were read, lowest layer first.
	Files []File

	Judge     string // sift, llm or cascade
	Provider  string
	Model     string
	BaseURL   string  // of an OpenAI-compatible server, or in place of the provider's own
	SiftModel string  // a model file in place of the built-in one
	SlowCheck float64 // the whole-session score from which to ask; 0 is off
	Verbose   bool

	Harm          bool   // the key "ddbt"
	GoalShift     string // allow, ask, deny or unset
	GateOffGoal   *bool
	ErrorEffect   string // ask or deny
	DenyMode      string // block or override
	SensitiveRead string // ask, redact, deny or unset

	// Policy is the ticket that the user's own layers give.
	Policy Policy
	// Extra holds the tickets of files that nobody has trusted. A call must
	// meet these as well, so they can only tighten.
	Extra     []Policy
	Behaviors Behaviors
	Rules     []Rule
	rulesets  []string

	// Auth is the block that remit token reads, as decoded JSON, and AuthFile
	// the file that last set it.
	Auth     map[string]any
	AuthFile string
}

// File is one layer.
type File struct {
	Path    string
	Trusted bool
	// Ignored names the keys that count only once the file is trusted.
	Ignored []string
	// Unused names the keys of ddbt's that Remit has no use for.
	Unused []string
}

// Lists is what a ticket allows and denies of one sort. An empty Allow is no limit.
type Lists struct{ Allow, Deny []string }

// Policy is a ticket.
type Policy struct {
	// File is the layer that last set it, and Untrusted that its words must not
	// reach the agent.
	File      string
	Untrusted bool

	Label                    string
	TTL, IssuedAt            int // seconds
	NoFastPath               bool
	Tools, Files, Email, Web Lists
	// NoRead and NoWrite are the file rules of a sandbox_config.
	NoRead, NoWrite []string
	SandboxFile     string
	// Quotas holds the most calls a session may make of the tools that match each glob.
	Quotas map[string]int
}

// Behaviors are the user's rules in plain sentences.
type Behaviors struct {
	Allow, Deny []string
	// Untrusted holds deny rules whose words must not reach the agent.
	Untrusted []string
}

// Rule is one of trajectory_rules.
type Rule struct {
	When   []Condition
	Deny   bool
	Reason string
}

// Condition holds when all of its parts that are set do.
type Condition struct {
	Tool              string // a glob
	Arg               *regexp.Regexp
	External, Tainted *bool
	After             string // a glob that an earlier call's tool matched
	CountTool         string
	CountMin          int
}

// OffGoal gives the verdict for a change far from the goal: allow, ask or deny.
func (c *Config) OffGoal() string {
	switch {
	case c.GateOffGoal != nil && !*c.GateOffGoal, c.GateOffGoal == nil && c.GoalShift == "deny":
		return "deny"
	case c.GoalShift == "allow":
		return "allow"
	}
	return "ask"
}

// Default gives the settings that hold with no file at all.
func Default() *Config {
	return &Config{Judge: "sift", Harm: true, ErrorEffect: "ask", DenyMode: "block"}
}
