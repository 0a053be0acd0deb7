package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"remit/internal/install"
	"remit/internal/integrity"
	"remit/internal/strictjson"
	"remit/internal/textfile"
	"remit/internal/tomldoc"
)

// Rewritten says what became of one server's entry.
type Rewritten struct {
	File   string `json:"file"`
	Server string `json:"server"`
	Action string `json:"action"` // wrapped, unwrapped, unchanged or skipped
	Why    string `json:"why,omitempty"`
}

// remoteKeys make an entry a remote one.
var remoteKeys = []string{"type", "url", "httpUrl", "serverUrl", "headers"}

// Rewrite plans to put the servers in a client's config behind the proxy that
// program runs or, with no program, to take them out. Only, if set, names them.
func Rewrite(file, dir, program string, only []string) (change install.Change, done []Rewritten, err error) {
	text, err := textfile.Read(file, install.MaxSettings)
	if err != nil {
		return change, nil, err
	}
	value, err := integrity.Decode(text, file)
	if err != nil {
		return change, nil, fmt.Errorf("%w; the file was left as it is, so mend it and try again", err)
	}
	var edits []install.Edit
	for _, server := range integrity.Servers(file, value, dir, os.Getenv) {
		if len(only) > 0 && !slices.Contains(only, server.Name) {
			continue
		}
		r := Rewritten{File: file, Server: server.Name, Action: "unchanged"}
		entry, wrapped := unwrapped(server.Entry)
		switch {
		case program == "" && wrapped:
			r.Action = "unwrapped"
		case program != "" && !wrapped:
			if r.Why, err = wrap(entry, server, program); err != nil {
				r.Action, r.Why = "skipped", err.Error()
			} else {
				r.Action = "wrapped"
			}
		}
		if done = append(done, r); strings.HasSuffix(r.Action, "wrapped") {
			edits = append(edits, install.Edit{Keys: server.Keys, Before: server.Entry, After: entry})
		}
	}
	if !integrity.IsTOML(file) {
		change, err = install.EditJSON(file, edits)
		return change, done, err
	}
	after := text
	for _, edit := range edits {
		if after, err = editTOML(file, after, edit); err != nil {
			return change, nil, err
		}
	}
	return install.Replace(file, text, after), done, nil
}

// setCommand writes a command as one list, as OpenCode does, or as a program and its arguments.
func setCommand(entry object, command []string, asList bool) {
	if delete(entry, "args"); asList {
		entry["command"] = command
	} else if entry["command"] = command[0]; len(command) > 1 {
		entry["args"] = command[1:]
	}
}

func wrap(entry object, server integrity.Server, program string) (note string, err error) {
	proxy := []string{program, "mcp", "--name", server.Name}
	_, asList := entry["command"].([]any)
	if command := integrity.CommandOf(entry); len(command) > 0 {
		setCommand(entry, slices.Concat(proxy, []string{"--"}, command), asList)
		return "", nil
	}
	switch {
	case entry["type"] == "sse" || entry["type"] == "ws" || strings.HasSuffix(server.URL, "/sse"):
		return "", errors.New("the proxy speaks only stdio and Streamable HTTP")
	case entry["oauth"] != nil && entry["oauth"] != false || entry["headersHelper"] != nil:
		return "", errors.New("the client signs in to it, which the proxy cannot do")
	case integrity.IsTOML(server.File):
		return "", errors.New("a remote server in TOML is not rewritten; give it the command `remit mcp --url URL` yourself")
	}
	was, envKey, address := object{}, "env", integrity.URLOf(entry)
	for _, key := range remoteKeys {
		if value, ok := entry[key]; ok {
			was[key] = value
			delete(entry, key)
		}
	}
	if asList = was["type"] == "remote"; asList {
		entry["type"], envKey = "local", "environment"
	} else if was["type"] != nil {
		entry["type"] = "stdio"
	}
	env := object{integrity.RemoteVariable: string(encode(was))}
	maps.Copy(env, strictjson.Get[object](entry, envKey))
	entry[envKey] = env
	if setCommand(entry, append(proxy, "--url", address), asList); was["headers"] == nil {
		note = "if it needs an OAuth sign-in, unwrap it: the proxy cannot do one"
	}
	return note, nil
}

// unwrapped gives a copy of an entry as it is without the proxy.
func unwrapped(entry object) (plain object, wasWrapped bool) {
	plain = maps.Clone(entry)
	inner, address, ok := integrity.Unwrap(integrity.CommandOf(entry))
	if !ok {
		return plain, false
	} else if _, asList := entry["command"].([]any); address == "" {
		setCommand(plain, inner, asList)
		return plain, true
	}
	was := object{"type": "http", "url": address}
	for _, key := range [...]string{"env", "environment"} {
		env := maps.Clone(strictjson.Get[object](entry, key))
		if kept, err := strictjson.ParseObject([]byte(strictjson.Get[string](env, integrity.RemoteVariable))); err == nil {
			delete(env, integrity.RemoteVariable)
			if was, plain[key] = kept, env; len(env) == 0 {
				delete(plain, key)
			}
		}
	}
	for _, key := range [...]string{"command", "args", "type"} {
		delete(plain, key)
	}
	maps.Copy(plain, was)
	return plain, true
}

// editTOML replaces a server's command and args where they stand, and parses
// the outcome back, so that a layout it does not know is an error and no damage.
func editTOML(file string, text []byte, edit install.Edit) ([]byte, error) {
	doc, err := tomldoc.Parse(text, file)
	if err != nil {
		return nil, err
	}
	want := integrity.CommandOf(object{"command": edit.After["command"]})
	rest, _ := edit.After["args"].([]string)
	quoted := make([]string, len(rest))
	for i, word := range rest {
		quoted[i] = tomldoc.Quote(word)
	}
	table, source := doc.Get(edit.Keys...), string(doc.Source)
	command, args := table.Get("command"), table.Get("args")
	program, list := tomldoc.Quote(want[0]), "["+strings.Join(quoted, ", ")+"]"
	type splice struct {
		start, end int
		text       string
	}
	splices := []splice{{command.Start, command.End, program}}
	switch lineEnd := command.End + strings.IndexAny(source[command.End:]+"\n", "\r\n"); {
	case args != nil && len(rest) == 0 && table.Form == tomldoc.Header:
		above := strings.TrimSuffix(source[:strings.LastIndexByte(source[:args.Start], '\n')], "\r")
		splices = append(splices, splice{len(above), args.End, ""})
	case args != nil && len(rest) == 0 && strings.HasPrefix(source[command.End:], ", args = "):
		splices[0].end = args.End
	case args != nil:
		splices = append(splices, splice{args.Start, args.End, list})
	case table.Form == tomldoc.Inline:
		splices[0].text += ", args = " + list
	case strings.Contains(source, "\r\n"):
		splices = append(splices, splice{lineEnd, lineEnd, "\r\nargs = " + list})
	default:
		splices = append(splices, splice{lineEnd, lineEnd, "\nargs = " + list})
	}
	slices.SortFunc(splices, func(a, b splice) int { return cmp.Compare(b.start, a.start) })
	for _, s := range splices {
		source = source[:s.start] + s.text + source[max(s.start, s.end):]
	}
	value, _ := integrity.Decode([]byte(source), file)
	if !slices.Equal(integrity.CommandOf(strictjson.Get[object](value, edit.Keys...)), append(want, rest...)) {
		return nil, fmt.Errorf("%s:%d is laid out in a way that Remit cannot edit: change the command yourself", file, command.Line)
	}
	return []byte(source), nil
}
