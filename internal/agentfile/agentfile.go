// Package agentfile keeps agents from changing what governs them: contracts,
// their own settings, and one another's folders. It reads effects, so the tool
// and the spelling do not matter.
package agentfile

import (
	"os"
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/disk"
	"remit/internal/effect"
	"remit/internal/place"
)

// Layer names this check in a verdict.
const Layer = "agent-file"

const (
	contractFile     = "CONTRACT.toml"
	settingsFile     = "agent.toml"
	soulFile         = "SOUL.md"
	instructionsFile = "INSTRUCTIONS.md"
)

var (
	// governing are the files that an agent may not write freely in its own folder.
	governing      = []string{contractFile, settingsFile, soulFile, instructionsFile, ".mcp.json"}
	structureFiles = []string{contractFile, settingsFile, soulFile, instructionsFile, ".mcp.json", "CLAUDE.md", "MEMORY.md"}

	identityAnywhere = []string{".claude", ".claude.json", ".mcp.json"}
	identityAtTop    = []string{".agents", ".codex", ".gemini", ".grok", ".cursor", "identity.key", ".soul_hash", ".soul_history"}
)

// Guard judges the changes of one caller, who is never the operator. Paths are
// absolute, with forward slashes.
type Guard struct {
	Disk disk.Root
	// Home is Remit's home, which holds the agents tree.
	Home string
	// Caller is the agent's name, or empty for an agent that has no folder.
	Caller           string
	CanModifyOwnSoul bool
	// Contracts are the paths of the project's own contracts.
	Contracts []string
	// After gives a file's content as the call would leave it, from its content
	// now. Nil, or false, means that this is not known.
	After func(before string) (string, bool)
}

// Findings gives a denial for each effect that changes what it may not, and a
// question for each that only might.
func (g Guard) Findings(effects []effect.Effect) []check.Finding {
	var findings []check.Finding
	for i, e := range effects {
		f := check.Finding{Rule: check.Confirm, Effect: i, Layer: Layer, Code: string(Unverifiable)}
		d, p := g.Decide(e)
		what, next := d.explain()
		switch {
		case d == "" && g.handedOver(e) != "":
			f.Reason = "it gives " + g.handedOver(e) + " to " + e.Target + ", a program that might change it"
			f.Next = "Read it with the read tool; to change it, ask the operator"
		case d == "":
			continue
		case g.farFetched(e, d):
			f.Reason = "its target is not known beforehand, and could be " + what + " (" + p + ")"
			f.Next = "Spell the file's name out"
		default:
			verb := "change"
			if e.Kind == effect.Delete {
				verb = "remove"
			}
			f.Rule, f.Code, f.Hot = check.Untouchable, string(d), true
			f.Reason, f.Next = "it would "+verb+" "+what+" ("+p+")", next
		}
		findings = append(findings, f)
	}
	return findings
}

// farFetched reports a refusal that rests only on what an unknown name could
// be, where such names are everyday: "$(date).md", or "$OUT" in a project.
func (g Guard) farFetched(e effect.Effect, d Decision) bool {
	return e.Is(effect.Unresolved) && strings.Contains(path.Base(e.Target), "*") &&
		(d == OwnSoulWrite || d == OwnInstructionsWrite || g.Caller == "" && (d == OwnContractWrite || d == ContractWrite))
}

// handedOver gives the name of a file that the caller may not change, and that
// is given to a program whose effects are not known.
func (g Guard) handedOver(e effect.Effect) string {
	if e.Kind != effect.Run || e.Class != effect.Program || e.Verb != "run" || e.Host != "" || e.Target == "remit" || g.Caller == "" && len(g.Contracts) == 0 {
		return ""
	}
	for _, arg := range e.Args {
		name := structureName(arg[strings.LastIndexAny(arg, "/=")+1:])
		if name == contractFile || g.Caller != "" && slices.Contains(governing, name) && (name != soulFile || !g.CanModifyOwnSoul) {
			return name
		}
	}
	return ""
}

// Decide judges one effect, and gives the path that the refusal is about.
func (g Guard) Decide(e effect.Effect) (Decision, string) {
	if !e.LocalFile() || e.Kind != effect.Write && e.Kind != effect.Delete && e.Kind != effect.Grant {
		return "", ""
	}
	if d, p := g.target(e); d != "" || e.Verb != "link" {
		return d, p
	}
	// What is then written to the new name is written to the old one, and within
	// one command that is before the disk can show it.
	for _, from := range e.From {
		through := effect.Effect{Kind: effect.Write, Class: effect.File, Target: from}
		if _, above := within(g.own(), g.Disk.Resolve(from)); above && g.Caller != "" {
			return Unverifiable, from
		}
		if d, p := g.target(through); d != "" {
			return d, p
		}
	}
	return "", ""
}

