package install

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"remit/internal/strictjson"
)

// tomlFile is edited as text, which keeps its comments. Each edit is parsed
// back, so a layout that the edit does not know gives an error and no damage.
type tomlFile struct {
	path         string
	before, text []byte
	values       map[string]any
}

func readTOML(path string) (*tomlFile, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	t := &tomlFile{path: path, before: text, text: text}
	if err := toml.Unmarshal(text, &t.values); err != nil {
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := bad.Position()
			path += ":" + strconv.Itoa(line)
		}
		return nil, fmt.Errorf("%s: %w; the file was left as it is, so mend it and try again", path, err)
	}
	return t, nil
}

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// set gives a key a string or a boolean.
func (t *tomlFile) set(table []string, key string, value any) error {
	path := append(slices.Clone(table), key)
	if strictjson.Get[any](t.values, path...) == value {
		return nil
	}
	header, line := headerOf(table), key+" = "+string(strictjson.Append(nil, value))
	text, newline := string(t.text), "\n"
	if bytes.Contains(t.text, []byte("\r\n")) {
		newline = "\r\n"
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += newline
	}
	// The table's body runs to the next header.
	section := regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(header) + `.*\n((?:[ \t]*(?:[^\[\s].*|\r)?\n)*)`)
	if at := section.FindStringSubmatchIndex(text); at != nil {
		body := regexp.MustCompile(`(?m)^[ \t]*`+key+`[ \t]*=.*\n`).ReplaceAllString(text[at[2]:at[3]], "")
		text = text[:at[2]] + line + newline + body + text[at[3]:]
	} else {
		text = strings.TrimLeft(text+newline, "\r\n") + header + newline + line + newline
	}
	var values map[string]any
	if toml.Unmarshal([]byte(text), &values) != nil || strictjson.Get[any](values, path...) != value {
		return fmt.Errorf("%s is laid out in a way that Remit cannot edit: put `%s` under %s yourself", t.path, line, header)
	}
	t.text, t.values = []byte(text), values
	return nil
}

func headerOf(table []string) string {
	names := slices.Clone(table)
	for i, name := range names {
		if !bareKey.MatchString(name) {
			names[i] = string(strictjson.AppendString(nil, name))
		}
	}
	return "[" + strings.Join(names, ".") + "]"
}

// drop takes out a table that is laid out as set writes one: its header, the
// blank line before that, and the keys right after it.
func (t *tomlFile) drop(table []string) {
	section := regexp.MustCompile(`(?m)^(?:\r?\n)?` + regexp.QuoteMeta(headerOf(table)) + `\r?\n(?:\w+ = .*\n)*`)
	text := append([]byte{}, section.ReplaceAll(t.text, nil)...)
	var values map[string]any
	if len(strictjson.Get[map[string]any](t.values, table...)) == bytes.Count(section.Find(t.text), []byte(" = ")) &&
		toml.Unmarshal(text, &values) == nil && len(text) < len(t.text) {
		t.text, t.values = text, values
	}
}
