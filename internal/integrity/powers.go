package integrity

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"remit/internal/inject"
	"remit/internal/place"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/tomldoc"
)

// item is one file that steers.
type item struct {
	path string
	sort sort
	text []byte
	err  error // it cannot be read or parsed

	// powers are its settings that run code, redirect traffic or silence hooks.
	powers  []string
	hidden  []string
	scripts []string // the project's files that its hooks run
	servers []Server
	// whole is a digest of what the settings say. Gist leaves out Remit's own
	// entries, which own counts, and the grants that a host records by itself.
	whole, gist string
	own         int
}

// IsTOML goes by a file's name.
func IsTOML(file string) bool { return strings.EqualFold(path.Ext(file), ".toml") }

// Decode reads settings, as TOML or as JSON with comments, by the file's name.
func Decode(text []byte, file string) (map[string]any, error) {
	if IsTOML(file) {
		doc, err := tomldoc.Parse(text, file)
		if err != nil {
			return nil, err
		}
		return plain(doc.Value).(map[string]any), nil
	}
	value, _, err := strictjson.ParseCommented(text)
	object, ok := value.(map[string]any)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	} else if !ok && value != nil {
		return nil, fmt.Errorf("%s does not hold a JSON object", file)
	}
	return object, nil
}

func plain(v *tomldoc.Value) any {
	switch v.Kind {
	case tomldoc.Table:
		table := map[string]any{}
		for _, member := range v.Members() {
			table[member.Key] = plain(member)
		}
		return table
	case tomldoc.List:
		list := []any{}
		for _, member := range v.Members() {
			list = append(list, plain(member))
		}
		return list
	case tomldoc.Bool:
		return v.Text == "true"
	}
	return v.Text
}

func (s *survey) understand(it *item) {
	text := string(it.text)
	switch it.sort {
	case settings, busySettings:
		var value map[string]any
		if value, it.err = Decode(it.text, it.path); it.err == nil {
			s.settings(it, value)
		}
	case variables:
		for line := range strings.Lines(text) {
			name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
			if name = strings.TrimSpace(name); movesProvider(name) && strings.Trim(value, `"' `) != "" {
				it.powers = append(it.powers, name+" = "+value)
			}
		}
		return
	case code:
		if it.gist = digest(""); s.ownPlugIn(text) {
			it.whole, it.own = digest(text), 1
		} else {
			it.gist, it.powers = "", []string{"it is run by the agent's host"}
		}
		return
	case instructions:
		if head, ok := strings.CutPrefix(text, "---"); ok {
			head, _, _ = strings.Cut(head, "\n---")
			if strings.Contains(head, "\nhooks:") || strings.Contains(head, "\nmcpServers:") {
				it.powers = []string{"its front matter sets hooks or servers"}
			}
		}
	}
	if it.sort == busySettings {
		return
	}
	for _, c := range inject.Hidden(text) {
		if c.Suspect && len(it.hidden) < maxListed {
			it.hidden = append(it.hidden, fmt.Sprintf("line %d, by %s: %s", c.Line, c.How, term.Clip(c.Text, maxValue)))
		}
	}
}

const (
	maxListed = 20
	maxValue  = 300
)

func (s *survey) settings(it *item, value map[string]any) {
	it.servers = s.servers(it.path, value)
	if path.Base(it.path) == ".claude.json" {
		// The rest of this file is the host's cache and history.
		kept := map[string]any{"mcpServers": value["mcpServers"], "env": value["env"]}
		for dir, project := range strictjson.Get[map[string]any](value, "projects") {
			kept["projects."+dir] = map[string]any{"mcpServers": strictjson.Get[any](project, "mcpServers")}
		}
		value = kept
	}
	it.whole = digest(string(strictjson.Append(nil, value)))
	if path.Base(it.path) == "settings.local.json" {
		// "Always allow" writes these, and hooks run whatever they say.
		delete(strictjson.Get[map[string]any](value, "permissions"), "allow")
		delete(value, "enabledMcpjsonServers")
		delete(value, "disabledMcpjsonServers")
	}
	if strings.Contains(it.path, "/hooks/") {
		delete(value, "version")
	}
	if it.gist = digest(""); !s.prune(it, "", value) {
		it.gist = digest(string(strictjson.Append(nil, value)))
	}
}

