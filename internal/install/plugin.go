package install

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit/internal/strictjson"
	"remit/plugins"
)

// commandLine is the one line of the plug-in that install fills in.
var commandLine = regexp.MustCompile(`(?m)^const remit: Command = (\{.*\});\r?$`)

type plugInCommand struct {
	Program []string `json:"program"`
	Flags   []string `json:"flags"`
}

func readPlugIn(text []byte) (c Command, ok bool) {
	var found plugInCommand
	m := commandLine.FindSubmatch(text)
	if m == nil || json.Unmarshal(m[1], &found) != nil || len(found.Program) == 0 {
		return c, false
	}
	return Command{Program: found.Program, Flags: found.Flags, host: "opencode"}, true
}

func plugInText(c Command) []byte {
	command := strictjson.Append(nil, map[string]any{"program": c.Program, "flags": c.Flags})
	return commandLine.ReplaceAllLiteral([]byte(plugins.OpenCode), fmt.Appendf(nil, "const remit: Command = %s;", command))
}

// plugIn writes OpenCode's plug-in, or removes it if c is nil.
func (h *Host) plugIn(p Place, c *Command) ([]Change, error) {
	path := h.File(p)
	before, err := readText(path)
	if err != nil {
		return nil, err
	}
	if _, own := readPlugIn(before); before != nil && !own {
		return nil, fmt.Errorf("%s is not Remit's plug-in, so it was left as it is: move it and try again", path)
	}
	var after []byte
	if c != nil {
		after = plugInText(*c)
	}
	changes := []Change{h.change(p, path, before, after)}
	if !p.Managed {
		return changes, nil
	}

	// OpenCode looks for no plug-ins in the admin's folder, so the settings name it.
	s, err := readSettings(filepath.Join(filepath.Dir(path), "opencode.json"))
	if err != nil {
		return nil, err
	}
	final := filepath.ToSlash(h.File(Place{Managed: true}))
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(final, "/")}).String()
	list, after := s.top().get("plugin"), s.before
	listed := slices.IndexFunc(list.items(), func(n node) bool {
		var name string
		return n.decode(&name) && name == address
	})
	switch {
	case c != nil && listed < 0:
		if list, err = s.ensure(s.top(), "plugin", []any{}); err != nil {
			return nil, err
		}
		s.push(list, address)
		after = s.text()
	case c == nil && listed >= 0:
		if list.remove(listed); list.empty() {
			s.top().removeKey("plugin")
		}
		after = s.textOrNone()
	}
	return append(changes, h.change(p, s.path, s.before, after)), nil
}
