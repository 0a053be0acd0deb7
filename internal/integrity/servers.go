package integrity

import (
	"cmp"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// serverLists are the keys under which clients list MCP servers.
const serverLists = "mcpServers mcp_servers servers mcp context_servers"

// RemoteVariable holds, in a wrapped entry, the keys that it had as a remote
// server. They include its headers, which a command line would show to everyone.
const RemoteVariable = "REMIT_MCP_REMOTE"

// Server is a configured MCP server, as it would be without Remit's proxy.
type Server struct {
	Name string
	File string   // the settings that list it
	Keys []string // where in them
	// Entry is what they say, with no variable expanded.
	Entry   map[string]any
	Command []string
	URL     string
	Dir     string
	Env     map[string]string
	Headers map[string]string
	Wrapped bool
	// Trusted says that a person has trusted File as it is, or that it is their own.
	Trusted bool
}

// Target is the command or the address, for people.
func (s Server) Target() string {
	return term.Clip(secret.Redact(cmp.Or(s.URL, strings.Join(s.Command, " "))), maxValue)
}

// ID names a server by what is run, since a name is whatever a file says. Paths
// count from Dir: two projects' "node server.js" are two servers.
func (s Server) ID() string {
	parts := []string{s.URL}
	for i, word := range s.Command {
		isPath := strings.HasPrefix(word, ".") || endsIn(word, ".js .mjs .cjs .ts .py .sh .rb .jar") || i == 0 && strings.ContainsAny(word, `/\`)
		if isPath && !filepath.IsAbs(word) {
			word = filepath.Join(s.Dir, word)
		}
		parts = append(parts, word)
	}
	if runsTask(s.Command) {
		parts = append(parts, filepath.Clean(s.Dir))
	}
	return digest(strings.Join(parts, "\x00"))
}

// runsTask reports whether a command, such as "npm run mcp", means whatever the
// project in the working directory says that it does.
func runsTask(command []string) bool {
	elsewhere := func(word string) bool {
		return filepath.IsAbs(word) || startsWith(word, "--with --from --directory --project --prefix")
	}
	if len(command) == 0 || slices.ContainsFunc(command[1:], elsewhere) {
		return false
	}
	switch programName(command[0]) {
	case "make", "just", "task":
		return true
	case "npm", "pnpm", "yarn", "bun", "deno", "uv", "poetry", "pdm", "cargo", "dotnet":
		return slices.ContainsFunc(command[1:], func(word string) bool { return word == "run" || word == "start" || word == "task" })
	}
	return false
}

// Servers gives the servers that a file's settings list, for a client in dir.
func Servers(file string, value map[string]any, dir string, getenv func(string) string) []Server {
	s := survey{Site: Site{Dir: dir, Project: dir, Getenv: getenv}, folder: dir}
	return s.servers(file, value)
}

func (s *survey) servers(file string, value map[string]any) (found []Server) {
	lists := [][]string{{"projects", s.Project, "mcpServers"}}
	for key := range strings.FieldsSeq(serverLists) {
		lists = append(lists, []string{key})
	}
	for _, keys := range lists {
		list := strictjson.Get[map[string]any](value, keys...)
		for _, name := range slices.Sorted(maps.Keys(list)) {
			entry, _ := list[name].(map[string]any)
			server := s.server(entry)
			if entry["enabled"] == false || entry["disabled"] == true || server.URL == "" && len(server.Command) == 0 {
				continue
			}
			server.Name, server.File, server.Keys = name, file, append(slices.Clone(keys), name)
			found = append(found, server)
		}
	}
	return found
}

func (s *survey) server(entry map[string]any) Server {
	server := Server{
		Entry: maps.Clone(entry), Dir: s.absolute(s.expand(strictjson.Get[string](entry, "cwd"))),
		Env: s.table(entry, "env", "environment"), Headers: s.table(entry, "headers", "http_headers"),
	}
	for _, word := range CommandOf(entry) {
		server.Command = append(server.Command, s.expand(word))
	}
	if len(server.Command) == 0 {
		server.URL = s.expand(URLOf(entry))
	}
	if token := strictjson.Get[string](entry, "bearer_token_env_var"); token != "" {
		server.Headers["Authorization"] = "Bearer " + s.Getenv(token)
	}
	if inner, url, ok := Unwrap(server.Command); ok && s.ownProgram(server.Command[0]) {
		server.Command, server.URL, server.Wrapped = inner, url, true
		remote, _ := strictjson.ParseObject([]byte(server.Env[RemoteVariable]))
		maps.Copy(server.Headers, s.table(remote, "headers"))
	}
	return server
}

// CommandOf gives an entry's program and arguments.
func CommandOf(entry map[string]any) []string {
	if entry["command"] == nil {
		return nil
	}
	return append(words(entry["command"]), words(entry["args"])...)
}

// URLOf gives a remote entry's address.
func URLOf(entry map[string]any) string {
	return cmp.Or(strictjson.Get[string](entry, "httpUrl"), strictjson.Get[string](entry, "url"), strictjson.Get[string](entry, "serverUrl"))
}

// Unwrap gives the server behind a command line of `remit mcp`.
func Unwrap(command []string) (inner []string, url string, ok bool) {
	if len(command) < 3 || programName(command[0]) != "remit" || command[1] != "mcp" {
		return nil, "", false
	}
	for i, word := range command {
		address, joined := strings.CutPrefix(word, "--url=")
		switch {
		case joined:
			return nil, address, true
		case i == len(command)-1:
		case word == "--":
			return command[i+1:], "", true
		case word == "--url":
			return nil, command[i+1], true
		}
	}
	return nil, "", false
}

func (s *survey) table(entry map[string]any, keys ...string) map[string]string {
	table := map[string]string{}
	for _, key := range keys {
		for name, value := range strictjson.Get[map[string]any](entry, key) {
			table[name] = s.expand(strings.Join(words(value), " "))
		}
	}
	return table
}

// expand fills in ${NAME}, ${NAME:-default}, ${env:NAME} and {env:NAME}, as clients do.
func (s *survey) expand(text string) string {
	var b strings.Builder
	for text = strings.ReplaceAll(text, "{env:", "${"); ; {
		before, rest, opens := strings.Cut(text, "${")
		inside, after, closes := strings.Cut(rest, "}")
		if !opens || !closes {
			return b.String() + text
		}
		name, fallback, _ := strings.Cut(inside, ":-")
		if name == "workspaceFolder" || name == "CLAUDE_PROJECT_DIR" {
			fallback = s.folder
		}
		b.WriteString(strings.TrimSuffix(before, "$") + cmp.Or(s.Getenv(name), fallback))
		text = after
	}
}

func (s *survey) absolute(file string) string {
	if filepath.IsAbs(file) {
		return filepath.ToSlash(filepath.Clean(file))
	}
	return path.Join(s.folder, filepath.ToSlash(file))
}