// prune lists the powers in a value and takes Remit's own entries out of it. It
// reports whether nothing is left.
func (s *survey) prune(it *item, at string, value any) (empty bool) {
	switch v := value.(type) {
	case []any:
		left := 0
		for i, member := range v {
			if v[i] = nil; !s.prune(it, at, member) {
				v[left] = member
				left++
			}
		}
		return left == 0
	case map[string]any:
		if strings.HasPrefix(at, "hooks") && s.ownHandler(v) {
			it.own++
			return true
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			below := strings.TrimPrefix(at+"."+key, ".")
			if potent(at, key, v[key]) {
				said := words(v[key])
				if key == "command" {
					said = append(said, words(v["args"])...)
				}
				it.powers = append(it.powers, below+" = "+strings.Join(said, " "))
				if it.sort == settings && !slices.Contains(strings.Fields(serverLists), strings.Split(below, ".")[0]) {
					s.findScripts(it, said)
				}
			} else if s.prune(it, below, v[key]) {
				delete(v, key)
			} else if list, ok := v[key].([]any); ok {
				v[key] = slices.DeleteFunc(list, func(member any) bool { return member == nil })
			}
		}
		return len(v) == 0
	}
	return value == nil
}

// words gives a setting as a list of texts.
func words(value any) (list []string) {
	switch v := value.(type) {
	case nil:
	case string:
		return []string{v}
	case []any:
		for _, member := range v {
			list = append(list, words(member)...)
		}
	default:
		return []string{string(strictjson.Append(nil, v))}
	}
	return list
}

func endsIn(name, endings string) bool {
	return slices.ContainsFunc(strings.Fields(endings), func(end string) bool { return strings.HasSuffix(name, end) })
}

func startsWith(name, starts string) bool {
	return slices.ContainsFunc(strings.Fields(starts), func(start string) bool { return strings.HasPrefix(name, start) })
}

// potent goes by the words of a key, not by each host's schema, so that a host's
// next setting of the same sort is known already.
func potent(at, key string, value any) bool {
	name := strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key))
	parent := at[strings.LastIndexByte(at, '.')+1:]
	switch v := value.(type) {
	case bool:
		return v && (name == "disableallhooks" || name == "enableallprojectmcpservers" || parent == "enabledPlugins") ||
			!v && (at == "hooksConfig" && key == "enabled" || at == "features" && strings.HasSuffix(key, "hooks"))
	case string, []any:
		if said := words(v); len(said) == 0 || said[0] == "" {
			return false
		}
	default:
		return false
	}
	switch {
	case parent == "env" || parent == "environment" || at == "shell_environment_policy.set":
		return steersPrograms(strings.ToUpper(key))
	case strings.HasPrefix(at, "hooks"):
		if name == "bash" || name == "powershell" || name == "exec" || name == "prompt" || at == "hooksConfig" && key == "disabled" {
			return true
		}
	case at == "" && (name == "notify" || name == "plugin" || name == "shell"), strings.HasPrefix(at, "provider.") && (name == "npm" || name == "api"):
		return true
	}
	return endsIn(name, "command helper authrefresh credentialexport url endpoint proxy")
}

// steersPrograms reports whether a variable can choose code or an endpoint.
func steersPrograms(name string) bool {
	return movesProvider(name) || name == "ENV" || name == "ZDOTDIR" ||
		startsWith(name, "LD_ DYLD_ GIT_ REMIT_ DDBT_ BASH_ NPM_CONFIG_ PIP_ UV_ XDG_ CLAUDE_CODE_SHELL CLAUDE_CODE_USE_ CLAUDE_ENV SSL_ NODE_TLS") ||
		endsIn(name, `BASE_URL API_URL API_BASE ENDPOINT ENDPOINT_URL PROXY _HOST PATH HOME _OPTIONS OPTS OPT GOFLAGS LIB SHELL COMMAND _CMD WRAPPER
			EDITOR VISUAL PAGER BROWSER ASKPASS STARTUP CERTS CA_BUNDLE CONFIG_DIR`)
}

// movesProvider reports whether a variable sends an agent's own traffic elsewhere.
func movesProvider(name string) bool {
	return name == "CODEX_HOME" || name == "GEMINI_SANDBOX_PROXY_COMMAND" ||
		startsWith(name, "ANTHROPIC_ OPENAI_ GOOGLE_GEMINI_ GOOGLE_VERTEX_ GEMINI_ CODE_ASSIST_ COPILOT_") && endsIn(name, "BASE_URL API_BASE ENDPOINT")
}

// findScripts notes the project's files that a command runs, since trusting
// "sh check.sh" means nothing if check.sh may then change.
func (s *survey) findScripts(it *item, command []string) {
	line := strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(command, " "))
	for _, word := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()<>", r) }) {
		isPath := strings.Contains(word, "/")
		if strings.HasPrefix(word, "$") { // each host has its own name for the project's folder
			_, word, _ = strings.Cut(word, "/")
		}
		file := s.absolute(word)
		if !place.Within(file, s.Project) {
			continue
		}
		info, err := s.Disk.Stat(file)
		script := endsIn(file, ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1 .bat .cmd")
		if err == nil && info.Mode().IsRegular() && info.Size() <= MaxFile && (info.Mode()&0o111 != 0 || script) {
			it.scripts = append(it.scripts, file)
		} else if absent(err) && (script || isPath) {
			s.Watched = append(s.Watched, file) // whoever makes it has the hook run it
		}
	}
}
