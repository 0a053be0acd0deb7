package install

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"remit/internal/strictjson"
)

// Codex runs a user's or a project's hook only once a person has reviewed it,
// and `codex exec` skips the others without a word. It keeps each review in the
// user's config.toml, by the hook's position and a hash of its settings.

var innerCapital = regexp.MustCompile(`\B[A-Z]`)

func (e entry) review(file string) (table []string, hash string) {
	event := strings.ToLower(innerCapital.ReplaceAllString(e.event, "_$0"))
	settings := map[string]any{"type": e.Type, "command": e.Command, "timeout": e.Timeout, "async": false}
	if e.OnFailure != "" {
		settings["onFailure"] = e.OnFailure
	}
	identity := strictjson.Append(nil, map[string]any{"event_name": event, "hooks": []any{settings}})
	return []string{"hooks", "state", fmt.Sprintf("%s:%s:%d:%d", file, event, e.group, e.index)},
		fmt.Sprintf("sha256:%x", sha256.Sum256(identity))
}

// Review gives the change that records Remit's own installed hooks, and no
// others, as reviewed, or nil if the host would run them as they are. It stands
// for a person's say-so, so it must be put to one before it is applied.
func (h *Host) Review(p Place) (*Change, error) {
	if h.Name != "codex" || p.Managed {
		return nil, nil
	}
	s, err := readSettings(h.File(p))
	if err != nil {
		return nil, err
	}
	t, err := readTOML(filepath.Join(h.userFolder(p.Getenv), "config.toml"))
	if err != nil {
		return nil, err
	}
	for _, event := range h.events {
		for _, e := range h.entries(s, event) {
			table, hash := e.review(s.path)
			if err = t.set(table, "trusted_hash", hash); err == nil && strictjson.Get[any](t.values, append(table, "enabled")...) == false {
				err = t.set(table, "enabled", true)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	if c := h.change(Place{}, t.path, t.before, t.text); c.Action != "unchanged" {
		return &c, nil
	}
	return nil, nil
}

// forgetReviews gives the change, if any, that drops the reviews of Remit's own
// hooks. One that cannot be dropped is left: it vouches for nothing else.
func (h *Host) forgetReviews(p Place, s *settings) []Change {
	if h.Name != "codex" || p.Managed {
		return nil
	}
	t, err := readTOML(filepath.Join(h.userFolder(p.Getenv), "config.toml"))
	if err != nil {
		return nil
	}
	for _, event := range h.events {
		for _, e := range h.entries(s, event) {
			table, _ := e.review(s.path)
			t.drop(table)
		}
	}
	if bytes.Equal(t.before, t.text) {
		return nil
	}
	return []Change{h.change(Place{}, t.path, t.before, t.text)}
}
