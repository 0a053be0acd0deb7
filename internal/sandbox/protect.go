package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/contract"
	"remit/internal/disk"
	"remit/internal/place"
	"remit/internal/repo"
)

// What programs outside will obey, at the top of a project.
var (
	// projectDirs are made if absent, so that nothing can be put in them.
	projectDirs  = []string{".claude", ".codex", ".gemini", ".opencode", ".cursor", ".qwen", ".vscode", ".github/hooks", ".github/copilot"}
	projectFiles = []string{".mcp.json", "opencode.json", "opencode.jsonc", ".envrc", ".pre-commit-config.yaml"}
)

func within(p string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return place.Within(p, dir) })
}

func (b *Box) hideSecrets(f findings) {
	b.hide(b.Places.RemitHome)
	for _, p := range slices.Concat(b.Secrets, f.denied) {
		b.hide(p)
	}
	outside := slices.DeleteFunc(sockets(), func(p string) bool { return place.Within(p, b.Places.Project) })
	for _, name := range []string{"SSH_AUTH_SOCK", "GNUPGHOME", "KUBECONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "AWS_SHARED_CREDENTIALS_FILE"} {
		outside = append(outside, b.Getenv(name))
	}
	for _, p := range slices.Concat(b.Places.Stores(), f.credentials, outside) {
		if real := resolve(p); path.IsAbs(p) && !within(real, b.AllowRead) && !slices.Contains(b.AllowWrite, real) && !slices.Contains(b.own, real) {
			b.hide(p)
		}
	}
}

func (b *Box) hide(p string) {
	p = resolve(p)
	info, err := os.Stat(p)
	switch {
	case err != nil, b.mounts.is(p, hidden, private), p == b.Places.Project, place.Within(b.Places.Home, p), within(p, []string{"/proc", "/dev"}):
	case info.IsDir():
		b.mounts[p] = mount{access: hidden}
	default:
		b.mounts[p] = mount{hidden, b.blank}
	}
}

// disguiseTracked gives each hidden file that git tracks a stand-in of its own
// size and time, and has git compare only those. Otherwise git would take it for
// changed, fail to read it, and refuse to diff, stash or commit -a.
func (b *Box) disguiseTracked() {
	tree := repo.Disk{Places: b.Places}
	for i, p := range slices.Sorted(maps.Keys(b.mounts)) {
		if b.mounts[p] != (mount{hidden, b.blank}) || !place.Within(p, b.Places.Project) || !tree.Tracked(p) {
			continue
		}
		standIn := path.Join(b.Scratch, fmt.Sprint("tracked", i))
		info, err := os.Stat(p)
		// Where that fails the file stays hidden, behind the blank.
		if err == nil && errors.Join(os.WriteFile(standIn, nil, 0o600), os.Truncate(standIn, info.Size()),
			os.Chtimes(standIn, info.ModTime(), info.ModTime()), os.Chmod(standIn, info.Mode()&0o100)) == nil {
			b.mounts[p] = mount{hidden, standIn}
			b.Git = [][2]string{{"core.checkStat", "minimal"}, {"core.trustCtime", "false"}}
		}
	}
}

func (b *Box) protectSettings(f findings) {
	project := b.Places.Project
	guards := slices.Concat(f.guards, b.Configs)
	for dir := b.Dir; dir != path.Dir(dir); dir = path.Dir(dir) {
		for _, name := range append(config.Names[:], contract.FileName) {
			b.show(path.Join(dir, name))
			guards = append(guards, path.Join(dir, name))
		}
	}
	if place.Within(project, b.Places.RemitHome) {
		guards = append(guards, path.Join(project, agent.SettingsFile), path.Join(project, agent.SoulFile))
	}
	for _, p := range guards {
		if real := resolve(p); real != p && b.mounts.is(path.Dir(p), writable) && resolve(path.Dir(p)) == path.Dir(p) {
			b.check(fmt.Errorf("%s is a link, which the agent could point elsewhere: put the file itself there", p))
		} else {
			b.lock(real)
		}
	}
	for _, p := range b.Programs {
		if p = resolve(p); exists(p) && b.mounts.is(p, writable, hidden) {
			b.mounts[p] = mount{access: readOnly}
		}
	}
	if !exists(path.Join(project, ".git")) {
		b.protectDir(path.Join(project, ".git"))
	}
	for _, p := range f.repositories {
		b.protectRepository(p)
	}
	for _, top := range slices.Compact([]string{project, b.Dir}) {
		for _, name := range projectDirs {
			b.protectDir(path.Join(top, name))
		}
		if b.Host != nil && b.Host.needs != "" {
			if file := path.Join(top, b.Host.needs); resolve(file) == file {
				b.check(b.ledger.create(file))
			}
		}
		for _, name := range projectFiles {
			b.protect(path.Join(top, name))
		}
	}
	for _, p := range f.settings {
		b.protect(p)
	}
	for _, h := range Hosts {
		b.protect(h.dir(&b.Spec))
	}
}

