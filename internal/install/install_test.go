package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/hook"
	"remit/internal/strictjson"
	"remit/internal/testkit"
)

var command = Command{Program: []string{"/opt/kim's tools/remit-hook"}}

func userPlace(t *testing.T) Place {
	home := t.TempDir()
	return Place{Getenv: func(name string) string { return map[string]string{"HOME": home}[name] }}
}

func named(name string) *Host {
	h, _ := Named(name)
	return h
}

// apply gives the actions that were taken.
func apply(t *testing.T) func([]Change, error) string {
	return func(changes []Change, err error) (actions string) {
		t.Helper()
		for _, c := range changes {
			if actions += c.Action; err == nil {
				err = c.Apply()
			}
		}
		if err != nil {
			t.Fatal(err)
		}
		return actions
	}
}

func put(t *testing.T, path, text string) {
	testkit.Files(t, filepath.Dir(path), map[string]string{filepath.Base(path): text})
}

func read(path string) string {
	text, _ := os.ReadFile(path)
	return string(text)
}

func TestEveryHostAtEveryLevel(t *testing.T) {
	for i, h := range Hosts() {
		if h.Name != hook.Hosts[i] {
			t.Errorf("%s has no adapter", h.Name)
		}
		user := userPlace(t)
		for _, p := range []Place{user, {Getenv: user.Getenv, Project: t.TempDir()}, {Getenv: user.Getenv, Managed: true, Root: t.TempDir()}} {
			if got := apply(t)(h.Install(p, command)); strings.ReplaceAll(got, "created", "") != "" {
				t.Errorf("%s: the first time: %s", h.File(p), got)
			}
			if got := apply(t)(h.Install(p, command)); strings.ReplaceAll(got, "unchanged", "") != "" {
				t.Errorf("%s: the second time: %s", h.File(p), got)
			}
			apply(t)(h.Install(p, Command{Program: []string{"/moved/remit", "hook"}}))
			if text := read(h.File(p)); strings.Contains(text, "kim") || !strings.Contains(text, "/moved/remit") {
				t.Errorf("%s: after a move:\n%s", h.File(p), text)
			}
			apply(t)(h.Uninstall(p))
			if text := read(h.File(p)); strings.Contains(text, "remit") || text != "" && !p.Managed {
				t.Errorf("%s: left behind:\n%s", h.File(p), text)
			}
		}
	}
}

func TestUninstallRestoresTheUsersFile(t *testing.T) {
	for name, text := range map[string]string{
		"comments": "// mine\n{\n  \"model\": \"x\", // the cheap one\n  /* soon */\n  \"env\": {} // empty\n}\n// end",
		"one line": `{"a":1,"hooks":{"Stop":[{"hooks":[{"type":"command","command":"x"}]}] }}`,
		"tabs":     "{\n\t\"model\": \"x\"\n}\n",
		"CRLF":     "{\r\n    \"model\": \"x\" // why\r\n}\r\n",
		"other hooks": `{
  "hooks": {
    "PreToolUse": [
      // keep
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo remit-hook claude-code >> log"}]}
    ],
    "Notification": []
  },
  "z": 12345678901234567890
}`,
	} {
		h, p := named("claude-code"), userPlace(t)
		put(t, h.File(p), text)
		apply(t)(h.Install(p, command))
		with := read(h.File(p))
		if _, _, err := strictjson.ParseCommented([]byte(with)); err != nil || strings.Count(with, "kim") != len(h.events) {
			t.Errorf("%s: %v\n%s", name, err, with)
		}
		if name == "CRLF" && strings.Count(with, "\n") != strings.Count(with, "\r\n") || name == "tabs" && strings.Contains(with, "\n ") {
			t.Errorf("%s: the layout is mixed:\n%q", name, with)
		}
		if apply(t)(h.Uninstall(p)); read(h.File(p)) != text {
			t.Errorf("%s: got\n%s\nwant\n%s", name, read(h.File(p)), text)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{"", " \n", "// nothing yet", "\uFEFF{}", "\xff\xfe{\x00}\x00", `{"a":1,}`, `{"a":1}`, `{"hooks":null}`, `{"hooks":{"Stop":[{"hooks":[]},],},}`} {
		h, p := named("claude-code"), userPlace(t)
		put(t, h.File(p), text)
		apply(t)(h.Install(p, command))
		if s, err := readSettings(h.File(p)); err != nil || len(h.entries(s, "Stop")) != 1 {
			t.Errorf("%q gave (%v)\n%s", text, err, read(h.File(p)))
		}
	}
}

func TestUnusableFileIsLeftAlone(t *testing.T) {
	for text, cause := range map[string]string{
		"{\n\"a\": }":                          "line 2",
		"[]":                                   "JSON object",
		"{\"hooks\": {},\n\"hooks\": {}}":      "line 2",
		"{\n\n\"hooks\": []}":                  "line 3",
		"{\"hooks\": {\"PreToolUse\": \"x\"}}": "PreToolUse",
		"{\"a\": \"caf\xe9\"}":                 "UTF-8",
	} {
		h, p := named("claude-code"), userPlace(t)
		put(t, h.File(p), text)
		if changes, err := h.Install(p, command); err == nil || changes != nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), h.File(p)) {
			t.Errorf("%q: got %v, want an error with the path and %q", text, err, cause)
		}
	}
	h, p := named("opencode"), userPlace(t)
	put(t, h.File(p), "export const Mine = async () => ({});\n")
	if _, err := h.Install(p, command); err == nil {
		t.Error("someone else's plug-in would be replaced")
	}
}

