// Package integrity is Boundary 0: it finds the files and tool descriptions that
// steer an agent before any prompt does, and compares them with what a person
// last trusted. It reads, and never runs, what it finds. docs/trust.md is the manual.
package integrity

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"remit/internal/textfile"
)

// Limits on what a survey reads.
const (
	MaxFile = 16 << 20
	// MaxFiles is how many files and folders one pattern may reach.
	MaxFiles = 5000
	maxDepth = 6
)

// sort says how a file steers, and so which of its changes matter.
type sort uint8

const (
	settings     sort = iota // a host's: any change matters
	busySettings             // rewritten by its host all day: only its powers matter
	variables                // a dotenv file: only its powers matter
	code                     // run as it is
	policy                   // Remit's own: it can only tighten until it is trusted
	persona                  // SOUL.md
	instructions             // edited freely, but may hide nothing
)

// A pattern is a path, or a folder, "/*" for its files or "/**" for its tree,
// and the end of their names.
type group struct {
	sort     sort
	patterns string
}

const policyFiles = "remit.json ddbt.json CONTRACT.toml"

var projectFiles = [...]group{
	{settings, `.claude/settings.json .claude/settings.local.json .claude/hooks.json .mcp.json
		.codex/config.toml .codex/hooks.json .gemini/settings.json
		.github/hooks/*.json .github/mcp.json .github/copilot/settings.json .github/copilot/settings.local.json
		opencode.json opencode.jsonc .opencode/opencode.json .opencode/opencode.jsonc
		.cursor/mcp.json .cursor/hooks.json .vscode/mcp.json .windsurf/hooks.json`},
	{variables, ".env .gemini/.env"},
	{code, ".opencode/plugin/* .opencode/plugins/* .opencode/tool/* .opencode/tools/*"},
	{policy, policyFiles},
	{persona, "SOUL.md"},
	{instructions, `CLAUDE.md CLAUDE.local.md AGENTS.md AGENTS.override.md GEMINI.md INSTRUCTIONS.md .cursorrules .windsurfrules
		.claude/CLAUDE.md .claude/rules/**.md .claude/skills/**.md .claude/commands/**.md .claude/agents/**.md
		.agents/skills/**.md .codex/skills/**.md .gemini/skills/**.md .gemini/commands/**.toml SKILLS/**.md
		.github/copilot-instructions.md .github/instructions/**.md .github/skills/**.md .github/agents/**.md .github/prompts/**.md
		.opencode/skills/**.md .opencode/agents/**.md .opencode/commands/**.md .cursor/rules/**.mdc`},
}

// userFolders are the hosts' folders in the user's home, with the variable that
// moves each and what then comes after it.
var userFolders = [...]struct{ variable, below, usual, patterns string }{
	{"CLAUDE_CONFIG_DIR", "", ".claude", "settings.json"},
	{"CLAUDE_CONFIG_DIR", "", "", ".claude.json"},
	{"CODEX_HOME", "", ".codex", "config.toml hooks.json"},
	{"GEMINI_CLI_HOME", ".gemini", ".gemini", "settings.json"},
	{"COPILOT_HOME", "", ".copilot", "settings.json mcp-config.json hooks/*.json"},
	{"XDG_CONFIG_HOME", "opencode", ".config/opencode", "opencode.json opencode.jsonc"},
	{"", "", ".cursor", "mcp.json hooks.json"},
	{"", "", ".codeium/windsurf", "mcp_config.json hooks.json"},
	{"XDG_CONFIG_HOME", "Claude", ".config/Claude", "claude_desktop_config.json"},
	{"APPDATA", "Claude", "Library/Application Support/Claude", "claude_desktop_config.json"},
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// exists looks once at each path, and notes it for Report.Watched.
func (s *survey) exists(file string, watch bool) bool {
	there, known := s.seen[file]
	if !known {
		_, err := s.Disk.Lstat(file)
		if there = !absent(err); watch {
			s.Watched = append(s.Watched, file)
		}
		s.seen[file] = there
	}
	return there
}

func (s *survey) gather(sc *scope, dir string, g group) {
	// What a host rewrites all day, or nobody hashes, is no sign of a change.
	watch := g.sort != instructions && g.sort != busySettings
	for pattern := range strings.FieldsSeq(g.patterns) {
		name, suffix, wild := strings.Cut(pattern, "/*")
		top, _, _ := strings.Cut(name, "/")
		file := path.Join(dir, name)
		switch {
		case !s.exists(path.Join(dir, top), watch) || !s.exists(file, watch):
		case wild:
			suffix, deep := strings.CutPrefix(suffix, "*")
			depth, budget := 0, MaxFiles
			if deep {
				depth = maxDepth
			}
			if s.walk(sc, file, suffix, g.sort, depth, &budget); budget < 0 {
				sc.items = append(sc.items, &item{path: file, sort: code, text: []byte("too many files"), err: errors.New("it holds more files than Remit reads")})
			}
		default:
			s.read(sc, file, g.sort)
		}
	}
}

func (s *survey) walk(sc *scope, dir, suffix string, as sort, depth int, budget *int) {
	names, _ := s.Disk.List(dir)
	slices.Sort(names)
	for _, name := range names {
		if *budget--; *budget < 0 {
			return
		}
		file := path.Join(dir, name)
		// Skills are often links to folders.
		if info, err := s.Disk.Stat(file); err == nil && info.IsDir() {
			if depth > 0 && name != "node_modules/" && name != ".git/" {
				s.walk(sc, file, suffix, as, depth-1, budget)
			}
		} else if strings.HasSuffix(name, suffix) && s.exists(file, as != instructions && as != busySettings) {
			s.read(sc, file, as)
		}
	}
}

func (s *survey) read(sc *scope, file string, as sort) {
	if slices.ContainsFunc(sc.items, func(it *item) bool { return it.path == file }) {
		return
	}
	it := &item{path: file, sort: as}
	if it.text, it.err = textfile.Read(s.Disk.Target(file), MaxFile); it.err != nil {
		// A host may make sense of bytes that Remit cannot, so they are still compared.
		raw, ok := s.Disk.ReadFile(file)
		if it.text = raw; ok && (as == instructions || as == variables || as == code) {
			it.err = nil
		} else if as == variables || absent(it.err) && as == instructions {
			return // a virtual environment may be called .env
		}
	}
	if it.err == nil {
		s.understand(it)
	}
	s.Servers = append(s.Servers, it.servers...)
	sc.items = append(sc.items, it)
	for _, script := range it.scripts {
		s.exists(script, true)
		s.read(sc, script, code)
	}
}
