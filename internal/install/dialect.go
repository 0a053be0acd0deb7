package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tailscale/hujson"

	"remit/internal/textfile"
)

func (h *Host) misreadsEncoding(s *settings) bool { return s.wide || s.marked && !h.bom }

// dialect reports a file that Remit can read and the client cannot. The hook
// would answer a probe, and never be called.
func (x *exam) dialect(p Place, s *settings) {
	if x.misreadsEncoding(s) {
		x.report(Fail, x.reinstall(p), "%s has a byte-order mark, so %s cannot read it and calls no hook in it", s.path, x.Title)
	}
	text, what := s.root.Pack(), "a comment or a trailing comma"
	if x.comments {
		text, what = withoutComments(s.root), "a trailing comma"
	}
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		x.report(Fail, "take out each of those", "%s:%d has %s, so %s cannot read the file and calls no hook in it",
			s.path, textfile.Line(text, int(bad.Offset)-1), what, x.Title)
	}
}

// withoutComments keeps the lines where they were.
func withoutComments(root hujson.Value) []byte {
	root, _ = hujson.Parse(append(root.Pack(), '\n')) // a copy; Clone drops trailing commas
	wipe := func(extra *hujson.Extra) {
		if *extra != nil { // which, after a last child, is what makes a comma
			*extra = append(hujson.Extra{}, bytes.Repeat([]byte("\n"), bytes.Count(*extra, []byte("\n")))...)
		}
	}
	for v := range root.All() {
		wipe(&v.BeforeExtra)
		wipe(&v.AfterExtra)
		if o, ok := v.Value.(*hujson.Object); ok {
			wipe(&o.AfterExtra)
		} else if a, ok := v.Value.(*hujson.Array); ok {
			wipe(&a.AfterExtra)
		}
	}
	return root.Pack()
}

// Obstacles gives what would keep the client from calling a hook that has just
// been installed. It starts nothing.
func (h *Host) Obstacles(p Place) []Check {
	if h.handler == nil {
		return nil
	}
	x := &exam{Host: h, at: p}
	if s, err := readSettings(h.File(p)); err == nil {
		x.dialect(p, s)
	}
	admin, err := readSettings(h.File(Place{Managed: true, Root: p.Root}))
	x.findSwitches(err == nil && len(h.entries(admin, h.gate)) > 0)
	return slices.DeleteFunc(x.checks, func(c Check) bool { return c.Status != Fail })
}
