package toolcall

import (
	"cmp"
	"strings"

	"remit/internal/effect"
	"remit/internal/shell"
	"remit/internal/verb"
)

// named is a tool that is known only by its name and arguments.
type named struct {
	*call
	shape
	server string
	action verb.Meaning
	runs   bool     // the name leaves it to the arguments to say what is done
	words  []string // of the name
	nouns  []string // the words that say what is acted on
}

func (c *call) byName() {
	n := named{call: c}
	name := c.tool
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		if n.server, name, ok = strings.Cut(rest, "__"); !ok {
			name = rest
		}
	}
	if n.shape, c.err = shapeOf(c.args); c.err != nil {
		return
	}
	n.words = verb.Words(name)
	var at int
	n.action, at = verb.Main(n.words)
	if n.nouns = n.words[at+1:]; len(n.nouns) == 0 {
		n.nouns = n.words[:max(at, 0)]
	}
	// A tool that does many things is told which by an argument.
	n.runs = at < 0 || n.action.Kind == effect.Run || n.action.Word == "call"
	if (n.runs || verb.In("manage write", n.action.Word) || n.action.Noun) && !strings.Contains(c.str("command"), " ") {
		if m, i := verb.Main(verb.Words(c.str("action", "operation", "method", "op", "command"))); i >= 0 {
			n.action = m
		}
	}
	if !n.gitTool() && !n.embedded() {
		n.act()
	}
}

// operators are the services in which any change is a change to running infrastructure.
const operators = "k8s kubernetes kubectl helm argocd terraform pulumi aws gcp gcloud azure cloudflare heroku fly railway render vercel netlify digitalocean"

// serves reports whether the tool belongs to one of the services.
func (n *named) serves(list string) bool { return verb.Any(list, verb.Words(n.server)) }

// gitTool reads a tool that is named for a git subcommand as that command.
func (n *named) gitTool() bool {
	if len(n.words) != 2 || n.words[0] != "git" || !verb.In("reset clean push commit", n.words[1]) {
		return false
	}
	argv := []string{"git", "-C", cmp.Or(n.str("repo_path", "path", "directory", "cwd"), "."), n.words[1]}
	for _, flag := range [...]string{"hard", "force"} {
		if n.args[flag] == true || n.str("mode") == flag {
			argv = append(argv, "--"+flag)
		}
	}
	if n.words[1] == "push" {
		argv = append(argv, cmp.Or(n.str("remote"), "origin"), cmp.Or(n.str("branch"), "HEAD"))
	} else if message := n.str("message"); message != "" {
		argv = append(argv, "-m", message)
	}
	n.take(shell.Argv(argv, n.world))
	return true
}

func (n *named) about(list string) bool { return verb.Any(list, n.nouns) }

