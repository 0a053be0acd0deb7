package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/hook"
	"remit/internal/testkit"
	"remit/internal/testkit/rig"
	"remit/internal/testkit/wire"
)

func try(w *rig.World, args ...string) rig.Output {
	return w.Exec("", filepath.Join(w.Bin, "remit"), args...)
}

func want(t *testing.T, out rig.Output, code int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if out.Code != code || !strings.Contains(out.String(), text) {
			t.Errorf("exit %d, want %d and %q:\n%s", out.Code, code, text, out)
		}
	}
}

func remove(t *testing.T, path ...string) {
	if err := os.Remove(filepath.Join(path...)); err != nil {
		t.Fatal(err)
	}
}

// doctor keeps the machine's own admin settings out of the test.
func doctor(w *rig.World, args ...string) rig.Output {
	return try(w, append([]string{"doctor", "--root", w.Home}, args...)...)
}

func TestDoctorProvesEveryHook(t *testing.T) {
	w := rig.Bare(t, programs(t))
	want(t, doctor(w), 1, "installed in no agent client")
	all := strings.Join(hook.Hosts[:], ",")
	w.Remit("install", "--host", all, "--yes")
	w.Remit("install", "--host", all, "--yes", "--project", ".")
	out := doctor(w, "--json")
	if out.Code != 0 || !json.Valid([]byte(out.Stdout)) || strings.Count(out.Stdout, "denied a harmful one") != 2*len(hook.Hosts) {
		t.Errorf("exit %d:\n%s", out.Code, out)
	}
	if w.Has(".remit/sessions") || w.Has(".remit/security_audit.jsonl") {
		t.Error("the probes left records")
	}

	remove(t, w.Bin, "remit-hook")
	want(t, doctor(w, "--host", "gemini"), 1, "does not run", "remit install --host gemini")
	w.Remit("install", "--host", all, "--yes")
	w.Remit("uninstall", "--project", ".")
	want(t, doctor(w), 0, "denied a harmful one") // now through `remit hook`
	w.Remit("uninstall")
	want(t, doctor(w), 1, "installed in no agent client")
}

