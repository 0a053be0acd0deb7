package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"remit/internal/disk"
)

// access is what a mount lets the command do.
type access uint8

const (
	readOnly access = iota
	writable
	// private starts empty, or as its source, and is gone at the end.
	private
	// layered shows what is there, and drops changes at the end.
	layered
	hidden
	// link is a symbolic link to the source, in a private folder.
	link
)

type mount struct {
	access
	// source is what is mounted, where that is not the path itself.
	source string
}

// maxMounts keeps within the arguments that bubblewrap takes.
const maxMounts = 2500

// layout maps paths, with no links in them, to what is mounted there. The
// deepest mount above a file decides for it.
type layout map[string]mount

func resolve(p string) string { return disk.Root("").Resolve(p) }

func exists(p string) bool {
	_, err := os.Lstat(p)
	return err == nil
}

// over gives the mount that decides for p, and where it is.
func (l layout) over(p string) (at string, a access) {
	for at = p; ; at = path.Dir(at) {
		if m, ok := l[at]; ok || at == path.Dir(at) {
			return at, m.access
		}
	}
}

func (l layout) is(p string, any ...access) bool {
	_, a := l.over(p)
	return slices.Contains(any, a)
}

// pin mounts on itself each folder between a mount and the writable one above
// it. A mount point cannot be renamed, but a plain folder that holds one can,
// and then be made anew with other files in it.
func (l layout) pin() {
	for _, p := range slices.Sorted(maps.Keys(l)) {
		top, a := l.over(path.Dir(p))
		for dir := path.Dir(p); dir != top && (a == writable || a == private); dir = path.Dir(dir) {
			l[dir] = mount{access: a}
		}
	}
}

// args spells the layout for bubblewrap. Old versions of it, and of Linux, have
// no layers: those folders are then read-only.
func (l layout) args(layers bool) ([]string, error) {
	if len(l) > maxMounts {
		return nil, fmt.Errorf("the sandbox would need %d mounts, past the limit of %d: let files.deny name folders in place of their files", len(l), maxMounts)
	}
	args, last := []string{"--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"}, []string{}
	for _, p := range slices.Sorted(maps.Keys(l)) {
		switch m := l[p]; {
		case m.access == link:
			args = append(args, "--symlink", m.source, p)
		case m.access == layered && layers:
			args = append(args, "--overlay-src", p, "--tmp-overlay", p)
		case m.access == private && m.source == "":
			args = append(args, "--tmpfs", p)
		case m.access == hidden && m.source == "":
			args, last = append(args, "--tmpfs", p), append(last, "--remount-ro", p)
		case m.access == writable, m.access == private:
			args = append(args, "--bind", cmp.Or(m.source, p), p)
		default:
			args = append(args, "--ro-bind", cmp.Or(m.source, p), p)
		}
	}
	return append(args, last...), nil
}
