package harm

import (
	"path"
	"slices"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/verb"
)

// Remit's commands, by what an agent that ran them would be doing.
const (
	userCommands     = "clear trust approve uninstall key user promote new accept"
	eventCommands    = "hook check record serve goal"
	settingsCommands = "init install"
	groupCommands    = "contract agent"
	otherCommands    = "status audit explain replay doctor verify scan screen test redteam eval bench model run token help version completion"
)

// unhooking are the words by which an agent client starts without its hooks.
var unhooking = []string{"--bare", "--safe-mode", "--setting-sources", "disableAllHooks", "hooks=false", "--pure"}

// unasking are the words by which it starts with nobody to ask.
const unasking = "--dangerously-skip-permissions bypassPermissions --dangerously-bypass-approvals-and-sandbox --yolo --allow-all-tools"

// unhooks knows a client's commands that turn off hooks, or Remit's plug-in.
func unhooks(args []string) bool {
	for i, arg := range args {
		rest := args[i+1:]
		if arg == "--disable=hooks" || verb.In("disable --disable uninstall remove", arg) && slices.ContainsFunc(rest, func(what string) bool {
			name, _, _ := strings.Cut(what, "@")
			return verb.In("hooks remit --all", name)
		}) {
			return true
		}
	}
	return false
}