// lock makes a path read-only if it would be writable, and never shows one that
// would be out of sight: a link that the agent made may have led here.
func (b *Box) lock(p string) {
	switch {
	case !b.mounts.is(p, writable), p == b.Places.Project:
	case exists(p):
		b.mounts[p] = mount{access: readOnly}
	default:
		b.unmountable[p] = ""
	}
}

// protect is lock for what the user may except, and what may be a link.
func (b *Box) protect(p string) {
	real := resolve(p)
	if slices.Contains(b.AllowWrite, real) {
		return
	}
	for at := p; b.mounts.is(path.Dir(at), writable); at = path.Dir(at) {
		if target, err := os.Readlink(at); err == nil {
			b.unmountable[at] = target
		}
	}
	b.lock(real)
}

// protectDir is protect for a folder, which is first made if it is absent.
func (b *Box) protectDir(p string) {
	// Where it cannot be made, the path is left to Sweep.
	if real := resolve(p); !exists(real) && b.mounts.is(real, writable) && !slices.Contains(b.AllowWrite, real) &&
		b.ledger.mkdir(real) == nil && !strings.Contains(real+"/", "/.git/") {
		// Git's clean and stash -u would try to remove an empty folder, and fail.
		b.check(b.ledger.create(path.Join(real, ".gitignore")))
	}
	b.protect(p)
}

func pointer(file, prefix string) string {
	text, _ := disk.Root("").ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(text)), prefix)
	if !ok || target == "" {
		return ""
	} else if !path.IsAbs(target) {
		target = path.Dir(file) + "/" + target
	}
	return resolve(target)
}

// protectRepository keeps git working, and all that git would run as it is.
func (b *Box) protectRepository(dotGit string) {
	dir, top := resolve(dotGit), path.Dir(dotGit)
	if slices.Contains(b.AllowWrite, dir) {
		return
	} else if target, err := os.Readlink(dotGit); err == nil {
		b.unmountable[dotGit] = target
	}
	if linked := pointer(dotGit, "gitdir: "); linked != "" {
		b.protect(dotGit)
		dir = linked
		// A worktree commits to its main repository, which must own to it.
		if common := pointer(path.Join(dir, "commondir"), ""); common != "" && pointer(path.Join(dir, "gitdir"), "") == dotGit && path.Dir(path.Dir(dir)) == common {
			if dir = common; top == b.Places.Project && !b.mounts.is(dir, hidden) {
				b.mounts[dir] = mount{access: writable}
			}
		}
	}
	if exists(path.Join(dir, "HEAD")) {
		b.protectGitDir(dir, top)
	} else {
		b.protect(dotGit)
	}
}

func (b *Box) protectGitDir(dir, top string) {
	if !b.mounts.is(dir, writable) {
		return
	}
	b.protectDir(path.Join(dir, "hooks"))
	// Git takes its config and hooks from wherever commondir points.
	b.check(b.ledger.create(path.Join(dir, "commondir")))
	linked, _ := filepath.Glob(path.Join(globQuote.Replace(dir), "worktrees", "*"))
	for _, at := range append(linked, dir) {
		b.protect(path.Join(at, "commondir"))
		b.protectGitConfig(path.Join(at, "config.worktree"), top, 0)
	}
	b.protectGitConfig(path.Join(dir, "config"), top, 0)
	b.protectGitConfig(path.Join(b.Places.Home, ".gitconfig"), top, 0)
	walk(path.Join(dir, "modules"), maxGlance, func(p string, _ os.DirEntry) bool {
		module := exists(path.Join(p, "HEAD"))
		if module {
			b.protectGitDir(p, top)
		}
		return !module
	})
}

var globQuote = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// maxIncludes is how deep git follows one config into another.
const maxIncludes = 10

// protectGitConfig covers a config, those that it includes, and its hooksPath.
func (b *Box) protectGitConfig(file, top string, depth int) {
	if _, done := b.mounts[file]; done && depth > 0 || depth > maxIncludes {
		return
	}
	b.protect(file)
	text, _ := disk.Root("").ReadFile(file)
	var section string
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.Trim(value, " \t\r\n\"")
		from := func(dir string) string {
			if rest, ok := strings.CutPrefix(value, "~/"); ok {
				return path.Join(b.Places.Home, rest)
			} else if path.IsAbs(value) {
				return path.Clean(value)
			}
			return path.Join(dir, value)
		}
		switch {
		case strings.HasPrefix(key, "["):
			section = key
		case value == "":
		case key == "hookspath":
			hooks := from(top)
			if path.Base(hooks) == "_" {
				hooks = path.Dir(hooks) // Husky's stubs run the scripts above them
			}
			b.protectDir(hooks)
		case key == "path" && strings.HasPrefix(section, "[include"):
			b.protectGitConfig(from(path.Dir(file)), top, depth+1)
		}
	}
}
