package integrity

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/inject"
	"remit/internal/journal"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// PinKind is the kind of the documents that hold pins, by Server.ID.
const PinKind = "pins"

// Instructions is the name under which a server's own instructions are pinned,
// as though they described a tool.
const Instructions = "(instructions)"

// Tool is a definition as a server lists it.
type Tool = map[string]any

// Pin is what is known of one tool.
type Pin struct {
	Tool Tool
	// Offered, if set, is the different definition that was seen last.
	Offered Tool
	// Poison names the rules that the latest definition broke.
	Poison string
}

// Pins is what is known of one server.
type Pins struct {
	ID, Name, Target string
	Dir              string // where it was last started
	// Consented says that a person had the server listed, so verify may start it.
	Consented bool
	Tools     map[string]*Pin
	stored    []byte
}

// LoadPins gives the pins under an id, with no Tools if there are none.
func LoadPins(store journal.Store, id string) (*Pins, error) {
	doc, err := store.Get(PinKind, id)
	p := &Pins{ID: id, Tools: map[string]*Pin{}, stored: doc}
	if err != nil || doc == nil {
		return p, err
	}
	v, err := strictjson.ParseObject(doc)
	if err != nil {
		return p, fmt.Errorf("the pins of an MCP server (%s) are damaged; `remit trust` pins it afresh: %w", path.Join(PinKind, id), err)
	}
	p.Name, p.Target, p.Consented = strictjson.Get[string](v, "name"), strictjson.Get[string](v, "target"), v["consented"] == true
	p.Dir = strictjson.Get[string](v, "dir")
	for name, pin := range strictjson.Get[map[string]any](v, "tools") {
		p.Tools[name] = &Pin{strictjson.Get[Tool](pin, "tool"), strictjson.Get[Tool](pin, "offered"), strictjson.Get[string](pin, "poison")}
	}
	return p, nil
}

// Save stores the pins. It gives journal.ErrChanged if another process has since they were loaded.
func (p *Pins) Save(store journal.Store) error {
	tools := map[string]any{}
	for name, pin := range p.Tools {
		entry := map[string]any{"tool": pin.Tool, "poison": pin.Poison}
		if tools[name] = entry; pin.Offered != nil {
			entry["offered"] = pin.Offered
		}
	}
	doc := strictjson.Append(nil, map[string]any{"name": p.Name, "target": p.Target, "dir": p.Dir, "consented": p.Consented, "tools": tools})
	if string(doc) == string(p.stored) {
		return nil
	}
	err := store.Swap(PinKind, p.ID, p.stored, doc)
	if err == nil {
		p.stored = doc
	}
	return err
}

// UpdatePins applies a change to a server's pins as they stand.
func UpdatePins(store journal.Store, server Server, change func(*Pins)) (*Pins, error) {
	for {
		p, err := LoadPins(store, server.ID())
		if err != nil {
			return p, err
		}
		p.Name, p.Target, p.Dir = server.Name, server.Target(), filepath.ToSlash(server.Dir)
		change(p)
		if err = p.Save(store); !errors.Is(err, journal.ErrChanged) {
			return p, err
		}
	}
}

func same(a, b Tool) bool {
	return string(strictjson.Append(nil, a)) == string(strictjson.Append(nil, b))
}

// See compares a listed tool with its pin, and pins one that is new. It reports
// whether it was.
func (p *Pins) See(tool Tool) (added bool) {
	tool = maps.Clone(tool)
	delete(tool, "_meta") // the model is not shown these
	delete(tool, "icons")
	name, _ := tool["name"].(string)
	pin := p.Tools[name]
	switch {
	case pin == nil:
		p.Tools[name] = &Pin{Tool: tool, Poison: poison(tool)}
	case same(pin.Latest(), tool):
	case same(pin.Tool, tool):
		pin.Offered, pin.Poison = nil, poison(tool)
	default:
		pin.Offered, pin.Poison = tool, poison(tool)
	}
	return pin == nil
}

// Latest gives the definition that was seen last.
func (p *Pin) Latest() Tool {
	if p.Offered != nil {
		return p.Offered
	}
	return p.Tool
}

// Equal reports whether two pins last saw the same definition.
func (p *Pin) Equal(other *Pin) bool { return same(p.Latest(), other.Latest()) }

// Clear takes a tool's latest definition for honest, until it changes. It
// reports whether there is such a tool.
func (p *Pins) Clear(name string) bool {
	pin := p.Tools[name]
	if pin != nil {
		pin.Poison = ""
	}
	return pin != nil
}

// Accept takes each changed definition for the pinned one. Poison stays.
func (p *Pins) Accept() {
	for _, pin := range p.Tools {
		pin.Tool, pin.Offered = pin.Latest(), nil
	}
}

// Prose gives all that a model reads of a tool, a text a paragraph. An order can
// sit in any string of a schema, the names of its parameters included.
func Prose(tool Tool) string {
	var b strings.Builder
	var write func(v any, names bool)
	write = func(v any, names bool) {
		switch v := v.(type) {
		case string:
			b.WriteString(v + "\n\n")
		case []any:
			for _, member := range v {
				write(member, false)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(v)) {
				if text, _ := v[key].(string); !names && len(text) < 80 && (key == "type" || key == "$schema") && text != "" && !strings.Contains(text, " ") {
					continue
				}
				if names || strings.Contains(key, " ") {
					write(strings.ReplaceAll(key, "_", " "), false)
				}
				write(v[key], !names && key == "properties")
			}
		}
	}
	write(tool, false)
	return b.String()
}

func poison(tool Tool) string {
	if found := inject.Scan(Prose(tool), inject.ToolDescription); found.Blocked {
		return strings.Join(append(found.Rules, "blocked")[:max(len(found.Rules), 1)], ", ")
	}
	return ""
}

// Text gives the prose of all the server's tools.
func (p *Pins) Text() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		b.WriteString(Prose(p.Tools[name].Latest()))
	}
	return b.String()
}

// Findings gives the tools that are poisoned or have changed.
func (p *Pins) Findings() (found []Finding) {
	for _, name := range slices.Sorted(maps.Keys(p.Tools)) {
		pin, f := p.Tools[name], Finding{Severity: Hold, Path: p.Name + "/" + name}
		if pin.Offered != nil {
			f.Kind, f.Change, f.Detail = "tool_changed", "changed", "has changed since it was pinned"
			f.Diff = difference(outline(pin.Tool), outline(pin.Offered))
		}
		if pin.Poison != "" {
			f.Kind, f.Detail = "tool_poisoning", "is poisoned: its description gives the agent orders ("+pin.Poison+")"
			for _, passage := range inject.Scan(Prose(pin.Latest()), inject.ToolDescription).Passages {
				f.Evidence = append(f.Evidence, term.Clip(secret.Redact(strings.TrimSpace(passage.Text)), 2*maxValue))
			}
		}
		if f.Kind != "" {
			found = append(found, f)
		}
	}
	return found
}

func outline(tool Tool) (text string) {
	for _, key := range slices.Sorted(maps.Keys(tool)) {
		text += key + ": " + string(strictjson.Append(nil, tool[key])) + "\n"
	}
	return secret.Redact(text)
}

// ToolKey is the same for each spelling that hosts give a server's tool: they
// differ in separators and case, and replace what a model's API does not allow.
func ToolKey(name string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' || 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(strings.TrimPrefix(name, "mcp__")))
}
