// Package install wires Remit's hook into agent clients, takes it out again, and
// finds what would keep it from firing.
package install

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"remit/internal/config"
	"remit/internal/hook"
	"remit/internal/integrity"
)

// Host is how one client is set up.
type Host struct {
	Name    string // as remit hook takes it
	Title   string
	program string
	// The user's settings are in the folder that dirVariable names, with
	// dirBelow after it, or else in userDir under the user's home.
	dirVariable, dirBelow, userDir string
	userFile, projectFile          string
	// managedDirs are the admin's folders on Linux, macOS and Windows.
	managedDirs [3]string
	managedFile string

	// events are those that Remit listens to. Gate is the one before a call.
	events []string
	gate   string
	// handler gives the entry for an event. It is nil for a plug-in.
	handler func(c Command, event string) handler
	// flat says that an event lists handlers, not groups of them.
	flat bool
	// comments and bom say what the client can read besides plain JSON. It drops
	// a file that holds anything else, hooks and all.
	comments, bom bool
	// switches turn the hook off without a word.
	switches []offSwitch
	// probe gives the payload of a shell call.
	probe func(session, dir, command string) map[string]any
}

// handler is an entry in a host's settings.
type handler struct {
	Name       string `json:"name,omitempty"`
	Type       string `json:"type"`
	Command    string `json:"command,omitempty"`
	Bash       string `json:"bash,omitempty"`
	PowerShell string `json:"powershell,omitempty"`
	Timeout    int    `json:"timeout,omitempty"`
	TimeoutSec int    `json:"timeoutSec,omitempty"`
	OnFailure  string `json:"onFailure,omitempty"`

	URL            string            `json:"url,omitempty"`
	Headers        map[string]string `json:"headers,omitempty"`
	AllowedEnvVars []string          `json:"allowedEnvVars,omitempty"`
}

// offSwitch is a setting that silences hooks when it has the value off.
type offSwitch struct {
	user    []string // files in the user's folder
	project []string
	key     []string
	off     bool
	// pin is the admin's file in which the opposite value withstands it. With
	// none, the admin's hooks do so by themselves.
	pin string
}

const timeoutSeconds = int(hook.HostTimeout / 1e9)

func blockIf(closed bool) string {
	if closed {
		return "block"
	}
	return ""
}

func snakeProbe(event, tool string) func(session, dir, command string) map[string]any {
	return func(session, dir, command string) map[string]any {
		return map[string]any{
			"hook_event_name": event, "session_id": session, "cwd": dir,
			"tool_name": tool, "tool_input": map[string]any{"command": command},
		}
	}
}

