package policy

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"remit/internal/config"
	"remit/internal/journal"
	"remit/internal/testkit"
)

const shopContract = "agents/shop/CONTRACT.toml"

func forbidding(phrase string) string { return fmt.Sprintf("[boundaries]\nmust_not = [%q]\n", phrase) }

func shop(phrase string) map[string]string {
	return map[string]string{shopContract: forbidding(phrase), "agents/shop/agent.toml": "", "remit.json": `{"policy":{"tools":{"deny":["` + phrase + `"]}}}`}
}

func source(home string, store journal.Store, shared bool) Source {
	return Source{home, store, shared, func(string) string { return "" }, slog.New(slog.DiscardHandler)}
}

func load(t *testing.T, store journal.Store, shared bool, files map[string]string) *Set {
	t.Helper()
	home := t.TempDir()
	testkit.Files(t, home, files)
	s, err := Load(source(home, store, shared))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// wantInForce reloads, and checks the contract's rule and the ticket's.
func wantInForce(t *testing.T, s *Set, want string) {
	t.Helper()
	s.Reload()
	got := "none"
	if a, err := s.Agent("shop"); err == nil {
		got = strings.Join(a.Contract.MustNot, ",")
	}
	cfg, _ := s.Config(config.Where{})
	if got += " " + strings.Join(cfg.Policy.Tools.Deny, ","); got != want {
		t.Errorf("in force: %q, want %q", got, want)
	}
}

func events(store journal.Store, kind string) (n int) {
	_ = store.Alerts(0, func(line []byte, _ int64) error { n += strings.Count(string(line), `"`+kind+`"`); return nil })
	return n
}

func TestABrokenEditKeepsTheLastGood(t *testing.T) {
	for name, edit := range map[string]map[string]string{
		"bad upstream": {"agents/shop/agent.toml": "[gateway]\nupstream = \"api.example.com\"\n", "remit.json": "{"},
		"bad syntax":   {shopContract: "[boundaries\n", "remit.json": "{"}, "emptied": {shopContract: "", "remit.json": "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := load(t, &journal.Memory{}, false, shop("a"))
			testkit.Files(t, s.Home, edit)
			wantInForce(t, s, "a a")
			wantInForce(t, s, "a a")
			if n := events(s.Store, "policy_reload_failed"); n != 2 || s.Fault("shop") == nil {
				t.Errorf("%d events, want one for each file", n)
			}
			testkit.Files(t, s.Home, shop("b"))
			wantInForce(t, s, "b b")
		})
	}
}

func TestBrokenFromTheStart(t *testing.T) {
	s := load(t, &journal.Memory{}, false, map[string]string{shopContract: "[boundaries\n", "agents/shop/agent.toml": ""})
	wantInForce(t, s, "none ")
	testkit.Files(t, s.Home, map[string]string{"remit.json": "{"})
	if _, err := Load(s.Source); err == nil || !strings.Contains(err.Error(), "remit.json") {
		t.Errorf("got %v", err)
	}
}

func TestReplicasShareEdits(t *testing.T) {
	store := &journal.Memory{}
	one, two := load(t, store, true, shop("a")), load(t, store, true, nil)
	wantInForce(t, two, "a a")

	testkit.Files(t, two.Home, shop("b"))
	wantInForce(t, two, "b b")
	wantInForce(t, one, "b b")

	testkit.Files(t, two.Home, map[string]string{shopContract: "[broken"})
	wantInForce(t, two, "b b")
	wantInForce(t, load(t, store, true, nil), "b b")

	if err := one.Save(shopContract, []byte(forbidding("b")), []byte(forbidding("c"))); err != nil {
		t.Fatal(err)
	}
	if err := two.Save(shopContract, []byte(forbidding("b")), []byte(forbidding("d"))); !errors.Is(err, journal.ErrChanged) {
		t.Errorf("a save over a newer edit gave %v", err)
	}
	wantInForce(t, two, "c b")

	stale := load(t, store, true, shop("old"))
	wantInForce(t, stale, "c b")
	if kept := stale.read(shopContract + ".replaced"); string(kept) != forbidding("old") {
		t.Errorf("the replaced file was kept as %q", kept)
	}

	// An edit made while a replica was stopped is an edit, and an empty store is not.
	testkit.Files(t, one.Home, shop("e"))
	one, _ = Load(one.Source)
	wantInForce(t, two, "e e")
	moved, _ := Load(source(two.Home, &journal.Memory{}, true))
	wantInForce(t, moved, "e e")

	if err := os.RemoveAll(one.path("agents/shop")); err != nil {
		t.Fatal(err)
	}
	wantInForce(t, one, "none e")
	wantInForce(t, stale, "none e")
}

func TestOnlyPolicyFilesAreWritten(t *testing.T) {
	store := &journal.Memory{}
	for _, key := range []string{"agents:..:agent.toml", "notes", "agents:shop:run.sh"} {
		if err := journal.Put(store, kind, key, document([]byte("x"))); err != nil {
			t.Fatal(err)
		}
	}
	s := load(t, store, true, nil)
	if names, _ := os.ReadDir(s.Home); len(names) > 0 || s.Save("notes", nil, []byte("x")) == nil {
		t.Errorf("the home holds %v", names)
	}
}
