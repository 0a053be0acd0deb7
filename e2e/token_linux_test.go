package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"remit/internal/testkit"
	"remit/internal/testkit/rig"
	"remit/internal/testkit/standin"
)

// withGitHub sets a world up for an App on a GitHub that serves two repositories.
// The owner's own helper, which must never be asked, leaves a mark if it is.
func withGitHub(t *testing.T, w *rig.World) *standin.GitHub {
	g := standin.NewGitHub(t)
	g.Git, g.Root = testkit.Need(t, "git"), t.TempDir()
	for _, name := range g.Installed.Repositories {
		w.Git("clone", "-q", "--bare", ".", g.Root+"/acme/"+name+".git")
	}
	check(t, os.WriteFile(w.Home+"/app", []byte(standin.AppKey()), 0o600))
	testkit.Files(t, w.Home, map[string]string{".remit/remit.json": fmt.Sprintf(`{"auth": {"github":
		{"app_id": "4711", "installation_id": "90210", "private_key_path": "~/app", "repositories": ["acme/shop"], "api_url": %q}}}`, g.URL)})
	w.Git("config", "credential.helper", "!touch owner-was-asked #")
	return g
}

func TestGitAuthenticatesThroughTheHelper(t *testing.T) {
	w := rig.Bare(t, programs(t))
	g := withGitHub(t, w)
	w.Git("config", "--global", "credential.helper", "!'"+w.Bin+"/remit' token github")
	w.Git("clone", "-q", g.URL+"/acme/shop.git", "../copy")
	wantFiles(t, w, map[string]bool{"copy/README.md": true})
	for token := range g.Live() {
		succeeds(t, w.Exec(token, w.Bin+"/remit", "token", "github", "--revoke"))
	}
	check(t, os.Chmod(w.Home+"/app", 0o644))
	if out := w.Exec("", "git", "ls-remote", g.URL+"/acme/shop.git"); out.Code == 0 || !strings.Contains(out.Stderr, "chmod 600") || len(g.Live()) > 0 {
		t.Errorf("%d tokens are live, after:\n%s", len(g.Live()), out)
	}
	wantFiles(t, w, map[string]bool{"project/owner-was-asked": false})
}

func TestRunGivesTheAgentItsOwnIdentity(t *testing.T) {
	w := sandboxWorld(t)
	g := withGitHub(t, w)
	g.Life = time.Minute // so that each use renews it
	w.Env = append(w.Env, "GITHUB_TOKEN=the-owners-own")
	out := succeeds(t, script(w, fmt.Sprintf(`git push -q git@127.0.0.1:acme/shop.git HEAD:work
		if git ls-remote %s/acme/payroll.git || cat ../app; then exit 1; fi
		echo $GITHUB_TOKEN; '%s/remit' token github`, g.URL, w.Bin)))
	if tokens := strings.Fields(out.Stdout); len(tokens) != 2 || !strings.HasPrefix(tokens[0], "ghs_") || tokens[0] == tokens[1] || len(g.Live()) > 0 {
		t.Errorf("%d tokens are live, after:\n%s", len(g.Live()), out)
	}
	w.Git("--git-dir", g.Root+"/acme/shop.git", "rev-parse", "work")

	g.Installed.Repositories = nil
	if out := script(w, "touch started"); out.Code != 1 || !strings.Contains(out.Stderr, "no github token") {
		t.Errorf("with no grant: %s", out)
	}
	wantFiles(t, w, map[string]bool{"project/owner-was-asked": false, "project/started": false})
}
