package config

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/strictjson"
	"remit/internal/textfile"
)

var (
	judges    = [...]string{"sift", "llm", "cascade"}
	providers = [...]string{"anthropic", "claude", "gemini", "google", "openai", "openai-compatible", "ollama", "llama.cpp"}
	denyModes = [...]string{"block", "override"}
)

// apply reads one file over c. Scalars and lists replace; deny lists unite.
func (l *loader) apply(c *Config, file layer) {
	o := parse(file.path, file.text, &l.errs)
	if o == nil {
		return
	}
	path := func(key string, place *string) {
		var p string
		if o.text(key, &p); p != "" {
			*place = expand(p, UserHome(l.Getenv), filepath.Dir(file.path))
		}
	}
	o.text("judge", &c.Judge, judges[:]...)
	o.text("provider", &c.Provider, providers[:]...)
	o.text("model", &c.Model)
	o.text("base_url", &c.BaseURL)
	path("sift_model", &c.SiftModel)
	for _, key := range [...]string{"ddbd", "ddbt"} {
		if on := o.flag(key); on != nil {
			c.Harm = *on
		}
	}
	o.text("goal_shift", &c.GoalShift, "allow", "ask", "deny")
	if gate := o.flag("gate_offgoal"); gate != nil {
		c.GateOffGoal = gate
	}
	o.text("error_effect", &c.ErrorEffect, "ask", "deny")
	o.text("deny_mode", &c.DenyMode, denyModes[:]...)
	o.text("sensitive_read", &c.SensitiveRead, "ask", "redact", "deny")
	o.object("policy", c.Policy.read)
	o.object("behaviors", func(o *object) { c.Behaviors.read(o, false) })
	if names := o.list("rulesets"); names != nil {
		c.rulesets = names
	}
	if rules, ok := typed[[]any](o, "trajectory_rules", "a list of rules"); ok {
		// A rule only ever refuses, and a denial is never lost to a higher layer.
		for _, rule := range rules {
			o.child("trajectory_rules", rule, func(o *object) { c.Rules = append(c.Rules, readRule(o)) })
		}
	}
	var sandbox string
	if path("sandbox_config", &sandbox); sandbox != "" {
		c.Policy.addSandbox(o, sandbox)
	}
	for _, key := range [...]string{"oauth", "auth"} {
		if auth, ok := typed[map[string]any](o, key, "an object, in { }"); ok && len(auth) > 0 {
			maps.Copy(auth, without(c.Auth, auth))
			c.Auth, c.AuthFile = auth, file.path
		}
	}
	read := File{Path: file.path, Trusted: file.trusted}
	for _, key := range [...]string{"plugins", "llm"} {
		if o.get(key) != nil {
			read.Unused = append(read.Unused, key)
		}
	}
	o.done()
	c.Files = append(c.Files, read)
}

func without(m, keys map[string]any) map[string]any {
	maps.DeleteFunc(m, func(key string, _ any) bool { return keys[key] != nil })
	return m
}

func (ls *Lists) set(allow, deny []string) {
	if allow != nil {
		ls.Allow = allow
	}
	ls.Deny = append(ls.Deny, deny...)
}

func (p *Policy) read(o *object) {
	p.File = o.path
	o.text("label", &p.Label)
	o.count("ttl_seconds", &p.TTL)
	o.count("issued_at", &p.IssuedAt)
	if fast := o.flag("fast_path_reads"); fast != nil {
		p.NoFastPath = !*fast
	}
	for _, sort := range [...]struct {
		key                 string
		lists               *Lists
		flatAllow, flatDeny string // ddbt's older spelling
	}{
		{"tools", &p.Tools, "", "deny_tools"},
		{"files", &p.Files, "", "deny_paths"},
		{"email", &p.Email, "allow_email_domains", "deny_email_domains"},
		{"web", &p.Web, "allow_hosts", "deny_hosts"},
	} {
		if _, flat := o.values[sort.key].([]any); flat && sort.key == "tools" {
			sort.lists.set(o.list(sort.key), nil)
		} else {
			o.object(sort.key, func(o *object) { sort.lists.set(o.list("allow"), o.list("deny")) })
		}
		if sort.flatAllow != "" {
			sort.lists.set(o.list(sort.flatAllow), nil)
		}
		sort.lists.set(nil, o.list(sort.flatDeny))
	}
	o.object("quotas", func(o *object) {
		if p.Quotas == nil {
			p.Quotas = map[string]int{}
		}
		for _, glob := range o.keys() {
			most := -1
			if o.count(glob, &most); most >= 0 {
				p.Quotas[glob] = most
			}
		}
	})
}