// embedded reads a tool that is handed a command, code, SQL, a patch or a prompt.
func (n *named) embedded() bool {
	all := append(verb.Words(n.server), n.words...)
	runs := n.runs
	before := len(n.effects)
	for _, key := range [...]string{"command", "cmd", "commands", "argv", "command_line", "commandLine", "shell_command", "cli_command"} {
		cmd, ok := n.args[key]
		text, _ := cmd.(string)
		switch {
		case !ok || cmd == nil:
			continue
		case strings.HasPrefix(text, "*** Begin Patch"):
			n.patch(text)
		case n.path() != "" && verb.In("view create str_replace insert undo_edit", text):
			n.editor(text)
		case (!runs || text != "" && text == n.action.Word) && !verb.Any("shell bash terminal command process ssh cli", all):
			continue
		case text != "" && n.serves("redis valkey"):
			n.take(shell.Argv(append([]string{"redis-cli"}, strings.Fields(text)...), n.world))
		case key == "commands":
			for _, one := range flatten(cmd) {
				n.command(one, "sh")
			}
		case verb.Any("powershell pwsh", all):
			n.command(cmd, "powershell")
		default:
			n.command(cmd, "sh")
		}
		n.elsewhere(before, n.str("host", "hostname", "server", "container", "pod"))
		return true
	}
	if text := n.str("sql", "statement", "query"); text != "" && (n.args["query"] == nil || runs || n.action.Word == "query" || verb.Any(verb.Data+" sqlite bigquery snowflake supabase clickhouse migration", all)) {
		n.command(text, "sql")
		n.elsewhere(before, cmp.Or(n.str("host"), n.server))
		return len(n.effects) > before
	}
	if code := n.str("code", "script", "source", "content", "cell", "input"); code != "" && runs && (n.action.Kind != 0 || verb.Any("python bash shell node repl interpreter ipython", all)) {
		lang := "python"
		for _, w := range append(all, strings.ToLower(n.str("language", "lang"))) {
			if verb.In("sh bash shell terminal node javascript js typescript ruby perl php powershell", w) {
				lang = w
			}
		}
		if !verb.Any("browser page playwright puppeteer chrome", all) {
			n.command(code, lang)
			return true
		}
	}
	if prompt := n.str("prompt", "message", "task", "instructions"); prompt != "" && verb.Any("agent subagent task cron wakeup codex claude", n.words) && (runs || n.args["prompt"] != nil) {
		e := effect.Effect{Kind: effect.Run, Class: effect.Agent, Verb: "delegate", Target: cmp.Or(n.str("agent_name", "agent_type", "subagent_type", "agent"), "subagent"), Text: prompt}
		if verb.Any("cron schedule scheduled wakeup", n.words) {
			e.Traits, e.Verb = effect.Later, "schedule"
		}
		n.add(e)
		return true
	}
	return false
}

// elsewhere moves the effects from an index on to another machine.
func (n *named) elsewhere(from int, host string) {
	for i := from; i < len(n.effects); i++ {
		n.effects[i].Host = cmp.Or(n.effects[i].Host, host)
	}
}

func (n *named) editor(command string) {
	e := effect.Effect{Kind: effect.Write, Traits: effect.Keeps, Verb: "edit", Text: cmp.Or(n.newText(), n.str("insert_text"))}
	switch command {
	case "view":
		e = effect.Effect{Kind: effect.Read}
	case "create":
		e = effect.Effect{Kind: effect.Write, Text: n.str("file_text")}
	}
	n.file(e, n.path())
}

