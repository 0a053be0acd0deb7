package remit

import (
	"encoding/binary"
	"hash/fnv"
	"path"
	"strings"

	"remit/internal/effect"
	"remit/internal/shell"
)

// A script that the agent has just written may not be on this disk: the write
// is still under way, or happens on another machine, or is a replay. So its text
// is kept, and the newer of that and the disk is what a later call is read by.
const (
	scriptIndex = "scripts"     // entries of four numbers: path hash, time, from, to
	scriptText  = "script-text" // redacted
	scriptEntry = 32
	maxScript   = 256 << 10
	maxScripts  = 2000 // the latest ones
)

func runnable(p, text string) bool {
	switch ext := path.Ext(p); ext {
	case ".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".sql", ".ps1", ".bat", ".cmd", ".go", ".mk", "":
		return true
	}
	return path.Base(p) == "package.json" || strings.HasPrefix(path.Base(p), "Taskfile.") || strings.HasPrefix(text, "#!")
}

func pathHash(p string) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(p))
	return h.Sum64()
}

func (e *event) rememberScripts() {
	s := e.session
	for _, eff := range e.effects {
		if eff.Kind != effect.Write || !eff.LocalFile() || eff.Text == "" || len(eff.Text) > maxScript || !runnable(eff.Target, eff.Text) {
			continue
		}
		text := e.redact(eff.Text)
		if eff.Is(effect.Keeps) {
			// Of an edit only the new lines are known. Where the file is on the
			// disk, that will have all of it.
			if _, err := e.disk.Stat(eff.Target); err == nil && e.disk == "" {
				continue
			}
			before, kept := e.keptScript(eff.Target)
			if !kept {
				raw, _ := e.disk.ReadFile(eff.Target)
				before = []byte(e.redact(string(raw)))
			}
			if text = e.edited(eff.Target, string(before), text); text == "" || len(text) > maxScript {
				continue
			}
		}
		from := s.Len(scriptText)
		s.Append(scriptText, []byte(text))
		var entry []byte
		for _, n := range [...]uint64{pathHash(eff.Target), uint64(e.now.UnixNano()), uint64(from), uint64(s.Len(scriptText))} {
			entry = binary.LittleEndian.AppendUint64(entry, n)
		}
		s.Append(scriptIndex, entry)
	}
}

// edited gives a file with the text that this call adds, in its place if the call says where.
func (e *event) edited(p, before, added string) string {
	if old, _ := e.call.Args["old_string"].(string); old != "" && strings.Contains(before, old) {
		return strings.Replace(before, old, added, 1)
	}
	if path.Ext(p) == ".json" {
		return ""
	}
	return before + "\n" + added + shell.Excerpt
}

// readFile gives a file as a call would find it.
func (e *event) readFile(p string) ([]byte, bool) {
	if text, ok := e.keptScript(p); ok {
		return text, true
	}
	return e.disk.ReadFile(p)
}

// keptScript gives the text that was kept of a script, unless the disk has a newer one.
func (e *event) keptScript(p string) ([]byte, bool) {
	size, want := e.session.Len(scriptIndex), pathHash(p)
	index := e.session.Read(scriptIndex, max(size-maxScripts*scriptEntry, 0), size)
	for at := len(index) - scriptEntry; at >= 0; at -= scriptEntry {
		field := func(i int) uint64 { return binary.LittleEndian.Uint64(index[at+8*i:]) }
		if field(0) != want {
			continue
		}
		if info, err := e.disk.Stat(p); err == nil && e.disk == "" && uint64(info.ModTime().UnixNano()) > field(1) {
			break
		}
		return e.session.Read(scriptText, int(field(2)), min(int(field(3)), e.session.Len(scriptText))), true
	}
	return nil, false
}