func TestNarrowedAndDoubledEntriesAreMended(t *testing.T) {
	h, p := named("claude-code"), userPlace(t)
	put(t, h.File(p), `{"hooks": {
		"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "lint"}, {"command": "remit-hook claude-code"}]}],
		"Stop": [{"hooks": [{"command": "remit hook claude-code"}]}, {"hooks": [{"command": "/a/remit-hook claude-code"}]}]}}`)
	apply(t)(h.Install(p, command))
	s, _ := readSettings(h.File(p))
	if gates := h.entries(s, h.gate); len(gates) != 1 || gates[0].narrowed || len(h.entries(s, "Stop")) != 1 || !strings.Contains(string(s.before), "lint") {
		t.Errorf("got\n%s", s.before)
	}
}

func TestLinkedSettingsStayLinked(t *testing.T) {
	h, p, kept := named("gemini"), userPlace(t), filepath.Join(t.TempDir(), "settings.json")
	put(t, kept, "{}")
	put(t, h.File(p)+".other", "")
	if err := os.Symlink(kept, h.File(p)); err != nil {
		t.Skip("skipped: this test needs symbolic links")
	}
	if apply(t)(h.Install(p, command)); !strings.Contains(read(kept), "remit-hook") {
		t.Error("the link was replaced")
	}
	if apply(t)(h.Uninstall(p)); read(h.File(p)) != "{}\n" || read(kept) != "{}\n" {
		t.Errorf("left: %q", read(kept))
	}
}

func TestEditingTOML(t *testing.T) {
	for before, want := range map[string]string{
		"":                               "[features]\nhooks = true\n",
		"a = 1 # mine":                   "a = 1 # mine\n\n[features]\nhooks = true\n",
		"features.hooks = true\n":        "features.hooks = true\n",
		"[features]\r\nb = 2\r\n":        "[features]\r\nhooks = true\r\nb = 2\r\n",
		"features = { hooks = false }\n": "",
		"[features] # x\n\nhooks = false\n[other]\nhooks = false\n": "[features] # x\nhooks = true\n\n[other]\nhooks = false\n",
	} {
		path := filepath.Join(t.TempDir(), "requirements.toml")
		put(t, path, before)
		file, err := readTOML(path)
		if err != nil {
			t.Fatal(err)
		}
		if err = file.set([]string{"features"}, "hooks", true); (err != nil) != (want == "") || err == nil && string(file.text) != want {
			t.Errorf("%q gave %q (%v), want %q", before, file.text, err, want)
		}
	}
}