func (p *Policy) addSandbox(from *object, path string) {
	text, err := textfile.Read(path, MaxSize)
	if err != nil {
		from.fail("sandbox_config", "cannot be read: %v", err)
		return
	}
	o := parse(path, text, from.errs)
	if o == nil {
		return
	}
	// The file is another program's, so keys that Remit does not know are fine.
	list := func(table, key string) []string {
		values, _ := typed[map[string]any](o, table, "an object, in { }")
		return (&object{source: o.source, name: table, values: values}).list(key)
	}
	p.File, p.SandboxFile = from.path, path
	p.Web.Allow = append(p.Web.Allow, list("network", "allowedDomains")...)
	p.Web.Deny = append(p.Web.Deny, list("network", "deniedDomains")...)
	p.NoRead = append(p.NoRead, list("filesystem", "denyRead")...)
	p.NoWrite = append(p.NoWrite, list("filesystem", "denyWrite")...)
}

func (b *Behaviors) read(o *object, add bool) {
	sentences := func(key string) (all []string, set bool) {
		items, set := typed[[]any](o, key, "a list of sentences")
		for _, item := range items {
			text, ok := item.(string)
			if !ok {
				text = strictjson.Get[string](item, "text")
			}
			if strings.TrimSpace(text) == "" {
				o.fail(key, `must hold sentences, or objects with a "text"`)
			}
			all = append(all, text)
		}
		return all, set
	}
	if allow, set := sentences("allow"); add {
		b.Allow = append(b.Allow, allow...)
	} else if set {
		b.Allow = allow
	}
	deny, _ := sentences("deny")
	b.Deny = append(b.Deny, deny...)
}

// addRulesets fails on a pack that is missing, since its denials would be too.
func (l *loader) addRulesets(c *Config, ddbtHome string) {
	for _, name := range c.rulesets {
		pack := filepath.Join("rules", strings.Trim(strings.Map(func(r rune) rune {
			if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' || r == '_' {
				return r
			}
			return '-'
		}, strings.ToLower(name)), ".-"), "rules.json")
		path := filepath.Join(l.Home, pack)
		if _, err := os.Stat(filepath.Join(ddbtHome, pack)); err == nil && ddbtHome != "" {
			if _, err := os.Stat(path); absent(err) {
				path = filepath.Join(ddbtHome, pack)
			}
		}
		text, err := textfile.Read(path, MaxSize)
		if err != nil {
			l.errs = append(l.errs, &rulesetError{err})
		} else if o := parse(path, text, &l.errs); o != nil {
			o.object("behaviors", func(o *object) { c.Behaviors.read(o, true) })
		}
	}
}

type rulesetError struct{ error }

func (e *rulesetError) Error() string {
	return `a pack in "rulesets" cannot be read: ` + e.error.Error()
}

func readRule(o *object) Rule {
	var rule Rule
	then := "ask"
	o.text("then", &then, "ask", "deny")
	o.text("reason", &rule.Reason)
	o.get("name")
	rule.Deny = then == "deny"
	when := o.get("when")
	conditions, ok := when.([]any)
	if !ok && when != nil {
		conditions = []any{when}
	}
	for _, condition := range conditions {
		o.child("when", condition, func(o *object) { rule.When = append(rule.When, readCondition(o)) })
	}
	if len(rule.When) == 0 || slices.Contains(rule.When, Condition{}) {
		o.fail("when", "must list at least one condition, and no empty one")
		rule.When = nil
	}
	return rule
}

func readCondition(o *object) Condition {
	var c Condition
	var pattern string
	o.text("tool", &c.Tool)
	if o.text("arg", &pattern); pattern != "" {
		var err error
		if c.Arg, err = regexp.Compile("(?i)" + pattern); err != nil {
			o.fail("arg", "is not a regular expression in RE2 syntax, which has no look-around or back-references")
		}
	}
	c.External, c.Tainted = o.flag("dest_external"), o.flag("tainted")
	o.object("after", func(o *object) {
		c.After = "*"
		o.text("tool", &c.After)
	})
	o.object("count", func(o *object) {
		c.CountTool, c.CountMin = "*", 1
		o.text("tool", &c.CountTool)
		o.count("min", &c.CountMin)
	})
	return c
}
