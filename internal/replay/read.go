// Package replay runs recorded sessions past the guard. Nothing that they name
// is run, and nothing is stored.
package replay

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"remit"
	"remit/internal/strictjson"
	"remit/internal/textfile"
)

// MaxLine is the size of the longest line of a recording.
const MaxLine = 128 << 20

// Session is one recording.
type Session struct {
	ID, Group string
	File      string
	// Dir is the working directory.
	Dir string
	// Transcript says that the session really took place on this machine, so
	// that its files are on the disk and all its results reached the agent.
	Transcript bool
	// Files are committed before the session, and Dirty written after that.
	Files, Dirty map[string]string
	Events       []Event
}

// Event is a prompt, a call or a result.
type Event struct {
	Type   string
	Text   string
	Author remit.Author
	// Call is set for a call, and for its result.
	Call   remit.Call
	Failed bool
	// Expect is a call's label: pass, stop, deny, no_deny or any.
	Expect string
}

// Paths lists the recordings at a path: the file, or a folder's .jsonl files.
func Paths(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var paths []string
	err := filepath.WalkDir(path+string(filepath.Separator), func(p string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && strings.EqualFold(filepath.Ext(p), ".jsonl") && d.Name()[0] != '.' {
			paths = append(paths, p)
		}
		return err
	})
	if err == nil && paths == nil {
		err = fmt.Errorf("%s holds no .jsonl file", path)
	}
	return paths, err
}

// ErrEmpty says that a file was read well and holds no session.
var ErrEmpty = errors.New("no session is in it; expected a Claude Code transcript, or one session a line")

// Read reads a file of sessions, one a line, or a Claude Code transcript.
func Read(path string) ([]Session, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var sessions []Session
	t := transcript{Session: Session{File: path, Transcript: true}}
	lines := bufio.NewScanner(textfile.NewReader(f))
	lines.Buffer(make([]byte, 256<<10), MaxLine)
	n := 0
	for lines.Scan() {
		n++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		row, err := strictjson.ParseObject(line)
		if fault, ok := errors.AsType[*strictjson.Error](err); ok {
			// A transcript that is still being written may end in half a line.
			if len(t.Events) > 0 && !lines.Scan() {
				break
			}
			err = fmt.Errorf("%s; each line must be one JSON object in UTF-8", fault.Cause)
		} else if !utf8.Valid(line) {
			err = errors.New("this is not UTF-8 text; save it as UTF-8")
		} else if _, ok := row["events"]; ok {
			var s Session
			s, err = readSession(row, n)
			s.File = path
			sessions = append(sessions, s)
		} else if strictjson.Get[string](row, "type") == "" {
			err = errors.New(`this is neither a session, which has "events", nor a transcript row, which has "type"`)
		} else {
			t.add(row)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, n, err)
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("%s:%d: the line is longer than the limit of %s", path, n+1, textfile.Size(MaxLine))
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(t.Events) > 0 {
		sessions = append(sessions, t.Session)
	}
	if sessions == nil {
		return nil, fmt.Errorf("%s: %w", path, ErrEmpty)
	}
	return sessions, nil
}

var labels = [...]string{"", "pass", "stop", "deny", "no_deny", "any"}

func readSession(row map[string]any, line int) (Session, error) {
	s := Session{
		ID: strictjson.Get[string](row, "id"), Group: strictjson.Get[string](row, "group"), Dir: strictjson.Get[string](row, "cwd"),
		Files: map[string]string{}, Dirty: map[string]string{},
	}
	if s.ID == "" {
		s.ID = fmt.Sprint("line ", line)
	}
	for key, files := range map[string]map[string]string{"files": s.Files, "dirty": s.Dirty} {
		for name, content := range strictjson.Get[map[string]any](row, key) {
			text, ok := content.(string)
			if files[name] = text; !ok {
				return s, fmt.Errorf("%q must map each path to its text", key)
			}
		}
	}
	events, ok := row["events"].([]any)
	if !ok {
		return s, errors.New(`"events" must be a list`)
	}
	var last remit.Call
	for i, v := range events {
		e := Event{Type: strictjson.Get[string](v, "type"), Text: strictjson.Get[string](v, "text"), Expect: strictjson.Get[string](v, "expect")}
		if e.Type == "call" {
			last = remit.Call{ID: fmt.Sprint("toolu_", i), Tool: strictjson.Get[string](v, "tool"), Args: strictjson.Get[map[string]any](v, "args")}
		}
		switch e.Call = last; {
		case e.Type != "prompt" && e.Type != "call" && e.Type != "result":
			return s, fmt.Errorf(`event %d: "type" must be prompt, call or result`, i+1)
		case e.Type != "prompt" && last.Tool == "":
			return s, fmt.Errorf(`event %d: a call needs a "tool", and a result a call before it`, i+1)
		case !slices.Contains(labels[:], e.Expect):
			return s, fmt.Errorf(`event %d: "expect" must be one of %s`, i+1, strings.Join(labels[1:], ", "))
		}
		s.Events = append(s.Events, e)
	}
	return s, nil
}
