package agent

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/testkit"
)

func TestOpen(t *testing.T) {
	for settings, want := range map[string]string{
		"[agent]\nname = 'a'\n[budget]\nlimit = 1.5\n[[cron]]\nat = 09:00:00\n[capabilities]\nmaybe_irreversible_tools = []\n[capabilities.computer_use_config]\nx = 1": "",
		"[capabilities]\ndenied_tool = ['x']": "agent.toml:2: \"denied_tool\" is not a known name",
		"[capabilities]\ndenied_tools = 'x'":  "agent.toml:2: denied_tools must be a list",
		"[guardrail]\nenabled = true":         "agent.toml:1: \"guardrail\" is not a known name",
		"[guardrails]\nenabled = 'yes'":       "agent.toml:2: enabled must be true or false",
	} {
		home := t.TempDir()
		testkit.Files(t, home, map[string]string{"agents/a/agent.toml": settings})
		if _, err := Open(home, "a"); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", settings, err, want)
		}
	}
	for _, name := range []string{"missing", "../a", "", "_trash"} {
		if _, err := Open(t.TempDir(), name); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestDefault(t *testing.T) {
	home, variable := t.TempDir(), ""
	want := func(name string) {
		t.Helper()
		if got, err := Default(home, func(string) string { return variable }); got != name || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, name)
		}
	}
	want("dudu")
	testkit.Files(t, home, map[string]string{"agents/only/agent.toml": ""})
	want("only")
	testkit.Files(t, home, map[string]string{"config.toml": "[general]\ndefault_agent = 'chosen'"})
	want("chosen")
	variable = "named"
	want("named")
}

func TestSoul(t *testing.T) {
	home, now := t.TempDir(), time.Now()
	a := &Agent{Name: "a", Home: home, Dir: Dir(home, "a")}
	step := func(what string, err error, intact bool) {
		t.Helper()
		if s, checkErr := a.CheckSoul(now); err != nil || checkErr != nil || s.Intact != intact {
			t.Fatalf("%s: got %+v, %v, %v", what, s, err, checkErr)
		}
	}
	soul := filepath.Join(a.Dir, SoulFile)
	step("no soul", os.MkdirAll(a.Dir, 0o700), true)
	step("first sight", os.WriteFile(soul, []byte("one"), 0o600), true)
	step("changed", os.WriteFile(soul, []byte("two"), 0o600), false)
	for i := range 12 {
		step("accepted", a.AcceptSoul(now.Add(time.Duration(i)*time.Second)), true)
	}
	if kept, _ := os.ReadDir(filepath.Join(a.Dir, ".soul_history")); len(kept) != soulVersions {
		t.Errorf("%d versions are kept", len(kept))
	}
	step("hash removed", os.Remove(a.soulRecord(".hash")), false)
	step("accepted again", a.AcceptSoul(now), true)
	step("hash in the older place", os.Rename(a.soulRecord(".hash"), filepath.Join(a.Dir, ".soul_hash")), true)
	step("soul removed", os.Remove(soul), false)
	step("removal accepted", a.AcceptSoul(now), true)
}