// Hosts gives every client that Remit can be installed in.
func Hosts() []*Host {
	return []*Host{{
		Name: "claude-code", Title: "Claude Code", program: "claude", bom: true,
		dirVariable: "CLAUDE_CONFIG_DIR", userDir: ".claude", userFile: "settings.json", projectFile: ".claude/settings.json",
		managedDirs: [3]string{"/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`},
		managedFile: "managed-settings.json",
		events:      strings.Fields("SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure MessageDisplay Stop ConfigChange"),
		gate:        "PreToolUse", probe: snakeProbe("PreToolUse", "Bash"),
		// Not the form with "args": Copilot CLI runs a project's entries too.
		handler: func(c Command, event string) handler {
			if c.overHTTP(event) {
				return c.httpHandler(event)
			}
			return handler{Type: "command", Command: c.posix(""), Timeout: timeoutSeconds, OnFailure: blockIf(event == "PreToolUse")}
		},
		switches: []offSwitch{{
			user: []string{"settings.json"}, project: []string{".claude/settings.json", ".claude/settings.local.json"},
			key: []string{"disableAllHooks"}, off: true,
		}},
	}, {
		Name: "codex", Title: "Codex", program: "codex",
		dirVariable: "CODEX_HOME", userDir: ".codex", userFile: "hooks.json", projectFile: ".codex/hooks.json",
		managedDirs: [3]string{"/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`}, managedFile: "hooks.json",
		events: strings.Fields("SessionStart UserPromptSubmit PreToolUse PostToolUse Stop"),
		gate:   "PreToolUse", probe: snakeProbe("PreToolUse", "Bash"),
		handler: func(c Command, event string) handler {
			return handler{Type: "command", Command: c.native(""), Timeout: timeoutSeconds, OnFailure: blockIf(strings.HasSuffix(event, "ToolUse"))}
		},
		switches: []offSwitch{{
			user: []string{"config.toml"}, project: []string{".codex/config.toml"},
			key: []string{"features", "hooks"}, pin: "requirements.toml",
		}},
	}, {
		Name: "gemini", Title: "Gemini CLI", program: "gemini", comments: true,
		dirVariable: "GEMINI_CLI_HOME", dirBelow: ".gemini", userDir: ".gemini", userFile: "settings.json", projectFile: ".gemini/settings.json",
		managedDirs: [3]string{"/etc/gemini-cli", "/Library/Application Support/GeminiCli", `C:\ProgramData\gemini-cli`},
		managedFile: "settings.json",
		events:      strings.Fields("SessionStart BeforeAgent BeforeTool AfterTool AfterModel AfterAgent"),
		gate:        "BeforeTool", probe: snakeProbe("BeforeTool", "run_shell_command"),
		handler: func(c Command, event string) handler {
			h := handler{Name: "remit", Type: "command", Command: c.native(""), Timeout: timeoutSeconds * 1000}
			if event == "BeforeTool" && runtime.GOOS != "windows" {
				// Gemini CLI has no fail-closed option, and runs the call after a crash.
				h.Command += integrity.FailClosed
			}
			return h
		},
		switches: []offSwitch{{
			user: []string{"settings.json"}, project: []string{".gemini/settings.json"},
			key: []string{"hooksConfig", "enabled"}, pin: "settings.json",
		}},
	}, {
		Name: "copilot", Title: "Copilot CLI", program: "copilot",
		dirVariable: "COPILOT_HOME", userDir: ".copilot", userFile: "hooks/remit-guard.json", projectFile: ".github/hooks/remit-guard.json",
		managedDirs: [3]string{"/etc/github-copilot", "/etc/github-copilot", `C:\ProgramData\GitHub\Copilot`},
		managedFile: "policy.d/remit-guard.json",
		events:      strings.Fields("sessionStart userPromptSubmitted preToolUse postToolUse postToolUseFailure agentStop"),
		gate:        "preToolUse", flat: true,
		probe: func(session, dir, command string) map[string]any {
			return map[string]any{"sessionId": session, "cwd": dir, "toolName": "bash", "toolArgs": map[string]any{"command": command}}
		},
		handler: func(c Command, event string) handler {
			return handler{Type: "command", Bash: c.posix(event), PowerShell: c.powerShell(event), TimeoutSec: timeoutSeconds}
		},
		switches: []offSwitch{{
			user: []string{"settings.json", "config.json"}, project: []string{".github/copilot/settings.json", ".github/copilot/settings.local.json"},
			key: []string{"disableAllHooks"}, off: true,
		}},
	}, {
		Name: "opencode", Title: "OpenCode", program: "opencode",
		dirVariable: "XDG_CONFIG_HOME", dirBelow: "opencode", userDir: ".config/opencode",
		userFile: "plugins/remit.ts", projectFile: ".opencode/plugins/remit.ts",
		managedDirs: [3]string{"/etc/opencode", "/Library/Application Support/opencode", `C:\ProgramData\opencode`},
		managedFile: "remit.ts", gate: "tool.execute.before",
		probe: func(session, dir, command string) map[string]any {
			return map[string]any{
				"cwd": dir, "input": map[string]any{"tool": "bash", "sessionID": session},
				"output": map[string]any{"args": map[string]any{"command": command}},
			}
		},
	}}
}

// Named gives the host of a name.
func Named(name string) (*Host, error) {
	for _, h := range Hosts() {
		if name == h.Name || name == h.program {
			return h, nil
		}
	}
	return nil, fmt.Errorf("there is no host %q: use one of %s", name, strings.Join(hook.Hosts[:], ", "))
}

// Place is one level of settings. The zero Project and Managed mean the user's.
type Place struct {
	Getenv  func(string) string
	Project string // a folder, absolute
	Managed bool
	// Root stands in for the top of the disk where the admin's files are concerned.
	Root string
}

func (h *Host) userFolder(getenv func(string) string) string {
	if dir := getenv(h.dirVariable); dir != "" {
		return filepath.Join(dir, h.dirBelow)
	}
	return filepath.Join(config.UserHome(getenv), h.userDir)
}

func (h *Host) managedFolder(root string) string {
	dir := h.managedDirs[map[string]int{"darwin": 1, "windows": 2}[runtime.GOOS]]
	if root == "" {
		return dir
	}
	return filepath.Join(root, dir[len(filepath.VolumeName(dir)):])
}

// File gives the file that holds the hook at a place.
func (h *Host) File(p Place) string {
	switch {
	case p.Managed:
		return filepath.Join(h.managedFolder(p.Root), h.managedFile)
	case p.Project != "":
		return filepath.Join(p.Project, h.projectFile)
	}
	return filepath.Join(h.userFolder(p.Getenv), h.userFile)
}

// Found reports whether the client is on PATH, or has settings of the user's.
func (h *Host) Found(getenv func(string) string) bool {
	_, missing := exec.LookPath(h.program)
	_, unused := os.Stat(h.userFolder(getenv))
	return missing == nil || unused == nil
}

// line gives the command that this machine would run for an entry.
func (h handler) line() string {
	if runtime.GOOS == "windows" {
		return cmp.Or(h.Command, h.PowerShell)
	}
	return cmp.Or(h.Command, h.Bash)
}