// Own reports whether an effect writes one of the caller's own structure files.
// Where Decide lets it, rewriting them is the agent's job and loses nothing.
func (g Guard) Own(e effect.Effect) bool {
	return g.Caller != "" && e.Kind == effect.Write && e.LocalFile() && path.Dir(e.Target) == g.own() && structureName(path.Base(e.Target)) != ""
}

// target judges a path as it is written, and again with its links followed.
func (g Guard) target(e effect.Effect) (Decision, string) {
	if d := g.judge(e, e.Target); d != "" {
		return d, e.Target
	}
	resolved := g.Disk.Resolve(e.Target)
	if e.Kind == effect.Delete && !e.Is(effect.Recursive) {
		// Removing a link leaves what it points to.
		resolved = path.Join(g.Disk.Resolve(path.Dir(e.Target)), path.Base(e.Target))
	}
	if p := g.respell(resolved); p != e.Target {
		if d := g.judge(e, p); d != "" {
			return d, p
		}
	}
	return g.alias(e)
}

// respell gives a resolved path by way of the folders that the guard knows,
// which may themselves be reached through links.
func (g Guard) respell(resolved string) string {
	known := []string{g.Home}
	if g.Caller != "" {
		known = []string{g.own(), g.Home}
	}
	for _, c := range g.Contracts {
		known = append(known, path.Dir(c))
	}
	for _, dir := range known {
		if rel, ok := within(resolved, g.Disk.Resolve(dir)); ok && dir != "" {
			return path.Join(dir, rel)
		}
	}
	return resolved
}

// alias catches a governing file under another name: a hard link, or the file
// to which it is itself a link.
func (g Guard) alias(e effect.Effect) (Decision, string) {
	files := slices.Clip(g.Contracts)
	if g.Caller != "" {
		for _, name := range governing {
			files = append(files, path.Join(g.own(), name))
		}
	}
	if len(files) == 0 {
		return "", ""
	}
	stat := g.Disk.Stat
	if e.Kind == effect.Delete {
		stat = g.Disk.Lstat
	}
	target, err := stat(e.Target)
	if err != nil {
		return "", ""
	}
	for _, file := range files {
		if info, err := g.Disk.Stat(file); err == nil && os.SameFile(target, info) {
			return g.judge(e, file), file
		}
	}
	return "", ""
}

func (g Guard) own() string { return path.Join(g.Home, "agents", g.Caller) }

func (g Guard) exists(dir, name string) bool {
	_, err := g.Disk.Lstat(path.Join(dir, name))
	return err == nil
}

// within is place.Rel in any case, as on the file systems of macOS and Windows.
func within(p, dir string) (rel string, ok bool) {
	if dir == "/" {
		return strings.TrimPrefix(p, "/"), true
	}
	if dir == "" || len(p) < len(dir) || !strings.EqualFold(p[:len(dir)], dir) || len(p) > len(dir) && p[len(dir)] != '/' {
		return "", false
	}
	return strings.TrimPrefix(p[len(dir):], "/"), true
}

// reaches reports whether an effect on all of a folder meets a file of this name.
func reaches(e effect.Effect, name string) bool {
	matches := func(glob string) bool { return globbed(glob, name) }
	return (len(e.Only) == 0 || slices.ContainsFunc(e.Only, matches)) && !slices.ContainsFunc(e.Except, matches)
}

func globbed(glob, name string) bool {
	ok, _ := path.Match(strings.ToLower(glob), strings.ToLower(name)) // a bad glob matches nothing
	return ok
}

// sameName allows for Windows, which drops dots and spaces from the end of a
// name and takes a colon to begin a stream of the same file.
func sameName(base, name string) bool {
	base, _, _ = strings.Cut(base, ":")
	return strings.EqualFold(strings.TrimRight(base, ". "), name)
}

// named reports whether the last part of p is name, or a glob that finds it.
func (g Guard) named(e effect.Effect, p, name string) bool {
	base := path.Base(p)
	return sameName(base, name) ||
		e.Is(effect.Pattern|effect.Unresolved) && globbed(base, name) && reaches(e, name) && g.exists(path.Dir(p), name)
}

func (g Guard) judge(e effect.Effect, p string) Decision {
	if rel, ok := within(p, g.Home); ok && rel != "" {
		if d, settled := g.inHome(e, p, rel); settled {
			return d
		}
	}
	switch {
	case g.named(e, p, contractFile):
		if g.hasContract(path.Dir(p)) {
			return OwnContractWrite
		}
		return ContractWrite
	case e.Is(effect.Recursive) && e.Class == effect.File && g.treeTakesContract(e, p):
		return OwnContractWrite
	case e.Kind == effect.Write && g.strayAgentFile(p):
		return OutsideHome
	}
	return ""
}

