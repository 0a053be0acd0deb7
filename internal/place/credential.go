package place

import (
	"path"
	"slices"
	"strings"
)

// keyStores are folders, under a home, that exist to hold credentials.
var keyStores = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".oci", ".password-store", ".config/gcloud", ".config/op",
	".config/sops/age", ".config/doctl", ".config/rclone", ".config/github-copilot", ".local/share/keyrings",
	"library/keychains", ".electrum/wallets", ".ethereum/keystore", ".config/solana", ".secrets",
}

// storeClutter is what lies in a key store and is no secret.
var storeClutter = []string{
	"known_hosts", "known_hosts.old", "authorized_keys", "allowed_signers", "gpg.conf", "gpg-agent.conf", "pubring.kbx",
	"active_config", "config_default", "azureprofile.json",
}

// homeSecrets are single files under a home, among others that are harmless.
var homeSecrets = []string{
	".npmrc", ".yarnrc.yml", ".docker/config.json", ".config/gh/hosts.yml", ".config/glab-cli/config.yml", ".config/hub",
	".config/git/credentials", ".config/containers/auth.json", ".cargo/credentials", ".cargo/credentials.toml",
	".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties", ".terraform.d/credentials.tfrc.json",
	".terraformrc", ".pulumi/credentials.json", ".fly/config.yml", ".databrickscfg", ".composer/auth.json",
	".config/composer/auth.json", ".cache/huggingface/token", ".huggingface/token", ".kaggle/kaggle.json",
	".config/stripe/config.toml", ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json",
	".local/share/opencode/auth.json", ".bash_history", ".zsh_history", ".psql_history", ".mysql_history",
}

var systemSecrets = []string{
	"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/master.passwd", "/etc/ssl/private", "/etc/krb5.keytab",
	"/etc/kubernetes/admin.conf", "/etc/rancher/k3s/k3s.yaml", "/etc/wireguard", "/run/secrets", "/var/run/secrets",
	"/library/keychains", "/windows/system32/config/sam",
}

// secretNames hold credentials wherever they lie.
var secretNames = []string{
	".netrc", "_netrc", ".pgpass", ".my.cnf", ".mylogin.cnf", ".pypirc", ".git-credentials", ".htpasswd", ".vault-token",
	".vault_pass", ".s3cfg", ".boto", ".dockercfg", ".dev.vars", ".secrets", "kubeconfig", "wallet.dat",
	"logins.json", "key4.db", "cookies.sqlite", "login data", "application_default_credentials.json",
	"terraform.tfstate", "terraform.tfstate.backup",
}

