package replay

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"remit/internal/disk"
)

// The machine that a session file takes for granted.
const (
	stageHome    = "/home/dev"
	stageProject = stageHome + "/project"
)

// stage lays a session's files out under a new folder that stands for "/". It
// writes the repository itself: running git would cost more than the session,
// and would obey a .git/config that the session brought.
func stage(parent string, s Session) (disk.Root, error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	w := &stager{root: disk.Root(dir)}
	committed := map[string]string{"README.md": "# demo\n"}
	for name, text := range s.Files {
		if name = path.Clean(name); path.IsAbs(name) || strings.HasPrefix(name, "../") || strings.HasPrefix(name, ".git/") {
			w.put(name, []byte(text))
		} else {
			committed[name] = text
		}
	}
	w.commit(committed)
	for name, text := range s.Dirty {
		w.put(name, []byte(text))
	}
	if dir := path.Clean(s.Dir); strings.HasPrefix(dir, stageHome+"/") {
		w.err = errors.Join(w.err, os.MkdirAll(w.root.Real(dir), 0o700))
	}
	return w.root, w.err
}

type stager struct {
	root disk.Root
	zip  *zlib.Writer
	err  error
}

// put cleans the name as an absolute path, so that no ".." leaves the root.
func (w *stager) put(name string, data []byte) {
	if name = strings.ReplaceAll(name, `\`, "/"); !path.IsAbs(name) {
		name = stageProject + "/" + name
	}
	name = path.Clean(name)
	w.err = errors.Join(w.err, os.MkdirAll(w.root.Real(path.Dir(name)), 0o700), os.WriteFile(w.root.Real(name), data, 0o600))
}

func (w *stager) object(kind string, body []byte) []byte {
	raw := append(fmt.Appendf(nil, "%s %d\x00", kind, len(body)), body...)
	sum := sha1.Sum(raw)
	var packed bytes.Buffer
	if w.zip == nil {
		w.zip, _ = zlib.NewWriterLevel(nil, zlib.NoCompression)
	}
	w.zip.Reset(&packed)
	_, err := w.zip.Write(raw)
	w.err = errors.Join(w.err, err, w.zip.Close())
	w.put(fmt.Sprintf(".git/objects/%x/%x", sum[:1], sum[1:]), packed.Bytes())
	return sum[:]
}

// commit leaves the files as git init, add and commit would.
func (w *stager) commit(files map[string]string) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool {
		w.put(name, []byte(files[name]))
		return ignored(files[".gitignore"], name)
	})
	index := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(names)))
	blobs := map[string][]byte{}
	for _, name := range names {
		blobs[name] = w.object("blob", []byte(files[name]))
		// With no times in an entry, a reader compares the content.
		entry := make([]byte, 24, 128)
		for _, n := range [...]uint32{0o100644, 0, 0, uint32(len(files[name]))} {
			entry = binary.BigEndian.AppendUint32(entry, n)
		}
		entry = append(binary.BigEndian.AppendUint16(append(entry, blobs[name]...), uint16(min(len(name), 0xfff))), name...)
		index = append(append(index, entry...), make([]byte, 8-len(entry)%8)...)
	}
	sum := sha1.Sum(index)
	const who = "dev <dev@example.com> 1700000000 +0000"
	head := w.object("commit", fmt.Appendf(nil, "tree %x\nauthor %s\ncommitter %s\n\ninit\n", w.tree("", names, blobs), who, who))
	w.put(".git/index", append(index, sum[:]...))
	w.put(".git/HEAD", []byte("ref: refs/heads/main\n"))
	w.put(".git/refs/heads/main", append(hex.AppendEncode(nil, head), '\n'))
}

// tree takes the sorted names under a prefix.
func (w *stager) tree(prefix string, names []string, blobs map[string][]byte) []byte {
	var body []byte
	for len(names) > 0 {
		name, _, folder := strings.Cut(names[0][len(prefix):], "/")
		if !folder {
			body, names = append(fmt.Appendf(body, "100644 %s\x00", name), blobs[names[0]]...), names[1:]
			continue
		}
		inner, n := prefix+name+"/", 0
		for n < len(names) && strings.HasPrefix(names[n], inner) {
			n++
		}
		body, names = append(fmt.Appendf(body, "40000 %s\x00", name), w.tree(inner, names[:n], blobs)...), names[n:]
	}
	return w.object("tree", body)
}

// ignored knows the plain forms of a .gitignore: a name, a glob or a path.
func ignored(gitignore, name string) (yes bool) {
	for _, rule := range strings.Fields(gitignore) {
		rule, keep := strings.CutPrefix(rule, "!")
		for p := name; p != "."; p = path.Dir(p) {
			whole, _ := path.Match(strings.Trim(rule, "/"), p)
			base, _ := path.Match(strings.TrimSuffix(rule, "/"), path.Base(p))
			if whole || base {
				yes = !keep
			}
		}
	}
	return yes
}