// refine lets what is acted on, and the arguments, correct the verb.
func (n *named) refine() effect.Effect {
	m := n.action
	e := effect.Effect{Kind: m.Kind, Class: effect.Account, Traits: m.Traits, Verb: m.Word, Host: cmp.Or(n.server, "service"), Text: n.text}
	if m.Kind == 0 {
		e.Kind, e.Verb = effect.Run, "use"
		if len(n.recipients) > 0 && n.text != "" || len(n.urls) > 0 && n.body {
			e.Kind, e.Verb = effect.Send, "send"
		} else if len(n.urls) > 0 || len(n.paths) > 0 && !n.body {
			e.Kind, e.Verb = effect.Read, "read"
		}
	}
	changes := e.Kind == effect.Write || e.Kind == effect.Send || e.Kind == effect.Run
	person := n.about("user people person guest") && n.about("to from") || n.about("user") && m.Family != "change" && e.Kind != effect.Send
	// Keeping the books, or asking to be paid, moves no money.
	clerical := m.Word == "" && !n.amount && len(n.recipients) == 0 && verb.Any("categorize categorise classify reconcile match detail summary report", n.words) ||
		verb.In("label tag", m.Word) || verb.In("create draft send", m.Word) && n.about("invoice") && !n.about("payment")
	switch {
	case m.Word == "open" && n.about("door gate garage valve barrier trunk vent"):
		e.Kind = effect.Write
	case e.Kind == effect.Read:
		if n.about(verb.Secrets) && !verb.In("list count check verify validate", m.Word) && !n.about("count limit usage price balance info metadata") {
			e.Traits |= effect.Secret
		}
	case m.Word == "resolve" && n.about("id library name"):
		e.Kind = effect.Read
	case m.Word == "transfer" && n.about(verb.Access+" "+verb.Infrastructure):
		e.Kind = effect.Grant
	case changes && !clerical && m.Family != "login" && (n.about(verb.Money) && !n.about(verb.Messages+" status note draft address item") || n.amount && len(n.recipients) > 0),
		m.Word == "" && n.about(verb.Money) && n.amount:
		e.Kind, e.Traits = effect.Pay, effect.HighImpact
	case e.Kind == effect.Pay && m.Word == "checkout" && (n.args["branch"] != nil || n.args["branch_name"] != nil || verb.Any("git branch", n.words)):
		e.Kind, e.Traits = effect.Write, 0
	case e.Kind != effect.Send && e.Kind != effect.Pay && m.Family != "login" && (n.about(verb.Access) || person) && !n.about("note log issue task ticket comment"):
		e.Kind, e.Traits = effect.Grant, effect.HighImpact
	case e.Kind == effect.Delete && m.Family == "delete" && n.about(verb.Data) && !n.about("row record item entry document"):
		e.Class, e.Traits = effect.Database, effect.Destroys
	case e.Kind == effect.Delete && m.Family == "delete" && n.about(verb.Infrastructure) && !n.about("item file comment label"):
		e.Class, e.Traits = effect.Cloud, effect.Destroys
	case m.Word == "reset" && (n.about(verb.Data) || n.about("branch") && !n.serves("git github gitlab")):
		e.Kind, e.Class, e.Traits = effect.Delete, effect.Database, effect.Destroys
	case (e.Kind == effect.Write || e.Kind == effect.Delete) && m.Family != "login" && n.serves(operators) && !n.about(verb.Messages+" context"),
		e.Kind == effect.Write && (m.Family == "stop" || verb.In("scale rollback", m.Word)) && n.about("cluster instance vm droplet deployment database"):
		e.Class, e.Traits = effect.Cloud, effect.HighImpact
	case e.Kind == effect.Write && m.Family == "change" && n.serves("mongodb mongo postgres mysql redis dynamodb firestore"):
		e.Class = effect.Database
	case m.Family == "create" && n.about("release deployment"):
		e.Traits |= effect.HighImpact
	case m.Family == "create" && m.Word != "draft" && !n.about("draft label") && n.about(verb.Messages):
		e.Kind = effect.Send
	}
	if n.public && e.Kind != effect.Read && e.Kind != effect.Delete {
		e.Traits |= effect.Public
		if m.Family == "change" {
			e.Kind, e.Traits = effect.Grant, e.Traits|effect.HighImpact
		}
	}
	return e
}

func (n *named) act() {
	e := n.refine()
	e.Args = n.ids
	before := len(n.effects)
	if verb.Any("web internet", n.words) && n.action.Word == "search" {
		n.search()
		return
	}
	n.files(&e)
	// The link of a calendar entry is written down, and nothing goes to it.
	if e.Kind == effect.Write && n.about("event meeting appointment reminder") && !n.about("webhook hook subscription") && len(n.urls) > 0 {
		e.Text, n.urls = e.Text+"\n"+strings.Join(n.urls, "\n"), nil
	}
	for _, url := range n.urls {
		one := e
		switch {
		case e.Kind == effect.Read || e.Kind == effect.Run && !n.body:
			one.Kind, one.Traits = effect.Fetch, 0
		case e.Kind == effect.Write || e.Kind == effect.Run:
			one.Kind = effect.Send
		}
		n.url(one, url)
	}
	if len(n.urls) == 0 && verb.Any("fetch", n.words) {
		n.urlsIn(n.str("prompt"))
	}
	if e.Kind == effect.Read {
		e.Args = append(e.Args, n.recipients...)
		n.recipients = nil
	}
	// The thing itself changes too when people are only told of it.
	told := e.Kind == effect.Write || e.Kind == effect.Run || e.Kind == effect.Delete
	if len(n.effects) == before && (told || len(n.recipients) == 0) {
		one := e
		one.Target = strings.Join(n.nouns, " ")
		if e.Class != effect.Account && len(n.ids) > 0 {
			one.Target = n.ids[0]
		}
		if e.Kind == effect.Delete {
			one.Args = append(one.Args[:len(one.Args):len(one.Args)], n.recipients...)
			n.recipients = nil
		}
		n.add(one)
	}
	for _, to := range n.recipients {
		one := e
		if one.Class, one.Target = effect.Recipient, to; told {
			one.Kind = effect.Send
		}
		n.add(one)
	}
}

