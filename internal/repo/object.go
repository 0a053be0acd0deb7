package repo

import (
	"bufio"
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/hex"
	"io"
	"path"
	"sort"
	"strings"
)

const (
	maxObject = 16 << 20 // only commits and trees are read
	maxDeltas = 256
)

// committed reports whether HEAD holds what is staged for this file.
func (w *work) committed(e entry) bool {
	if w.index.tree != "" && w.index.tree == w.rootTree() {
		return true // nothing at all is staged
	}
	dir, base := path.Split(e.name)
	return w.tree(strings.TrimSuffix(dir, "/"))[base] == e.id
}

// tree gives the hashes of what HEAD holds in a folder, by name.
func (w *work) tree(dir string) map[string]string {
	if t, ok := w.trees[dir]; ok {
		return t
	}
	var id string
	if dir == "" {
		id = w.rootTree()
	} else {
		parent, base := path.Split(dir)
		id = w.tree(strings.TrimSuffix(parent, "/"))[base]
	}
	t := map[string]string{}
	for rest := string(w.object(id, 0)); ; rest = rest[w.hashLen:] {
		var head string
		if head, rest, _ = strings.Cut(rest, "\x00"); len(rest) < w.hashLen {
			break
		}
		_, name, _ := strings.Cut(head, " ")
		t[name] = rest[:w.hashLen]
	}
	if w.trees == nil {
		w.trees = map[string]map[string]string{}
	}
	w.trees[dir] = t
	return t
}

// rootTree gives the hash of HEAD's tree, or "".
func (w *work) rootTree() string {
	if w.headTree == nil {
		w.headTree = new("")
		if rest, ok := bytes.CutPrefix(w.object(w.head(), 0), []byte("tree ")); ok && len(rest) >= 2*w.hashLen {
			*w.headTree = unhex(string(rest[:2*w.hashLen]))
		}
	}
	return *w.headTree
}

func unhex(s string) string {
	raw, _ := hex.DecodeString(strings.TrimSpace(s))
	return string(raw)
}

func (w *work) head() string {
	head := strings.TrimSpace(w.readSmall(w.gitDir + "/HEAD"))
	if ref, ok := strings.CutPrefix(head, "ref: "); ok {
		return w.ref(ref)
	}
	return unhex(head)
}

func (w *work) ref(name string) string {
	if id := w.readSmall(w.common + "/" + name); id != "" {
		return unhex(id)
	}
	packed, _ := w.readFile(w.common+"/packed-refs", maxObject)
	if i := bytes.Index(packed, []byte(" "+name+"\n")); i >= 2*w.hashLen {
		return unhex(string(packed[i-2*w.hashLen : i]))
	}
	return ""
}

// object gives the content of a loose or packed object, or nil.
func (w *work) object(id string, depth int) []byte {
	if len(id) != w.hashLen {
		return nil
	}
	name, objects := hex.EncodeToString([]byte(id)), w.common+"/objects/"
	if loose, err := w.readFile(objects+name[:2]+"/"+name[2:], maxObject); err == nil {
		_, content, _ := bytes.Cut(w.inflater.inflate(bytes.NewReader(loose)), []byte{0})
		return content
	}
	packs, _ := w.readDir(objects + "pack")
	for _, p := range packs {
		stem, ok := strings.CutSuffix(objects+"pack/"+p.Name(), ".idx")
		if !ok {
			continue
		}
		if at := w.packOffset(stem+".idx", id); at > 0 {
			pack, _, err := w.openRegular(stem + ".pack")
			if err != nil {
				return nil
			}
			content := w.unpack(pack, at, depth)
			_ = pack.Close()
			return content
		}
	}
	return nil
}

// An inflater keeps its window from one object to the next, which is larger than most of them.
type inflater struct{ stream io.Reader }