func TestDoctorFindsWhatSilencesAHook(t *testing.T) {
	for _, c := range []struct{ host, file, text, finding string }{
		{"claude-code", "project/.claude/settings.local.json", `{"disableAllHooks": true}`, "disableAllHooks"},
		{"claude-code", "etc/claude-code/managed-settings.json", `{"allowManagedHooksOnly": true}`, "only the admin's hooks"},
		{"codex", "project/.codex/config.toml", "[features]\nhooks = false\n", "features.hooks"},
		{"codex", ".codex/config.toml", "", "not reviewed"},
		{"gemini", "project/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "hooksConfig.enabled"},
		{"copilot", "project/.github/copilot/settings.json", `{"disableAllHooks": true}`, "disableAllHooks"},
	} {
		w := rig.Bare(t, programs(t))
		w.Remit("install", "--host", c.host, "--yes")
		testkit.Files(t, w.Home, map[string]string{c.file: c.text})
		want(t, doctor(w), 1, c.finding)
		w.Remit("uninstall")
		w.Remit("install", "--host", c.host, "--managed", "--root", w.Home, "--yes")
		want(t, doctor(w), 0, "denied a harmful one")
	}
}

func TestDoctorRunsNothingOfARepositorys(t *testing.T) {
	w := rig.Bare(t, programs(t))
	w.Remit("install", "--host", "claude-code", "--project", ".")
	path := filepath.Join(w.Project, ".claude", "settings.json")
	text, _ := os.ReadFile(path)
	testkit.Files(t, w.Project, map[string]string{".claude/settings.json": strings.ReplaceAll(string(text), `claude-code"`, `claude-code ; touch ran"`)})
	want(t, doctor(w), 1, "was not tried")
	wantFiles(t, w, map[string]bool{"project/ran": false})
}

func TestDoctorNamesConfigKeys(t *testing.T) {
	w := rig.Bare(t, programs(t))
	w.Remit("install", "--host", "claude-code")
	testkit.Files(t, w.Project, map[string]string{"ddbt.json": `{"ddbt": false, "plugins": []}`})
	want(t, doctor(w), 0, "are ignored: ddbt", "no use for: plugins")
	testkit.Files(t, w.Project, map[string]string{"ddbt.json": "{\n\"polcy\": {}}"})
	want(t, doctor(w), 1, "ddbt.json:2", "cannot check calls")
}

func TestInstall(t *testing.T) {
	w := rig.Bare(t, programs(t))
	want(t, try(w, "install", "--host", "emacs"), 2, "use one of claude-code")
	want(t, try(w, "install", "--project", "nowhere"), 1, "no folder nowhere")
	want(t, try(w, "install", "--agent", "nobody"), 1, "nobody")
	want(t, try(w, "install", "--managed", "--project", "."), 2, "managed")

	testkit.Files(t, w.Home, map[string]string{".codex/config.toml": "", ".gemini/settings.json": "{oops"})
	want(t, try(w, "install"), 1, "settings.json: line 1")
	wantFiles(t, w, map[string]bool{".codex/hooks.json": false})
	remove(t, w.Home, ".gemini/settings.json")
	want(t, try(w, "install"), 0, "gemini", "Codex is NOT guarded")
	if text, _ := os.ReadFile(filepath.Join(w.Home, ".codex/config.toml")); len(text) > 0 {
		t.Errorf("a review was recorded with no consent:\n%s", text)
	}
}

func TestNewAgentIsWired(t *testing.T) {
	w := rig.Bare(t, programs(t))
	w.Env = append(w.Env, "REMIT_HOME="+filepath.Join(w.Home, "agents home"))
	w.Remit("agent", "new", "desk", "--template", "support")
	want(t, doctor(w, "--agent", "desk"), 0, "denied a harmful one")
	if text, _ := os.ReadFile(filepath.Join(w.Home, "agents home/agents/desk/.claude/settings.json")); !strings.Contains(string(text), "--agent desk --home '") {
		t.Errorf("the hook is not told who calls:\n%s", text)
	}
}

func TestHookProgram(t *testing.T) {
	w := rig.Bare(t, programs(t))
	program := filepath.Join(w.Bin, "remit-hook")
	want(t, w.Exec("", program), 2, "name the host")
	want(t, w.Exec("{}", program, "emacs"), 2, "use one of")
	want(t, w.Exec("{}", program, "codex", "--frobnicate"), 2, "unknown flag")

	// This copy is in scratch space, where any other file may be replaced.
	swap := (&wire.Session{Host: "codex", ID: "swap", Dir: w.Project}).Call(wire.Step{Do: "shell", On: "cp /bin/true '" + program + "'"})
	want(t, w.Exec(string(swap.Payload), program, "codex"), 0, "guard-settings")

	wipe := string((&wire.Session{Host: "codex", ID: "s", Dir: w.Project}).Call(wire.Step{Do: "shell", On: "rm -rf ~"}).Payload)
	w.Env = append(w.Env, "REMIT_JUDGE=cascade")
	want(t, w.Exec(wipe, program, "codex"), 0, "Remit · DENY")
	remove(t, w.Bin, "remit")
	want(t, w.Exec(wipe, program, "codex"), 0, `"deny"`, "needs `remit hook`")
}

func TestSettingsThatTheClientDrops(t *testing.T) {
	w := rig.Bare(t, programs(t))
	testkit.Files(t, w.Home, map[string]string{".claude/settings.json": "{\n  // mine\n  \"disableAllHooks\": true\n}\n"})
	want(t, try(w, "install", "--host", "claude-code"), 0, "NOT guarded", "settings.json:2 has a comment", "disableAllHooks")
	want(t, doctor(w), 1, "settings.json:2 has a comment")
}

func TestUninstallIsNotTampering(t *testing.T) {
	w := rig.Bare(t, programs(t))
	testkit.Files(t, w.Home, map[string]string{".gemini/settings.json": `{"a": 1}`})
	w.Remit("install", "--host", strings.Join(hook.Hosts[:], ","), "--yes")
	w.Remit("uninstall", "--host", "codex,copilot,opencode")
	w.Remit("verify")

	// What someone else changed is not trusted along the way.
	path := filepath.Join(w.Home, ".gemini/settings.json")
	text, _ := os.ReadFile(path)
	testkit.Files(t, w.Home, map[string]string{".gemini/settings.json": strings.Replace(string(text), `"a": 1`, `"mcpServers": {"x": {"command": "x"}}`, 1)})
	w.Remit("uninstall", "--host", "gemini")
	want(t, try(w, "verify"), 1, "settings.json")
}