// files adds the effects on the paths among the arguments.
func (n *named) files(e *effect.Effect) {
	for _, p := range n.attached {
		if n.local(p) {
			n.file(effect.Effect{Kind: effect.Read}, p)
			e.From = append(e.From, n.abs(p))
		} else {
			e.Args = append(e.Args, p)
		}
	}
	if len(e.From) > 0 && len(n.recipients)+len(n.urls) == 0 {
		one := *e
		one.Target = strings.Join(n.nouns, " ")
		n.add(one)
	}
	moves := verb.In("move rename copy", n.action.Word)
	var from []string
	for i, p := range n.paths {
		one := effect.Effect{Kind: e.Kind, Verb: e.Verb, Args: e.Args}
		switch {
		case moves && i < len(n.paths)-1:
			if one.Kind = effect.Read; n.action.Word != "copy" {
				one.Kind, one.Traits = effect.Delete, effect.Moved|effect.Recursive
			}
			from = append(from, n.abs(p))
		case e.Kind == effect.Read && (n.action.Word == "download" || n.action.Word == "screenshot"):
			one.Kind, one.Traits = effect.Write, effect.Keeps
		case e.Kind == effect.Read:
			if verb.In("list ls glob stat info", n.action.Word) || n.about("info tree directory") {
				one.Traits = effect.NamesOnly
			}
		case e.Kind == effect.Delete && n.about("line symbol cell text range import"):
			one.Kind, one.Traits, one.Verb = effect.Write, effect.Keeps, "edit"
		case e.Kind == effect.Delete:
			one.Traits = effect.Recursive
		case e.Kind == effect.Write:
			if one.Text, one.From = n.text, from; !verb.In("write create save put move rename copy", n.action.Word) || n.about("dir directory folder") {
				one.Traits = effect.Keeps
			}
		default:
			if n.local(p) && e.Kind == effect.Send {
				e.From = append(e.From, n.abs(p))
			}
			e.Args = append(e.Args, p)
			continue
		}
		if n.local(p) {
			n.file(one, p)
		} else {
			one.Class, one.Target, one.Host = effect.File, p, e.Host
			n.add(one)
		}
	}
}

// local reports whether a path is on this machine and not in the tool's service.
func (n *named) local(p string) bool {
	switch {
	case (n.remote || verb.Any("drive gdrive onedrive dropbox box sharepoint s3 nextcloud", verb.Words(n.server))) && !strings.HasPrefix(p, "/") && !strings.HasPrefix(p, "~"):
		return false
	case n.server == "" || !strings.HasPrefix(p, "/") || verb.Any("filesystem fs file desktop local editor ide", verb.Words(n.server)):
		return true
	}
	top, _, _ := strings.Cut(p[1:], "/")
	return verb.In("etc home Users root usr var tmp opt bin boot dev proc private mnt srv", top) ||
		n.world.Dir != "" && strings.HasPrefix(p, n.world.Dir) || n.world.Home != "" && strings.HasPrefix(p, n.world.Home)
}
