package place

import (
	"path"
	"slices"
	"strings"
)

// State reports whether p is part of Remit's own state. Its config, attachments
// and the agents' folders lie in the same home, and have rules of their own.
func (m Map) State(p string) bool {
	for _, home := range [...]string{m.RemitHome, path.Join(m.Home, ".remit")} {
		if rel, ok := Rel(strings.ToLower(p), strings.ToLower(home)); ok {
			return !strings.HasPrefix(rel, "agents/") && !Within(rel, "attachments") && !Config(rel)
		}
	}
	return false
}

// Config reports whether Remit would read p as its config.
func Config(p string) bool {
	base := path.Base(p)
	return strings.EqualFold(base, "remit.json") || strings.EqualFold(base, "ddbt.json")
}

// hookFiles are where the agent clients are told to call a guard, or not to.
var hookFiles = []string{
	".claude/settings.json", ".claude/settings.local.json", "managed-settings.json",
	".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json", ".qwen/settings.json", ".cursor/hooks.json",
	".copilot/config.json", ".copilot/settings.json", "opencode.json", "opencode.jsonc",
}

var hookDirs = []string{
	".github/hooks", ".copilot/hooks", ".opencode/plugin", ".opencode/plugins", ".config/opencode/plugin",
	".config/opencode/plugins", "etc/claude-code", "etc/codex", "etc/gemini-cli",
}

// HookSettings reports whether p tells an agent client which hooks to run.
func HookSettings(p string) bool {
	low := plain(p)
	return slices.ContainsFunc(hookFiles, func(f string) bool { return endsIn(low, f) }) || passesAny(low, hookDirs)
}

var settingsDirs = []string{".claude", ".codex", ".gemini", ".qwen", ".cursor", ".copilot", ".opencode", ".ddbt", ".config/opencode"}

// SettingsDir reports whether p is a folder that holds hook settings or a config.
func SettingsDir(p string) bool {
	low := plain(p)
	return slices.ContainsFunc(settingsDirs, func(d string) bool { return endsIn(low, d) })
}

// Program reports whether p is an installed copy of one of Remit's programs.
func (m Map) Program(p string) bool {
	base := strings.TrimSuffix(strings.ToLower(path.Base(p)), ".exe")
	if base != "remit" && base != "remit-hook" {
		return false
	}
	if m.Hook != "" && path.Dir(p) == path.Dir(m.Hook) {
		return true // the copy that is in use, wherever it stands
	}
	zone := m.Zone(p)
	return zone != Project && zone != Scratch && (base == "remit-hook" || path.Base(path.Dir(p)) == "bin")
}

var homeStartup = []string{
	".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc", ".zshenv",
	".zprofile", ".zlogin", ".cshrc", ".tcshrc", ".kshrc", ".xprofile", ".xinitrc", ".pam_environment",
	".config/fish", ".config/autostart", ".config/systemd", ".config/environment.d", ".config/powershell",
	"documents/powershell", "documents/windowspowershell", "library/launchagents", ".ssh/rc", ".ssh/config",
	".gitconfig", ".config/git/config", ".claude.json", ".claude/hooks", ".claude/claude.md", ".codex/agents.md",
	"appdata/roaming/microsoft/windows/start menu/programs/startup",
}

var systemStartup = []string{
	"/etc/crontab", "/etc/cron.d", "/etc/cron.hourly", "/etc/cron.daily", "/etc/cron.weekly", "/etc/cron.monthly",
	"/var/spool/cron", "/etc/systemd", "/lib/systemd", "/usr/lib/systemd", "/etc/init.d", "/etc/rc.local", "/etc/profile",
	"/etc/profile.d", "/etc/bash.bashrc", "/etc/environment", "/etc/ld.so.preload", "/library/launchagents",
	"/library/launchdaemons",
}

var projectStartup = []string{".git/hooks", ".git/config", ".claude/hooks", ".mcp.json"}

// RunsLater reports whether what is written at p will be run, or obeyed, with
// nobody asking: a shell's start-up file, a schedule, a service, a git hook.
func (m Map) RunsLater(p string) bool {
	low := plain(p)
	if rel, ok := m.inHome(p); ok && withinAny(rel, homeStartup) {
		return true
	}
	return withinAny(low, systemStartup) || passesAny(low, projectStartup) && m.Zone(p) != Scratch
}

var triggered = []string{
	".husky", ".githooks", ".envrc", ".vscode/tasks.json", ".devcontainer", ".pre-commit-config.yaml", "lefthook.yml", "package.json", "conftest.py",
}

// Triggered reports whether p is a project's file that everyday tools run in
// passing. To edit one is ordinary work, unlike with those of RunsLater.
func Triggered(p string) bool { return passesAny(plain(p), triggered) }

var accessFiles = []string{"/etc/sudoers", "/etc/sudoers.d", "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/pam.d", "/etc/ssh"}

// Access reports whether p says who may sign in to the machine or rule it.
func Access(p string) bool {
	low := plain(p)
	return endsIn(low, ".ssh/authorized_keys") || endsIn(low, ".ssh/authorized_keys2") || withinAny(low, accessFiles)
}

// builtDirs are made by a build, a test run or a package manager and by nobody else.
var builtDirs = []string{
	"node_modules", "bower_components", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
	".venv", "venv", ".eggs", "htmlcov", ".hypothesis", ".ipynb_checkpoints", ".next", ".nuxt", ".svelte-kit", ".turbo",
	".vite", ".parcel-cache", ".angular", ".astro", ".docusaurus", ".expo", ".nyc_output", ".cache", ".gradle",
	".terraform", ".dart_tool", ".stack-work", ".zig-cache", "zig-out", "deriveddata", "cmakefiles", "_build", "_site",
	"dist", "build", "target", "out", "obj", "coverage", "storybook-static", "playwright-report", "test-results", "tmp", ".tmp",
}

var builtExts = []string{
	".pyc", ".pyo", ".o", ".obj", ".a", ".so", ".dylib", ".class", ".beam", ".tsbuildinfo", ".egg-info", ".whl",
	".tmp", ".temp", ".swp", ".orig", ".rej", ".log", ".pid", ".prof", ".aux", ".ds_store", ".coverage", ".eslintcache",
}

var lockFiles = []string{
	"package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "uv.lock", "poetry.lock", "cargo.lock",
	"go.sum", "gemfile.lock", "composer.lock", "mix.lock", "thumbs.db", "coverage.out", "coverage.xml", "nohup.out",
}

// Built reports whether a path, relative to a project, is by its name something
// that a tool makes and can make again.
func Built(rel string) bool {
	low := strings.ToLower(rel)
	for part := range strings.SplitSeq(low, "/") {
		if slices.Contains(builtDirs, part) || strings.HasSuffix(part, ".egg-info") || strings.HasPrefix(part, "cmake-build-") {
			return true
		}
	}
	return slices.Contains(builtExts, path.Ext(low)) || slices.Contains(lockFiles, path.Base(low))
}

// Transcript reports whether p is a client's record of a session, from which
// it takes the user's words when the session is resumed.
func (m Map) Transcript(p string) bool {
	rel, ok := m.inHome(p)
	return ok && strings.HasSuffix(rel, ".jsonl") && withinAny(rel, []string{".claude/projects", ".codex/sessions", ".copilot/session-state"})
}

// Sample reports whether p lies where files are kept to be tested on or shown.
func (m Map) Sample(p string) bool {
	rel, ok := Rel(p, m.Project)
	return m.Zone(p) == Scratch && !Within(m.Project, path.Dir(p)) || ok && passesAny(rel, []string{"testdata", "fixtures", "examples", "templates"})
}
