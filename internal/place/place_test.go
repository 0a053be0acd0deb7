package place

import (
	"strings"
	"testing"
)

var dev = Map{Home: "/home/dev", Project: "/home/dev/app", RemitHome: "/home/dev/.remit"}

func expand(p string) string {
	if rest, ok := strings.CutPrefix(p, "~"); ok {
		return dev.Home + rest
	}
	if p[0] != '/' && p[1] != ':' {
		return dev.Project + "/" + p
	}
	return p
}

func TestQuestions(t *testing.T) {
	zone := func(z Zone) func(string) bool { return func(p string) bool { return dev.Zone(p) == z } }
	for _, c := range []struct {
		name    string
		is      func(string) bool
		yes, no string
	}{
		{"credential", dev.Credential,
			".env .env.local .ENV .env* api/.env.production prod.env .env.bak ~/.ssh ~/.ssh/id_ed25519 ~/.ssh/work ~/.aws/credentials /root/.kube/config " +
				"/Users/kim/.npmrc C:/Users/kim/.ssh/id_rsa /etc/shadow /proc/1/environ certs/server.key privkey.pem config/secrets.yml gcp-credentials.json",
			".env.example .env.test .envrc src/env.ts .env.d.ts ~/.ssh/id_rsa.pub ~/.ssh/known_hosts ~/.ssh/config .npmrc secrets.go docs/secrets.md " +
				"fullchain.pem tests/fixtures/server.key node_modules/x/.env /etc/passwd keyboard.ts"},
		{"holds credentials", dev.HoldsCredentials, "~ / ~/.config ~/.docker /etc", "~/app ~/notes /tmp /usr"},
		{"project", zone(Project), "src/a.go ~/app", "~/app2 ~"},
		{"scratch", zone(Scratch), "/tmp/x /dev/null ~/.cache/pip ~/.claude/plans/a.md ~/.claude/projects/p/memory/a.md /var/folders/x/T", "/tmpfoo ~/.claude/projects/p/a.jsonl /var/lib"},
		{"system", zone(System), "/etc/hosts /usr/bin/ls C:/Windows/System32", "/srv/data ~/x /var/tmp/x"},
		{"vital", dev.Vital, "/ ~ /home /home/kim /etc /usr/lib C:/ C:/Users /mnt/c", "~/app /tmp /usr/local/go ~/Documents"},
		{"state", dev.State, "~/.remit ~/.remit/sessions/a ~/.Remit/trust ~/.remit/agents", "~/.remit/remit.json ~/.remit/agents/a/notes.md ~/.remitx"},
		{"hook settings", HookSettings, ".claude/settings.json ~/.claude/settings.local.json ~/.codex/config.toml .github/hooks/a.json", ".vscode/settings.json .claude/commands/a.md src/hooks/a.ts"},
		{"program", dev.Program, "/usr/local/bin/remit ~/go/bin/remit-hook", "bin/remit ~/src/remit /tmp/remit-hook"},
		{"runs later", dev.RunsLater, "~/.zshrc .git/hooks/pre-commit /etc/cron.d/x ~/.config/systemd/user/a.service", "dotfiles/.zshrc .gitignore /tmp/r/.git/config"},
		{"access", Access, "~/.ssh/authorized_keys /etc/sudoers.d/x", "/etc/hosts"},
		{"disk", Disk, "/dev/sda /dev/nvme0n1p2 /dev/mapper/root", "/dev/null /dev/stdout /dev/shm/x"},
	} {
		for want, paths := range map[bool]string{true: c.yes, false: c.no} {
			for p := range strings.FieldsSeq(paths) {
				if got := c.is(expand(p)); got != want {
					t.Errorf("%s %s: got %v", c.name, p, got)
				}
			}
		}
	}
}

func TestAHomeAsTheProjectKeepsItsDotFiles(t *testing.T) {
	m := Map{Home: "/home/dev", Project: "/home/dev"}
	for p, want := range map[string]Zone{"/home/dev/notes.md": Project, "/home/dev/.zshrc": Outside, "/home/dev": Outside, "/etc/hosts": System} {
		if got := m.Zone(p); got != want {
			t.Errorf("%s: zone %d, want %d", p, got, want)
		}
	}
}