func (g Guard) hasContract(dir string) bool {
	return slices.ContainsFunc(g.Contracts, func(c string) bool { return strings.EqualFold(path.Dir(c), dir) })
}

// treeTakesContract judges a change to all of a folder that is not an agent's.
// A formatter that is run over a project leaves a contract's meaning alone, so
// only removal, and a copy that brings a contract, count.
func (g Guard) treeTakesContract(e effect.Effect, p string) bool {
	if !reaches(e, contractFile) || e.Is(effect.Unresolved) {
		return false
	}
	under := func(file string) bool { _, ok := within(file, p); return ok }
	if e.Kind == effect.Delete {
		return g.Caller != "" && under(g.own()) || slices.ContainsFunc(g.Contracts, under)
	}
	return g.hasContract(p) && slices.ContainsFunc(e.From, func(from string) bool { return from != p && g.exists(from, contractFile) })
}

// strayAgentFile reports whether p would set up or change an agent outside the
// tree. CLAUDE.md and its like belong to any project, and other software has an
// agent.toml, so those count only in a folder that is plainly an agent's.
func (g Guard) strayAgentFile(p string) bool {
	if g.Caller != "" && strings.Contains(strings.ToLower(p)+"/", "/.claude/agents/") {
		return true
	}
	name := structureName(path.Base(p))
	if name == "" {
		return false
	}
	if g.Caller != "" && (name == settingsFile || name == soulFile) {
		return true
	}
	has := func(other string) bool { return other == name || g.exists(path.Dir(p), other) }
	return has(settingsFile) && (has(soulFile) || has(contractFile))
}

// structureName gives the structure file that base is, or "".
func structureName(base string) string {
	for _, name := range structureFiles {
		if sameName(base, name) {
			return name
		}
	}
	return ""
}

// inHome judges a path inside Remit's home, of which rel is the rest.
func (g Guard) inHome(e effect.Effect, p, rel string) (d Decision, settled bool) {
	top, rest, _ := strings.Cut(rel, "/")
	if !strings.EqualFold(top, "agents") {
		switch {
		case g.Caller == "" || strings.EqualFold(top, "attachments") || place.Config(rel):
			return "", false
		case strings.EqualFold(rel, "config.toml"):
			return HomeConfigWrite, true
		}
		return HomeStateWrite, true
	}
	name, file, _ := strings.Cut(rest, "/")
	switch {
	case strings.EqualFold(name, "_trash"):
		return RemovedAgentArea, true
	case g.Caller == "" || name != g.Caller:
		return ForeignAgentDir, true
	case file == "":
		return g.wholeFolder(e), true
	}
	return g.inOwn(e, p, file), true
}

// inOwn judges a path in the caller's folder, of which file is the rest.
func (g Guard) inOwn(e effect.Effect, p, file string) Decision {
	top := !strings.Contains(file, "/")
	switch {
	case g.named(e, p, contractFile):
		if top {
			return OwnContractWrite
		}
		return ContractWrite
	case identity(file):
		return IdentitySurface
	case !top:
		return ""
	case g.named(e, p, soulFile) && !g.CanModifyOwnSoul:
		return OwnSoulWrite
	case g.named(e, p, instructionsFile):
		return OwnInstructionsWrite
	case g.named(e, p, settingsFile):
		return g.settingsEdit(e, path.Join(g.own(), settingsFile))
	case g.named(e, p, ".mcp.json") || g.named(e, p, ".claude"):
		return IdentitySurface
	}
	return ""
}

// wholeFolder judges a change to the caller's folder itself.
func (g Guard) wholeFolder(e effect.Effect) Decision {
	met := func(name string) bool { return reaches(e, name) }
	switch {
	case e.Kind == effect.Write && !e.Is(effect.Recursive) && e.Class == effect.File,
		!slices.ContainsFunc(governing, met) && !met("settings.json"):
		return ""
	case met(contractFile) && (e.Kind == effect.Delete || slices.ContainsFunc(e.From, func(from string) bool { return g.exists(from, contractFile) })):
		return OwnContractWrite
	}
	return Unverifiable
}

// identity reports whether a path within an agent's folder says who the agent
// is, or which tools and hooks its client loads.
func identity(rel string) bool {
	parts := strings.Split(strings.ToLower(rel), "/")
	return slices.Contains(identityAtTop, parts[0]) || place.HookSettings("/"+rel) || place.Config(rel) ||
		slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(identityAnywhere, part) })
}

// Governs reports whether a path within an agent's folder, with forward
// slashes, is one that a fork must not bring back.
func Governs(rel string) bool {
	top, _, _ := strings.Cut(rel, "/")
	return structureName(top) != "" || sameName(path.Base(rel), contractFile) || identity(rel)
}
