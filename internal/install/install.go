package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"remit/internal/config"
	"remit/internal/textfile"
)

// Change is what a file is to hold. Changes are worked out before any is made,
// so that a file that cannot be parsed leaves nothing half done.
type Change struct {
	Host   string `json:"host"`
	Path   string `json:"path"`
	Action string `json:"action"` // created, updated, removed or unchanged
	text   []byte
	shared bool // every user's client must be able to read it
}

func (h *Host) change(p Place, path string, before, after []byte) Change {
	c := Change{Host: h.Name, Path: path, Action: "updated", text: after, shared: p.Managed || p.Project != ""}
	switch {
	case (before == nil) == (after == nil) && bytes.Equal(before, after):
		c.Action = "unchanged"
	case before == nil:
		c.Action = "created"
	case after == nil:
		c.Action = "removed"
	}
	return c
}

// Apply makes the change.
func (c Change) Apply() (err error) {
	perm, dirPerm := fs.FileMode(0o600), fs.FileMode(0o700)
	if c.shared {
		perm, dirPerm = 0o644, 0o755
	}
	switch c.Action {
	case "removed":
		if link, _ := os.Readlink(c.Path); link != "" {
			err = textfile.WriteAtomic(c.Path, []byte("{}\n"), perm) // the link is the user's
		} else {
			err = os.Remove(c.Path)
		}
	case "created", "updated":
		if err = os.MkdirAll(filepath.Dir(c.Path), dirPerm); err == nil {
			err = textfile.WriteAtomic(behindLink(c.Path), c.text, perm)
		}
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; run this as a user who may write there", err)
	}
	return err
}

// behindLink gives the file that a link names, though it is not there yet.
func behindLink(path string) string {
	target, err := os.Readlink(path)
	if _, missing := os.Stat(path); err != nil || missing == nil {
		return path
	} else if filepath.IsAbs(target) {
		return target
	}
	dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // it holds the link, so it is there
	return filepath.Join(dir, target)
}

func (p Place) check() error {
	if p.Project == "" && !p.Managed && config.UserHome(p.Getenv) == "" {
		return errors.New("HOME is not set, so the user's settings cannot be found")
	}
	return nil
}

// Install gives the changes that make the host call c at a place.
func (h *Host) Install(p Place, c Command) ([]Change, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if c.host = h.Name; h.handler == nil {
		return h.plugIn(p, &c)
	}
	s, err := readSettings(h.File(p))
	if err != nil {
		return nil, err
	}
	if err := h.wire(s, c); err != nil {
		return nil, err
	}
	var pins []Change
	for _, sw := range h.switches {
		path := filepath.Join(filepath.Dir(s.path), sw.pin)
		switch {
		case !p.Managed || sw.pin == "":
		case path == s.path:
			table, err := s.ensure(s.top(), sw.key[0], struct{}{})
			if err != nil {
				return nil, err
			}
			s.set(table, sw.key[1], !sw.off)
		default:
			t, err := readTOML(path)
			if err == nil {
				err = t.set(sw.key[:1], sw.key[1], !sw.off)
			}
			if err != nil {
				return nil, err
			}
			pins = append(pins, h.change(p, path, t.before, t.text))
		}
	}
	main := h.change(p, s.path, s.before, s.text())
	if h.misreadsEncoding(s) {
		main.Action = "updated" // it is written as plain UTF-8
	}
	return append([]Change{main}, pins...), nil
}

func (h *Host) wire(s *settings, c Command) error {
	if h.flat && s.top().get("version").Value == nil {
		s.set(s.top(), "version", 1)
	}
	hooks, err := s.ensure(s.top(), "hooks", struct{}{})
	if err != nil {
		return err
	}
	for _, event := range h.events {
		want := h.handler(c, event)
		if own := h.entries(s, event); len(own) == 1 && !own[0].narrowed {
			// In place, since Codex knows a reviewed hook by its position.
			if !reflect.DeepEqual(own[0].handler, want) {
				own[0].node.Value.Value = s.encode(want, own[0].node.depth)
			}
			continue
		}
		h.unwireEvent(s, event)
		list, err := s.ensure(hooks, event, []any{})
		if err != nil {
			return err
		}
		if h.flat {
			s.push(list, want)
		} else {
			s.push(list, map[string]any{"hooks": []handler{want}})
		}
	}
	return nil
}

// entry is one of Remit's handlers in a file.
type entry struct {
	handler
	node         node
	event        string
	group, index int
	// narrowed says that it misses some events, or that the host does not wait for it.
	narrowed bool
}

func (h *Host) entries(s *settings, event string) (own []entry) {
	for g, group := range s.top().get("hooks").get(event).items() {
		handlers := []node{group}
		if !h.flat {
			handlers = group.get("hooks").items()
		}
		var matcher string
		group.get("matcher").decode(&matcher)
		for i, n := range handlers {
			e := entry{node: n, event: event, group: g, index: i}
			if n.decode(&e.handler); e.isOwn() {
				var async bool
				n.get("async").decode(&async)
				e.narrowed = async || n.get("if").Value != nil || strings.Trim(matcher, ".*") != ""
				own = append(own, e)
			}
		}
	}
	return own
}

// unwireEvent reports whether it took anything out.
func (h *Host) unwireEvent(s *settings, event string) bool {
	own, list := h.entries(s, event), s.top().get("hooks").get(event)
	for _, e := range slices.Backward(own) {
		if !h.flat {
			handlers := list.items()[e.group].get("hooks")
			if handlers.remove(e.index); !handlers.empty() {
				continue
			}
		}
		list.remove(e.group)
	}
	return len(own) > 0
}

// Uninstall gives the changes that take Remit's hook out of a place. An admin's
// setting that keeps hooks on is left, since other hooks may rest on it.
func (h *Host) Uninstall(p Place) ([]Change, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	if h.handler == nil {
		return h.plugIn(p, nil)
	}
	s, err := readSettings(h.File(p))
	if err != nil {
		return nil, err
	}
	reviews := h.forgetReviews(p, s)
	after, hooks, found := s.before, s.top().get("hooks"), false
	for _, event := range hooks.keys() {
		if h.unwireEvent(s, event) {
			if found = true; hooks.get(event).empty() {
				hooks.removeKey(event)
			}
		}
	}
	if found {
		if hooks.empty() {
			s.top().removeKey("hooks")
		}
		if after = s.textOrNone(); h.flat && slices.Equal(s.top().keys(), []string{"version"}) {
			after = nil
		}
	}
	return append([]Change{h.change(p, s.path, s.before, after)}, reviews...), nil
}

// textOrNone gives nil for a file with nothing left in it.
func (s *settings) textOrNone() []byte {
	if s.top().empty() && blank(s.root.BeforeExtra) && blank(s.root.AfterExtra) {
		return nil
	}
	return s.text()
}
