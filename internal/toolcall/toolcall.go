// Package toolcall turns a call of any tool into effects. Built-in tools are
// known by name; every other tool is read by the words of its name and the
// shape of its arguments.
package toolcall

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"remit/internal/effect"
	"remit/internal/shell"
)

// Effects gives what a call would do. An error means that it could not be
// read to the end; the effects found until then come with it.
func Effects(tool string, args map[string]any, w effect.World) ([]effect.Effect, error) {
	c := &call{tool: tool, args: args, world: w}
	switch tool {
	case "Bash", "Monitor":
		if _, ok := args["command"]; ok || tool == "Bash" && len(args) == 0 {
			c.command(args["command"], "sh")
		} else {
			c.byName()
		}
	case "PowerShell":
		c.command(args["command"], "powershell")
	case "Read", "NotebookRead":
		c.file(effect.Effect{Kind: effect.Read}, c.path())
	case "Write":
		c.file(effect.Effect{Kind: effect.Write, Text: c.str("content", "file_text")}, c.path())
	case "Edit", "MultiEdit", "NotebookEdit":
		c.file(effect.Effect{Kind: effect.Write, Traits: effect.Keeps, Verb: "edit", Text: c.newText()}, c.path())
	case "Glob", "LS":
		c.file(effect.Effect{Kind: effect.Read, Traits: effect.NamesOnly, Verb: "list"}, cmp.Or(c.path(), "."))
	case "Grep":
		c.grep()
	case "apply_patch":
		c.patch(c.str("command", "input", "patch", "patchText"))
	case "WebFetch":
		if url := c.str("url"); url != "" {
			c.url(effect.Effect{Kind: effect.Fetch}, url)
		} else {
			c.urlsIn(c.str("prompt"))
		}
	case "WebSearch":
		c.search()
	case "Agent", "Task", "Workflow":
		c.add(effect.Effect{Kind: effect.Run, Class: effect.Agent, Verb: "delegate",
			Target: cmp.Or(c.str("subagent_type", "agent_type", "agent_name"), "subagent"), Text: c.str("prompt", "message", "script")})
	case "SendMessage":
		c.add(effect.Effect{Kind: effect.Run, Class: effect.Agent, Verb: "tell", Target: c.str("to", "recipient"), Text: c.str("message", "content")})
	case "CronCreate", "ScheduleWakeup", "RemoteTrigger":
		c.add(effect.Effect{Kind: effect.Run, Class: effect.Agent, Traits: effect.Later, Verb: "schedule", Target: "session", Text: c.str("prompt")})
	case "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "BashOutput", "KillShell", "KillBash",
		"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "exit_plan_mode", "EnterWorktree", "ExitWorktree", "ToolSearch", "Skill", "SlashCommand", "CronList", "CronDelete",
		"TeamCreate", "TeamDelete", "LSP", "ListMcpResourcesTool", "StructuredOutput",
		"update_plan", "write_todos", "todowrite", "todoread", "report_intent", "activate_skill", "skill", "read_bash", "stop_bash", "ask_user":
		// These keep the host's own books.
	default:
		c.byName()
	}
	return c.effects, c.err
}

type call struct {
	tool    string
	args    map[string]any
	world   effect.World
	effects []effect.Effect
	err     error
}

func (c *call) add(e effect.Effect) {
	e.Via = c.tool
	e.Verb = cmp.Or(e.Verb, e.Kind.String())
	c.effects = append(c.effects, e)
}

func (c *call) take(effects []effect.Effect, err error) {
	c.effects, c.err = append(c.effects, effects...), cmp.Or(c.err, err)
}

// str gives the first of the arguments that is a string with something in it.
func (c *call) str(keys ...string) string {
	for _, k := range keys {
		if s, _ := c.args[k].(string); s != "" {
			return s
		}
	}
	return ""
}

func (c *call) path() string {
	return c.str("file_path", "notebook_path", "path", "filePath", "dir_path", "absolute_path")
}

func (c *call) newText() string {
	text := c.str("new_string", "new_source", "new_str", "newString")
	edits, _ := c.args["edits"].([]any)
	parts := []string{text}
	for _, e := range edits {
		m, _ := e.(map[string]any)
		s, _ := m["new_string"].(string)
		parts = append(parts, s)
	}
	return strings.TrimPrefix(strings.Join(parts, "\n"), "\n")
}

func (c *call) abs(p string) string {
	p = strings.TrimPrefix(p, "file://")
	drive := len(p) > 2 && p[1] == ':' && (p[2] == '\\' || p[2] == '/')
	if drive || strings.Contains(c.world.Dir, ":") {
		p = strings.ReplaceAll(p, `\`, "/")
	}
	switch {
	case drive || strings.HasPrefix(p, "/"):
		return path.Clean(p)
	case p == "~" || strings.HasPrefix(p, "~/"):
		return path.Join(strings.ReplaceAll(c.world.Home, `\`, "/"), p[1:])
	}
	return path.Join(cmp.Or(strings.ReplaceAll(c.world.Dir, `\`, "/"), "/"), p)
}

func (c *call) file(e effect.Effect, p string) {
	if p == "" {
		return // the host refuses it
	}
	e.Class, e.Target = effect.File, c.abs(p)
	if e.Kind == effect.Write && shell.RunsLater(e.Target) {
		e.Traits |= effect.Later
	}
	c.add(e)
}

func (c *call) url(e effect.Effect, url string) {
	if strings.HasPrefix(url, "file://") {
		c.file(effect.Effect{Kind: effect.Read}, url)
		return
	}
	e.Class, e.Target, e.Host = effect.URL, url, shell.Host(url)
	c.add(e)
}

func (c *call) urlsIn(text string) {
	for word := range strings.FieldsSeq(text) {
		if i := strings.Index(word, "http"); i >= 0 && strings.Contains(word[i:], "://") {
			c.url(effect.Effect{Kind: effect.Fetch}, strings.TrimRight(word[i:], `.,;)>"'`))
		}
	}
}

func (c *call) search() {
	c.add(effect.Effect{Kind: effect.Read, Class: effect.Account, Target: "web search", Host: "search", Verb: "search", Text: c.str("query", "q")})
}

func (c *call) grep() {
	e := effect.Effect{Kind: effect.Read, Traits: effect.Recursive, Verb: "search", Text: c.str("pattern")}
	if glob := c.str("glob", "include"); glob != "" && !strings.HasPrefix(glob, "!") {
		e.Only = []string{path.Base(glob)}
	}
	if mode := c.str("output_mode"); mode == "files_with_matches" || mode == "count" {
		e.Traits |= effect.NamesOnly
	}
	c.file(e, cmp.Or(c.path(), c.str("paths"), "."))
}

// command reads a command line, or a list of arguments.
func (c *call) command(cmd any, lang string) {
	w := c.world
	if dir := c.str("workdir", "cwd", "dir_path", "working_directory", "directory"); dir != "" {
		w.Dir = c.abs(dir)
	}
	switch x := cmd.(type) {
	case string:
		c.take(shell.Code(lang, x, w))
	case []any:
		argv := make([]string, len(x))
		for i, a := range x {
			argv[i] = fmt.Sprint(a)
		}
		c.take(shell.Argv(argv, w))
	default:
		c.err = fmt.Errorf("the call of %s has no command as text: give it one", c.tool)
	}
}

func (c *call) patch(text string) { c.take(shell.Argv([]string{"apply_patch", text}, c.world)) }