var keyExts = []string{".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".p8", ".kdbx", ".keytab", ".kubeconfig"}

// dataExts are the endings under which a file called "secrets" holds some,
// whereas secrets.go and secrets.md only speak of them.
var dataExts = []string{"", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".csv", ".conf", ".cfg", ".properties", ".tfvars", ".xml"}

var secretStems = []string{
	"credentials", ".credentials", "secrets", "secret", "client_secret", "client_secrets", "service-account",
	"service_account", "serviceaccountkey", "passwords", "api_keys", "api-keys", "apikeys", "api_key", "private_key",
}

// standIns mark a file that shows the shape of a secret and holds none.
var standIns = []string{
	"example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema", "pub", "public",
	"fake", "dummy", "mock", "test", "testing", "ci", "enc", "sops", "sealed",
}

// publicDirs hold other people's published code, or keys made for tests.
var publicDirs = []string{"node_modules", "site-packages", "testdata", "fixtures", "__fixtures__", "test", "tests", "__tests__"}

// Credential reports whether the file at p holds credentials, or p is a folder
// that exists to hold them. A glob counts if it spells such a name: ".env*".
func (m Map) Credential(p string) bool {
	low := plain(p)
	base := path.Base(low)
	if rel, ok := m.inHome(p); ok {
		if withinAny(rel, keyStores) {
			return !strings.HasSuffix(base, ".pub") && !slices.Contains(storeClutter, base) &&
				rel != ".ssh/config" && rel != ".aws/config" && !Within(rel, ".kube/cache")
		}
		if slices.Contains(homeSecrets, rel) || base == "cookies" && (rel[0] == '.' || Within(rel, "library")) {
			return true
		}
	}
	switch {
	case withinAny(low, systemSecrets),
		strings.HasPrefix(low, "/etc/ssh/") && strings.HasSuffix(base, "_key"),
		strings.HasPrefix(low, "/proc/") && base == "environ",
		endsIn(low, ".aws/credentials"), endsIn(low, ".kube/config"):
		return true
	}
	if !secretName(base) {
		return false
	}
	// Only folders below the project excuse a file: a project may itself be called "test".
	if rel, ok := Rel(p, m.Project); ok {
		return !passesAny(strings.ToLower(rel), publicDirs)
	}
	return !passesAny(low, publicDirs[:2])
}

// Stores gives the well-known files and folders that hold credentials.
func (m Map) Stores() []string {
	all := slices.Clone(systemSecrets)
	for _, rel := range slices.Concat(keyStores, homeSecrets) {
		all = append(all, path.Join(m.Home, rel))
	}
	return all
}

func secretName(base string) bool {
	if i := strings.IndexAny(base, "*?["); i >= 2 && slices.ContainsFunc([]string{".env", ".netrc", "id_rsa", "id_ed25519"}, func(name string) bool {
		matched, _ := path.Match(base, name)
		return matched
	}) {
		return true
	}
	base = strings.TrimRight(base, "*?~")
	for _, ext := range [...]string{".bak", ".old", ".orig", ".backup"} {
		if rest, ok := strings.CutSuffix(base, ext); ok && rest != "" {
			base = rest
		}
	}
	if slices.Contains(secretNames, base) {
		return true
	}
	ext := path.Ext(base)
	stem, _, _ := strings.Cut(base[min(1, len(base)):], ".")
	stem = base[:min(1, len(base))+len(stem)]
	switch {
	case stem == ".env" || ext == ".env" || strings.HasPrefix(stem, ".env-") || strings.HasPrefix(stem, ".env_"):
		if slices.Contains([]string{".ts", ".js", ".mjs", ".py", ".md"}, ext) {
			return false
		}
	case slices.Contains([]string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}, stem), strings.HasPrefix(stem, "id_rsa_"), strings.HasPrefix(stem, "id_ed25519_"):
	case slices.Contains(keyExts, ext):
	case ext == ".pem":
		if !strings.Contains(base, "key") && hasPart(base, []string{"cert", "certs", "cacert", "ca", "chain", "fullchain", "bundle", "crt", "csr", "dhparam"}) {
			return false
		}
	case slices.Contains(secretStems, stem) && slices.Contains(dataExts, ext):
	case ext == ".json" && (strings.HasPrefix(stem, "client_secret") || strings.HasSuffix(stem, "-credentials") || strings.Contains(stem, "service-account")):
	default:
		return false
	}
	return !hasPart(base, standIns)
}

func hasPart(name string, parts []string) bool {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' || r == '_' }) {
		if slices.Contains(parts, part) {
			return true
		}
	}
	return false
}

// HoldsCredentials reports whether reading everything under dir would reach a
// well-known credential, as for a home, ~/.config or /etc.
func (m Map) HoldsCredentials(dir string) bool {
	if m.Credential(dir) || Within(m.Home, dir) && !m.ScratchRoot(dir) {
		return true
	}
	if rel, ok := m.inHome(dir); ok {
		under := func(p string) bool { return Within(p, rel) }
		return rel == "" || slices.ContainsFunc(keyStores, under) || slices.ContainsFunc(homeSecrets, under)
	}
	low := plain(dir)
	return slices.ContainsFunc(systemSecrets, func(p string) bool { return Within(p, low) })
}