func TestReviewCoversOnlyRemitsHooks(t *testing.T) {
	h, p := named("codex"), userPlace(t)
	put(t, h.File(p), `{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "stranger"}]}]}}`)
	apply(t)(h.Install(p, command))
	review, err := h.Review(p)
	if err != nil || review == nil {
		t.Fatalf("got %v, %v; want a review", review, err)
	}
	if text := string(review.text); strings.Contains(text, "pre_tool_use:0:0") || !strings.Contains(text, "pre_tool_use:1:0") {
		t.Errorf("got\n%s", text)
	}
	apply(t)([]Change{*review}, nil)
	if again, err := h.Review(p); again != nil || err != nil {
		t.Errorf("the review did not hold: %v", err)
	}
	apply(t)(h.Install(p, Command{Program: []string{"/moved/remit-hook"}}))
	if again, _ := h.Review(p); again == nil {
		t.Error("a changed hook counts as reviewed")
	}
}

func TestClaudeCodePlugInMatchesInstall(t *testing.T) {
	changes, err := named("claude-code").Install(userPlace(t), Command{Program: []string{"remit-hook"}})
	if err != nil || string(changes[0].text) != read("../../plugins/claude-code/hooks/hooks.json") {
		t.Errorf("the plug-in's hooks.json should hold (%v):\n%s", err, changes[0].text)
	}
}

// Each row was seen with the real client.
func TestFileThatTheClientCannotRead(t *testing.T) {
	for _, c := range []struct{ host, text, want string }{
		{"claude-code", "{\n\"a\": \"// x\"\n}", ""},
		{"claude-code", "{\r\n\"a\": 1 // x\r\n}", ":2 has a comment"},
		{"claude-code", "{\n\n\"a\": [1,]\n}", ":3 has a comment or a trailing comma"},
		{"codex", "/* x */ {}", ":1 has a comment"},
		{"copilot", "{} // x", "has a comment"},
		{"gemini", "// x\n{\"a\": [1 /* y */], // z\n\"b\": {/**/}}", ""},
		{"gemini", "/* x\n*/{\"a\": [1, /* y */]}", ":2 has a trailing comma"},
	} {
		h, p := named(c.host), userPlace(t)
		p.Root = t.TempDir()
		put(t, h.File(p), c.text)
		apply(t)(h.Install(p, command))
		if got := h.Obstacles(p); (len(got) == 0) != (c.want == "") || len(got) > 0 && !strings.Contains(got[0].Detail, c.want) {
			t.Errorf("%s %q: got %v, want %q", c.host, c.text, got, c.want)
		}
	}
}

func TestInstallMendsAByteOrderMark(t *testing.T) {
	h, p := named("codex"), userPlace(t)
	p.Root = t.TempDir()
	apply(t)(h.Install(p, command))
	put(t, h.File(p), "\uFEFF"+read(h.File(p)))
	if len(h.Obstacles(p)) != 1 || apply(t)(h.Install(p, command)) != "updated" || len(h.Obstacles(p)) != 0 {
		t.Errorf("got %v for\n%q", h.Obstacles(p), read(h.File(p)))
	}
}

func TestLinkToAFileThatIsNotThereYet(t *testing.T) {
	h, p := named("claude-code"), userPlace(t)
	put(t, filepath.Join(filepath.Dir(h.File(p)), "other"), "")
	if err := os.Symlink("../mine.json", h.File(p)); err != nil {
		t.Skip("skipped: no symbolic links here:", err)
	}
	if apply(t)(h.Install(p, command)); !strings.Contains(read(filepath.Join(p.Getenv("HOME"), "mine.json")), "kim") {
		t.Error("the link was replaced")
	}
}

func TestUninstallDropsItsReviews(t *testing.T) {
	h, p := named("codex"), userPlace(t)
	file, text := filepath.Join(p.Getenv("HOME"), ".codex", "config.toml"), "# mine\r\n[hooks.state.other]\r\ntrusted_hash = \"x\"\r\n"
	put(t, file, text)
	apply(t)(h.Install(p, command))
	review, err := h.Review(p)
	apply(t)([]Change{*review}, err)
	if apply(t)(h.Uninstall(p)); read(file) != text {
		t.Errorf("got %q", read(file))
	}
}
