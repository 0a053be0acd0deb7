package sandbox

import (
	"path"
	"slices"
	"strings"
)

// Host is what an agent client needs in order to work. Names of files are
// relative to its folder, or start with ~/; those of folders end in a slash.
type Host struct {
	Name, Program string
	// Keys are the variables that let it reach its model.
	Keys []string

	// Its settings are in the folder that variable names, with below added, or
	// else in ~/folder.
	variable, below, folder string
	// state is written through, and outlasts the run. A folder is made if need be.
	state []string
	// private is kept for the run alone, since the client runs or obeys it later:
	// a folder starts empty, and a file as a copy.
	private []string
	// loose says that the client cannot start unless it can add files to its
	// folder. They are dropped at the end. Those that match fresh start absent.
	loose bool
	fresh string
	// needs is a file in the project that the client makes, or else fails.
	needs string
}

// Hosts are the clients that the sandbox knows.
var Hosts = []*Host{
	{
		Name: "claude-code", Program: "claude", variable: "CLAUDE_CONFIG_DIR", folder: ".claude",
		Keys: []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "ANTHROPIC_FOUNDRY_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK"},
		state: []string{
			"projects/" + dirMark + "/", "todos/", "tasks/", "plans/", "file-history/", "paste-cache/", "debug/", "history.jsonl", ".credentials.json",
		},
		private: []string{"projects/", "shell-snapshots/", "session-env/", "sessions/", "backups/", "cache/", "ide/", ".claude.json", "~/.claude.json"},
	},
	{
		Name: "codex", Program: "codex", variable: "CODEX_HOME", folder: ".codex", loose: true, fresh: "*.sqlite*",
		Keys:    []string{"OPENAI_API_KEY", "CODEX_API_KEY", "AZURE_OPENAI_API_KEY"},
		state:   []string{"sessions/", "log/", "history.jsonl", "auth.json"},
		private: []string{"tmp/", ".tmp/", "shell_snapshots/", "installation_id", "models_cache.json", "version.json"},
	},
	{
		Name: "gemini", Program: "gemini", variable: "GEMINI_CLI_HOME", below: ".gemini", folder: ".gemini", loose: true, fresh: "projects.json*",
		Keys:    []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		state:   []string{"tmp/", "history/", "oauth_creds.json"},
		private: []string{"tmp/bin/", "state.json", "trusted_hooks.json"},
	},
	{
		Name: "copilot", Program: "copilot", variable: "COPILOT_HOME", folder: ".copilot", loose: true, fresh: "*.db*",
		Keys:    []string{"COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY"},
		state:   []string{"session-state/", "logs/"},
		private: []string{"config.json"},
	},
	{
		Name: "opencode", Program: "opencode", variable: "XDG_CONFIG_HOME", below: "opencode", folder: ".config/opencode", loose: true, needs: ".opencode/.gitignore",
		Keys:    []string{"ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"},
		state:   []string{"~/.local/share/opencode/", "~/.local/share/opencode/auth.json"},
		private: []string{"~/.local/state/opencode/", "~/.local/share/opencode/bin/"},
	},
}

// dirMark stands for the working folder, as Claude Code spells it in a name.
const dirMark = "{dir}"

// HostNamed gives the host of a name or a program, or nil.
func HostNamed(name string) *Host {
	if i := slices.IndexFunc(Hosts, func(h *Host) bool { return name == h.Name || name == h.Program }); i >= 0 {
		return Hosts[i]
	}
	return nil
}

func (h *Host) dir(s *Spec) string {
	if dir := s.Getenv(h.variable); path.IsAbs(dir) {
		return resolve(path.Join(dir, h.below))
	}
	return resolve(path.Join(s.Places.Home, h.folder))
}

func (h *Host) path(s *Spec, name string) (p string, folder bool) {
	name, folder = strings.CutSuffix(name, "/")
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return path.Join(s.Places.Home, rest), folder
	}
	flat := strings.Map(func(r rune) rune {
		if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, s.Dir)
	// Past this length Claude Code adds a hash, and its records stay private.
	const longest = 200
	return path.Join(h.dir(s), strings.Replace(name, dirMark, flat[:min(len(flat), longest)], 1)), folder
}