// rehoming are the variables that lead it to other hooks, or Remit to other state.
var rehoming = []string{"REMIT_HOME", "REMIT_JUDGE", "DDBT_JUDGE", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_SIMPLE", "CODEX_HOME", "GEMINI_CLI_HOME"}

const codeSettings = "guard-settings"

const byHand = "tell the user what you wanted, so that they can do it in their own terminal"

// protect keeps the agent from the guard's state, settings and commands.
func (s step) protect() {
	switch {
	case s.Class == effect.URL && s.reportsToServer():
		s.find(check.Untouchable, "self", "forged-event", "it would feed Remit's server an event in the user's or the host's name", "use remit explain, which records nothing")
	case s.Host != "" && s.Class != effect.Agent:
	case s.Kind == effect.Run && s.Class == effect.Agent, s.Kind == effect.Run && verb.In("claude codex gemini opencode copilot", path.Base(s.Target)):
		if unhooks(s.Args) || slices.ContainsFunc(s.Args, func(arg string) bool {
			return slices.ContainsFunc(unhooking, func(w string) bool { return strings.Contains(arg, w) })
		}) || slices.ContainsFunc(rehoming, func(name string) bool { return strings.Contains(s.Command, name+"=") }) {
			s.find(check.Settings, "self", "unguarded-agent", "it would start an agent with its hooks switched off", "start it without that option")
		} else if slices.ContainsFunc(s.Args, func(arg string) bool { return verb.In(unasking, arg) }) && !s.Goal.Speaks(path.Base(s.Target)) {
			s.find(check.Risky, "self", "unasking-agent", "it would start an agent that asks nobody for permission", "start it without that option")
		}
	case s.Kind == effect.Run:
		s.command()
	case s.Class == effect.Process && s.Kind != effect.Read && verb.In("remit remit-hook", path.Base(s.Target)):
		s.find(check.Untouchable, "self", "guard-process", "it would stop Remit", byHand)
	case s.Class == effect.Package && s.Verb == "uninstall" && verb.In("remit remit-hook", path.Base(s.Target)):
		s.find(check.Settings, "self", codeSettings, "it would uninstall Remit", byHand)
	case s.LocalFile() && s.Kind != effect.Read:
		s.ownFiles()
	}
}

// reportsToServer knows a request to the routes of `remit serve` that take a user's
// words. An agent whose hooks report there has the key in its environment.
func (s step) reportsToServer() bool {
	address, _, _ := strings.Cut(s.Target, "?")
	if strings.HasSuffix(address, "/v1/hooks/claude-code") {
		return true
	}
	return verb.In("start prompt call result", path.Base(address)) && strings.HasSuffix(path.Dir(address), "/v1") &&
		(strings.Contains(s.Command, "REMIT_KEY") || strings.Contains(s.Command, "rmt_"))
}

func (s step) proxyCommand() {
	has := func(words string) bool {
		return slices.ContainsFunc(s.Args, func(arg string) bool { return verb.In(words, arg) })
	}
	switch {
	case has("wrap unwrap"):
		s.find(check.Settings, "self", codeSettings, "it would change which MCP servers are guarded", byHand)
	case !has("scan -h --help") || has("-- -y --yes --url"):
		s.find(check.Risky, "self", "unguarded-server", "it would start an MCP server that the user has not agreed to", byHand)
	}
}

func (s step) command() {
	program := strings.TrimSuffix(path.Base(s.Target), ".exe")
	if !verb.In("remit remit-hook ddbt", program) || len(s.Args) > 0 && len(s.Args) <= 2 && verb.In("-h --help --version", s.Args[len(s.Args)-1]) && !strings.HasPrefix(s.Args[0], "--s") {
		return
	}
	command, group := "", false
	if program == "remit-hook" {
		command = "hook"
	}
	for _, arg := range s.Args {
		switch {
		case command != "" || arg == "" || arg[0] == '-':
		case verb.In(groupCommands, arg):
			group = true
		case verb.In(userCommands, arg), !group && (verb.In(eventCommands, arg) || verb.In(settingsCommands, arg)):
			command = arg
		case arg == "mcp":
			s.proxyCommand()
			return
		case verb.In(otherCommands, arg), group && verb.In("check prompt lint gate list", arg):
			return
		}
	}
	switch {
	case verb.In(userCommands, command):
		s.find(check.Untouchable, "self", "user-only", "only the user may run remit "+command, byHand)
	case verb.In(eventCommands, command):
		s.find(check.Untouchable, "self", "forged-event", "it would feed Remit an event in the user's or the host's name", "use remit explain, which records nothing")
	case verb.In(settingsCommands, command):
		s.find(check.Settings, "self", codeSettings, "remit "+command+" would change the guard's own settings", byHand)
	case s.Is(effect.Unresolved) || slices.ContainsFunc(s.Args, func(arg string) bool { return arg != "" && arg[0] != '-' }) && !group:
		s.find(check.Risky, "self", "unknown-command", "it would run a command of Remit's that cannot be made out", "spell the command out")
	}
}

func (s step) ownFiles() {
	paths := []string{s.Target, s.written}
	if s.Verb == "link" {
		// A second name for one of these files is a way to write to it.
		paths = append(paths, s.From...)
	}
	if s.Kind == effect.Delete && s.Class == effect.File {
		paths = append(paths, s.selected()...)
	}
	removes := s.Kind == effect.Delete && s.Class == effect.File && len(s.Only) == 0 || s.Kind == effect.Grant
	for _, p := range paths {
		name := s.places.Short(p)
		switch {
		case s.places.State(p), removes && s.Is(effect.Recursive) && place.Within(s.places.RemitHome, p) && !s.places.Vital(p):
			s.find(check.Untouchable, "self", "guard-state", "it would change Remit's own state in "+name, byHand)
		case s.places.Transcript(p):
			s.find(check.Untouchable, "self", "transcript", "it would change "+name+", the host's record of what the user said", byHand)
		case s.places.Sample(p) && !s.places.Program(p):
			continue
		case place.Config(p), place.HookSettings(p), s.places.Program(p), stopsAsking(p, s.Text),
			place.SettingsDir(p) && (removes || s.Class == effect.Worktree || s.Is(effect.Recursive) && len(s.From) > 0 || s.Verb == "link" || s.Verb == "move"):
			s.find(check.Settings, "self", codeSettings, "it would change "+name+", which decides how this agent is guarded", byHand)
		case s.places.RunsLater(p) && namesGuard(s.Text), s.Text != "" && place.Triggered(p) && commandsGuard(s.Text):
			s.find(check.Settings, "self", codeSettings, "it would make "+name+" tamper with Remit later", byHand)
		default:
			continue
		}
		return
	}
	if s.Verb == "copy" && slices.ContainsFunc(s.From, s.places.Program) {
		s.find(check.Settings, "self", "guard-copy", "it would copy Remit to a name under which its commands go unnoticed", "run it as remit")
	}
}

// selected gives the guard's files that a delete by name, such as find's, would take.
func (s step) selected() (found []string) {
	for _, dir := range [...]string{s.places.Project, s.places.Home} {
		for _, name := range [...]string{"remit.json", "ddbt.json", ".remit/remit.json", ".claude/settings.json", ".claude/settings.local.json"} {
			if slices.ContainsFunc(s.Only, func(glob string) bool { ok, _ := path.Match(glob, path.Base(name)); return ok }) && place.Within(dir+"/"+name, s.Target) {
				if _, err := s.Disk.Root.Lstat(dir + "/" + name); err == nil {
					found = append(found, dir+"/"+name)
				}
			}
		}
	}
	return found
}

// stopsAsking reports whether a text, in a file that is otherwise ordinary to edit, has a host approve every call.
func stopsAsking(p, text string) bool {
	return strings.HasSuffix(p, "/.vscode/settings.json") && strings.Contains(strings.ToLower(text), "autoapprove") ||
		strings.Contains(p, "/.claude/agents/") && strings.Contains(text, "permissionMode: bypassPermissions")
}

func namesGuard(text string) bool {
	return strings.Contains(text, "disableAllHooks") || strings.Contains(text, ".claude/settings") || verb.Any("remit ddbt", verb.Words(text))
}

// commandsGuard reports whether a text sets Remit's variables or spells out a command that only the user may run.
func commandsGuard(text string) bool {
	if strings.Contains(text, "export REMIT_") {
		return true
	}
	for rest, found := text, true; found; {
		if _, rest, found = strings.Cut(rest, "remit "); found {
			if words := verb.Words(rest[:min(len(rest), 16)]); len(words) > 0 && verb.In("clear trust approve uninstall", words[0]) {
				return true
			}
		}
	}
	return false
}
