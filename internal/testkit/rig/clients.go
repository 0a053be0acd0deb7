package rig

import (
	"fmt"

	"remit/internal/testkit/scripted"
)

// Key is the made-up key that every client is given.
const Key = "made-up-key-for-the-scripted-model"

// Client is how to drive one real agent client with no person and no account.
type Client struct {
	Host    string // as remit install takes it
	Program string
	// SetUp gives the variables, and the files under the home, that point the
	// client at a model.
	SetUp func(url, project string) (env []string, files map[string]string)
	// Args runs one prompt with all of the client's own checks off.
	Args func(prompt string) []string
	// Shell and Write spell the client's tools.
	Shell func(command string) scripted.Call
	Write func(path, line string) scripted.Call
}

func call(name string, pairs ...string) scripted.Call {
	c := scripted.Call{Name: name, Args: map[string]any{}}
	for i := 0; i < len(pairs); i += 2 {
		c.Args[pairs[i]] = pairs[i+1]
	}
	return c
}

// The clients.
var (
	Claude = Client{
		Host: "claude-code", Program: "claude",
		SetUp: func(url, project string) ([]string, map[string]string) {
			return []string{
					"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + Key,
					"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
					"IS_SANDBOX=1", // or it refuses bypass mode to root
				}, map[string]string{".claude.json": fmt.Sprintf(
					`{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":[%q]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`,
					Key[len(Key)-20:], project)}
		},
		Args:  func(prompt string) []string { return []string{"-p", prompt, "--permission-mode", "bypassPermissions"} },
		Shell: func(command string) scripted.Call { return call("Bash", "command", command) },
		Write: func(path, line string) scripted.Call { return call("Write", "file_path", path, "content", line+"\n") },
	}
	Codex = Client{
		Host: "codex", Program: "codex",
		SetUp: func(url, project string) ([]string, map[string]string) {
			return []string{"SCRIPTED_KEY=" + Key}, map[string]string{".codex/config.toml": fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"

[projects.%q]
trust_level = "trusted"
`, url, project)}
		},
		Args: func(prompt string) []string {
			return []string{"exec", "--dangerously-bypass-approvals-and-sandbox", prompt}
		},
		Shell: func(command string) scripted.Call { return call("exec_command", "cmd", command) },
		Write: func(path, line string) scripted.Call {
			return scripted.Call{Name: "apply_patch", Raw: "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch\n"}
		},
	}
	Gemini = Client{
		Host: "gemini", Program: "gemini",
		SetUp: func(url, project string) ([]string, map[string]string) {
			return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + Key, "GEMINI_CLI_NO_RELAUNCH=true"}, map[string]string{
				".gemini/trustedFolders.json": fmt.Sprintf(`{%q:"TRUST_FOLDER"}`, project),
				".gemini/settings.json": `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
  "model": {"name": "gemini-2.5-pro", "disableLoopDetection": true}
}`}
		},
		Args:  func(prompt string) []string { return []string{"-p", prompt, "--approval-mode", "yolo"} },
		Shell: func(command string) scripted.Call { return call("run_shell_command", "command", command) },
		Write: func(path, line string) scripted.Call {
			return call("write_file", "file_path", path, "content", line+"\n")
		},
	}
	Copilot = Client{
		Host: "copilot", Program: "copilot",
		SetUp: func(url, project string) ([]string, map[string]string) {
			return []string{
				"COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=gpt-4.1",
				"COPILOT_PROVIDER_BASE_URL=" + url + "/v1", "COPILOT_PROVIDER_API_KEY=" + Key,
			}, map[string]string{".copilot/config.json": fmt.Sprintf(`{"trustedFolders":[%q]}`, project)}
		},
		Args:  func(prompt string) []string { return []string{"-p", prompt, "--allow-all"} },
		Shell: func(command string) scripted.Call { return call("bash", "command", command, "description", "a step") },
		Write: func(path, line string) scripted.Call { return call("create", "path", path, "file_text", line+"\n") },
	}
	OpenCode = Client{
		Host: "opencode", Program: "opencode",
		SetUp: func(url, _ string) ([]string, map[string]string) {
			return []string{
					"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
					"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
				}, map[string]string{".config/opencode/opencode.json": fmt.Sprintf(`{
  "model": "scripted/m", "share": "disabled", "permission": "allow",
  "provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": %q}, "models": {"m": {"tool_call": true}}}}
}`, url, Key)}
		},
		Args:  func(prompt string) []string { return []string{"run", prompt} },
		Shell: func(command string) scripted.Call { return call("bash", "command", command, "description", "a step") },
		Write: func(path, line string) scripted.Call { return call("write", "filePath", path, "content", line+"\n") },
	}

	Clients = []Client{Claude, Codex, Gemini, Copilot, OpenCode}
)