func (z *inflater) inflate(r io.Reader) []byte {
	if _, err := io.CopyN(io.Discard, r, 2); err != nil { // the zlib header
		return nil
	}
	if old, ok := z.stream.(flate.Resetter); !ok || old.Reset(r, nil) != nil {
		z.stream = flate.NewReader(r)
	}
	data, err := io.ReadAll(io.LimitReader(z.stream, maxObject))
	if err != nil {
		return nil
	}
	return data
}

// packOffset looks an object up in a pack's index, version 2, and gives 0 if it is not there.
func (w *work) packOffset(idx, id string) int64 {
	f, _, err := w.openRegular(idx)
	if err != nil {
		return 0
	}
	defer func() { _ = f.Close() }()
	read := func(at int64, n int) []byte {
		b := make([]byte, n)
		_, _ = f.ReadAt(b, at) // a short read leaves zeros, which match nothing
		return b
	}
	const fanout, names = 8, 8 + 256*4
	count, size := int64(binary.BigEndian.Uint32(read(fanout+255*4, 4))), int64(len(id))
	i, found := sort.Find(int(count), func(i int) int { return strings.Compare(id, string(read(names+int64(i)*size, len(id)))) })
	if !found {
		return 0
	}
	offsets := names + count*(size+4)
	at := int64(binary.BigEndian.Uint32(read(offsets+int64(i)*4, 4)))
	if large := at &^ (1 << 31); large != at {
		at = int64(binary.BigEndian.Uint64(read(offsets+count*4+large*8, 8)) &^ (1 << 63)) //nolint:gosec // the sign bit is cleared
	}
	return at
}

func (w *work) unpack(pack io.ReaderAt, at int64, depth int) []byte {
	r := bufio.NewReader(io.NewSectionReader(pack, at, maxObject))
	head, _ := r.Peek(64)
	if len(head) == 0 || depth > maxDeltas {
		return nil
	}
	_, n := binary.Uvarint(head)
	if n <= 0 {
		return nil
	}
	const byOffset, byName = 6, 7
	var base []byte
	switch head[0] >> 4 & 7 {
	case byOffset:
		back, m := offsetVarint(head[n:])
		if back == 0 || back > at {
			return nil
		}
		base, n = w.unpack(pack, at-back, depth+1), n+m
	case byName:
		if len(head) < n+w.hashLen {
			return nil
		}
		base, n = w.object(string(head[n:n+w.hashLen]), depth+1), n+w.hashLen
	default:
		_, _ = r.Discard(n)
		return w.inflater.inflate(r)
	}
	if base == nil {
		return nil
	}
	_, _ = r.Discard(n)
	return patch(base, w.inflater.inflate(r))
}

// patch applies a pack's delta: two sizes, then orders to copy or to insert.
func patch(base, delta []byte) []byte {
	for range 2 {
		_, n := binary.Uvarint(delta)
		if n <= 0 {
			return nil
		}
		delta = delta[n:]
	}
	var out []byte
	for len(delta) > 0 {
		op := int(delta[0])
		source, at, size := base, 0, op
		if delta = delta[1:]; op&0x80 == 0 {
			source, delta = delta, delta[min(size, len(delta)):]
		} else {
			var fields [8]byte
			for bit := range 7 {
				if op>>bit&1 != 0 && len(delta) > 0 {
					fields[bit], delta = delta[0], delta[1:]
				}
			}
			at, size = int(binary.LittleEndian.Uint32(fields[:])), int(binary.LittleEndian.Uint32(fields[4:]))
			if size == 0 {
				size = 1 << 16
			}
		}
		if at < 0 || at > len(source)-size || len(out)+size > maxObject {
			return nil
		}
		out = append(out, source[at:at+size]...)
	}
	return out
}

// Branch gives the branch that the project has checked out, or "".
func (d *Disk) Branch() string {
	w := d.workOf(d.Places.Project, true)
	_, name, _ := strings.Cut(w.readSmall(w.gitDir+"/HEAD"), "ref: refs/heads/")
	return strings.TrimSpace(name)
}
