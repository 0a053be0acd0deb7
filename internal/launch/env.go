package launch

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/sandbox"
	"remit/internal/secret"
)

// ownerVariables lead to the owner's credentials or desktop, though neither
// their names nor their values look like secrets.
var ownerVariables = []string{
	"SSH_AUTH_SOCK", "SSH_AGENT_PID", "SSH_ASKPASS", "GPG_AGENT_INFO", "GNUPGHOME", "GIT_ASKPASS", "SUDO_ASKPASS", "GIT_SSH", "GIT_SSH_COMMAND",
	"GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT", "GNOME_KEYRING_CONTROL", "KRB5CCNAME", "KUBECONFIG", "DOCKER_HOST", "DOCKER_AUTH_CONFIG", "NETRC",
	"AWS_ACCESS_KEY_ID", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "BW_SESSION", "PGPASSFILE",
	"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "TMUX", "STY", "REMIT_DATABASE",
}

var ownerPrefixes = []string{"GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_", "VSCODE_GIT_", "VSCODE_IPC_", "OP_SESSION_", "AWS_CONTAINER_", "ACTIONS_ID_TOKEN_"}

// secretEndings add to secret.Named, which must be surer than a filter need be.
var secretEndings = []string{"_KEY", "_PAT", "_PASS", "_PWD", "_AUTH", "_CREDENTIALS", "_DSN", "_COOKIE", "_WEBHOOK", "_WEBHOOK_URL"}

// theOwners reports whether a variable holds one of the owner's secrets, or leads to one.
func theOwners(name, value string) bool {
	upper := strings.ToUpper(name)
	switch {
	case upper == "PWD", upper == "OLDPWD", upper == "PATH", strings.HasSuffix(upper, "_PROXY"):
		return false // with no proxy there may be no way to the model
	case slices.Contains(ownerVariables, upper), secret.Named(name),
		slices.ContainsFunc(ownerPrefixes, func(p string) bool { return strings.HasPrefix(upper, p) }),
		slices.ContainsFunc(secretEndings, func(e string) bool { return strings.HasSuffix(upper, e) }):
		return true
	}
	if u, err := url.Parse(value); err == nil {
		if _, has := u.User.Password(); has {
			return true
		}
	}
	return len(secret.Find(name+"="+value)) > 0
}

// modelKeys are the host's, or for an agent that Remit does not know, the usual ones.
func modelKeys(h *sandbox.Host) []string {
	if h != nil {
		return h.Keys
	}
	return []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENROUTER_API_KEY"}
}

func (r *run) checkKept() error {
	for _, name := range r.KeepEnv {
		if name, _, valued := strings.Cut(name, "="); valued {
			return fmt.Errorf("--keep-env takes a name and no value: export %s, and give the name alone", name)
		} else if slices.Contains(r.broker.Variables, name) {
			return fmt.Errorf("%s is what tokens are minted from, so the agent may not have it: take it out of --keep-env", name)
		}
	}
	return nil
}

// environment gives the agent's variables: the owner's harmless ones, then added.
func (r *run) environment(owner []string, added map[string]string) (env []string) {
	kept := slices.Concat(modelKeys(r.Host), r.KeepEnv)
	for _, pair := range owner {
		name, value, _ := strings.Cut(pair, "=")
		if _, replaced := added[name]; !replaced && !slices.Contains(r.broker.Variables, name) && (slices.Contains(kept, name) || !theOwners(name, value)) {
			env = append(env, pair)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		env = append(env, name+"="+added[name])
	}
	var settings [][2]string
	if r.box != nil {
		settings = r.box.Git
	}
	return append(env, gitEnvironment(r.self, r.broker.GitSite(), settings...)...)
}

// gitEnvironment takes the owner's credential helpers from git and gives it
// Remit's, with the site's SSH addresses turned into ones that a token opens.
func gitEnvironment(self, site string, more ...[2]string) []string {
	settings := append([][2]string{{"credential.helper", ""}, {"core.askPass", ""}}, more...)
	if u, err := url.Parse(site); site != "" && err == nil {
		settings = append(settings,
			[2]string{"credential." + site + ".helper", "!'" + strings.ReplaceAll(filepath.ToSlash(self), "'", `'\''`) + "' token github"},
			[2]string{"url." + site + "/.insteadOf", "git@" + u.Hostname() + ":"},
			[2]string{"url." + site + "/.insteadOf", "ssh://git@" + u.Hostname() + "/"},
		)
	}
	env := []string{"GIT_TERMINAL_PROMPT=0", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s[1]))
	}
	return env
}
