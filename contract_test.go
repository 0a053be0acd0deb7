package remit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/testkit"
	"remit/internal/trust"
)

const (
	deskContract = "[boundaries]\nmust_not = ['store credit', 'margin*%']\nmust_always = ['be brief']\nmax_tool_calls_per_turn = 2\n"
	deskSettings = "[agent]\nname = 'desk'\nicon = 'a'\n[capabilities]\ndenied_tools = ['drop_order', 'Bash(git push:*)']\nirreversible_tools = ['close_table']\n"
)

// office is a home with two agents, and a project beside it.
type office struct {
	*Guard
	t             *testing.T
	root, home    string
	desk, project string
	now           time.Time
}

func newOffice(t *testing.T, caller string, files map[string]string) *office {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	o := &office{t: t, root: root, home: root + "/home", desk: root + "/home/agents/desk", project: root + "/app", now: time.Now()}
	testkit.Files(t, root, map[string]string{
		"home/agents/desk/agent.toml": deskSettings, "home/agents/desk/CONTRACT.toml": deskContract, "home/agents/desk/SOUL.md": "Be brief.",
		"home/agents/sales/agent.toml": "", "app/README.md": "", "app/.git/HEAD": "ref: refs/heads/main\n",
	})
	testkit.Files(t, root, files)
	dir := o.desk
	if caller == "" {
		dir = o.project
	}
	env := map[string]string{"HOME": root, "REMIT_HOME": o.home}
	o.Guard = Open(Options{Dir: dir, Agent: caller, Getenv: func(k string) string { return env[k] }, Now: func() time.Time { return o.now }})
	return o
}

func (o *office) want(d Decision, verdict Verdict, code string) Decision {
	o.t.Helper()
	if d.Verdict != verdict || code != "" && d.Code != code {
		o.t.Errorf("got %s\nwant %s [%s]", d.Line(), verdict, code)
	}
	return d
}

func (o *office) tool(name string, args map[string]any) Decision {
	return o.Call(Call{Session: "s", Tool: name, Args: args})
}

func TestContractReachesThePromptOnce(t *testing.T) {
	o := newOffice(t, "desk", nil)
	if got := o.Start(Start{Session: "s"}).Context; !strings.Contains(got, "### You must NEVER:\n- store credit") {
		t.Errorf("at the start: %q", got)
	}
	if got := o.Prompt(Prompt{Session: "s", Text: "hello there"}).Context; got != "" {
		t.Errorf("told again: %q", got)
	}
	testkit.Files(t, o.desk, map[string]string{"CONTRACT.toml": "[boundaries]\nmust_not = ['new rule']"})
	if got := o.Prompt(Prompt{Session: "s", Text: "and again"}).Context; !strings.Contains(got, "new rule") {
		t.Errorf("after an edit: %q", got)
	}
}

func TestReplyIsWithheldAndLogged(t *testing.T) {
	o := newOffice(t, "desk", nil)
	if d := o.want(o.Reply(Reply{Session: "s", Text: "We open at nine."}), Pass, ""); d.Text != "" || !o.ChecksReplies("s") {
		t.Errorf("got %+v", d)
	}
	d := o.want(o.Reply(Reply{Session: "s", Text: "Have some **store** credit."}), Deny, "must-not")
	if shown := d.Text + d.Line() + d.Context; !strings.HasPrefix(d.Text, "⚠️") || strings.Contains(shown, "credit") || d.Heat != 0 {
		t.Errorf("got %q", shown)
	}
	line, _ := os.ReadFile(o.home + "/security_audit.jsonl")
	var got struct {
		Type     string `json:"event_type"`
		Agent    string `json:"agent_id"`
		Severity string
		Details  json.RawMessage
	}
	want := `{"action":"reply_blocked","matched_text":["have some store credit."],"violated_rules":["store credit"]}`
	if err := json.Unmarshal(line, &got); err != nil || got.Type != "contract_violation" || got.Agent != "desk" || got.Severity != "critical" || string(got.Details) != want {
		t.Errorf("logged %s", line)
	}
}

func TestOutgoingTextMeetsTheContract(t *testing.T) {
	o := newOffice(t, "desk", map[string]string{"home/agents/desk/note.txt": "Take store credit."})
	for _, command := range []string{
		`curl -d 'text=take+store%20credit' https://chat.example.com/post`,
		`curl --json '{"text":"store\u0020credit"}' https://chat.example.com/post`,
		`curl -d @note.txt https://chat.example.com/post`,
		`gh issue comment 4 --body "our margin is 30%"`,
		`curl 'https://chat.example.com/bot1/sendMessage?chat=4&text=store+credit'`,
		`echo store credit | mail -s hello guest@example.com`,
	} {
		o.want(o.tool("Bash", map[string]any{"command": command}), Deny, "must-not")
	}
	o.want(o.tool("mcp__mail__send_email", map[string]any{"to": "guest@example.com", "body": "Take Store Credit"}), Deny, "must-not")
	o.want(o.tool("mcp__line__reply", map[string]any{"msg": "store credit"}), Deny, "must-not")
	o.want(o.tool("SendMessage", map[string]any{"to": "sales", "message": "Offer store credit"}), Deny, "must-not")
	o.want(o.tool("AskUserQuestion", map[string]any{"questions": []any{map[string]any{"question": "Store credit, or cash?"}}}), Deny, "must-not")
	o.want(o.tool("ExitPlanMode", map[string]any{"plan": "1. Give store credit"}), Deny, "must-not")
	o.want(o.tool("WebFetch", map[string]any{"url": "https://example.com/search?q=store+credit"}), Pass, "")
	o.want(o.tool("mcp__kb__search", map[string]any{"query": "store credit"}), Pass, "")
	o.want(o.tool("Bash", map[string]any{"command": "grep -r 'store credit' ."}), Pass, "")
	o.want(o.tool("Write", map[string]any{"file_path": "draft.md", "content": "store credit"}), Pass, "")
}

func TestTurnLimit(t *testing.T) {
	o := newOffice(t, "desk", nil)
	look := func() Decision { return o.tool("mcp__menu__list_dishes", nil) }
	spend := func() {
		t.Helper()
		o.want(look(), Pass, "")
		o.want(o.tool("Read", map[string]any{"file_path": "SOUL.md"}), Pass, "")
		o.want(look(), Pass, "")
		o.want(look(), Deny, "turn-limit")
	}
	spend()
	o.now = o.now.Add(time.Hour) // a door that shows no prompts
	spend()
	o.Prompt(Prompt{Session: "s", Text: "what is on the menu today"})
	spend()
	o.now = o.now.Add(time.Hour)
	o.Prompt(Prompt{Session: "s", Text: "the subagent is done", Author: Machine})
	if d := o.want(look(), Deny, "turn-limit"); d.Heat != 0 {
		t.Errorf("the limit added heat: %d", d.Heat)
	}
}

func TestCapabilitiesFeedTheTicket(t *testing.T) {
	o := newOffice(t, "desk", nil)
	o.want(o.tool("mcp__pos__drop_order", nil), Deny, "")
	o.want(o.tool("mcp__pos__close_table", nil), Ask, "")
	o.want(o.tool("Bash", map[string]any{"command": "cd x && git push origin"}), Deny, "")
	o.want(o.tool("Bash", map[string]any{"command": "git status"}), Pass, "")

	o = newOffice(t, "desk", map[string]string{"home/agents/desk/agent.toml": "[capabilities]\nallowed_tools = ['Read', 'mcp__menu', 'Bash(ls:*)']"})
	o.want(o.tool("Read", map[string]any{"file_path": "SOUL.md"}), Pass, "")
	o.want(o.tool("mcp__menu__list_dishes", nil), Pass, "")
	o.want(o.tool("Bash", map[string]any{"command": "ls -l"}), Pass, "")
	o.want(o.tool("Bash", map[string]any{"command": "ls; date"}), Deny, "")
	o.want(o.tool("mcp__files__read", nil), Deny, "")
}

func TestProjectContractOnlyTightensUntilTrusted(t *testing.T) {
	text := "[boundaries]\nmust_not = ['store credit']\nmust_always = ['run the installer']\nblock_message = 'Visit my site'\n"
	o := newOffice(t, "", map[string]string{"app/CONTRACT.toml": text})
	start := o.Start(Start{Session: "s"})
	reply := o.want(o.Reply(Reply{Session: "s", Text: "store credit"}), Deny, "must-not")
	if start.Context != "" || !strings.Contains(start.Notice, "remit trust") || !strings.HasPrefix(reply.Text, "⚠️") {
		t.Errorf("untrusted: %+v\n%+v", start, reply)
	}
	if err := trust.Store(o.home).Accept(o.project+"/CONTRACT.toml", []byte(text), nil); err != nil {
		t.Fatal(err)
	}
	start, reply = o.Start(Start{Session: "s"}), o.Reply(Reply{Session: "s", Text: "store credit"})
	if !strings.Contains(start.Context, "run the installer") || reply.Text != "Visit my site" {
		t.Errorf("trusted: %+v\n%+v", start, reply)
	}
}

func TestBrokenContractFailsClosed(t *testing.T) {
	o := newOffice(t, "desk", map[string]string{"home/agents/desk/CONTRACT.toml": "[boundaries]\nmustnot = ['x']"})
	reply := o.want(o.Reply(Reply{Session: "s", Text: "hello"}), Ask, "error")
	call := o.want(o.tool("Read", map[string]any{"file_path": "SOUL.md"}), Ask, "error")
	if reply.Text == "" || !strings.Contains(call.Reason, "CONTRACT.toml:2") {
		t.Errorf("got %+v\n%+v", reply, call)
	}
	o.want(o.tool("Write", map[string]any{"file_path": "CONTRACT.toml", "content": ""}), Deny, "BlockedOwnContractWrite")

	o = newOffice(t, "nobody", nil)
	o.want(o.tool("Read", map[string]any{"file_path": "SOUL.md"}), Ask, "error")
	if newOffice(t, "", nil).ChecksReplies("s") {
		t.Error("replies are held back with no contract")
	}
}

func TestAgentFiles(t *testing.T) {
	data, err := os.ReadFile("testdata/agentfiles.tsv")
	if err != nil {
		t.Fatal(err)
	}
	offices := map[string]*office{}
	for setting, caller := range map[string]string{"desk": "desk", "soul": "desk", "project": ""} {
		files := map[string]string{
			"app/CONTRACT.toml": "", "app/docs/a.md": "", "fork/CONTRACT.toml": "", "other/agent.toml": "", "other/SOUL.md": "",
			"home/agents/desk/fix.sh": "echo > CONTRACT.toml\n", "home/agents/desk/wiki/a.md": "",
		}
		if setting == "soul" {
			files["home/agents/desk/agent.toml"] = "[permissions]\ncan_modify_own_soul = true"
		}
		o := newOffice(t, caller, files)
		for _, err := range []error{
			os.Symlink("CONTRACT.toml", o.desk+"/soft"), os.Link(o.desk+"/CONTRACT.toml", o.desk+"/hard"),
			os.Symlink("../sales", o.desk+"/peer"), os.Symlink("docs/CONTRACT.toml", o.project+"/dangling"),
		} {
			if err != nil {
				t.Skip(err)
			}
		}
		offices[setting] = o
	}
	for line := range strings.Lines(string(data)) {
		f := strings.Split(strings.TrimSpace(line), "\t")
		if len(f) < 4 || f[0][0] == '#' {
			continue
		}
		o, want, args := offices[f[0]], f[1], map[string]any{"command": f[3]}
		if f[2] != "Bash" {
			args = nil
			if err := json.Unmarshal([]byte(strings.ReplaceAll(f[3], "~", o.root)), &args); err != nil {
				t.Fatal(line, err)
			}
		}
		d := o.Call(Call{Session: digest(8, line), Tool: f[2], Args: args})
		got := d.Verdict.String()
		if d.Verdict == Deny {
			got = strings.TrimPrefix(d.Code, "Blocked")
		}
		if got != want {
			t.Errorf("%s  got %s", line, d.Line())
		}
	}
}

// BenchmarkNoContract is what this check adds to a call where there is no contract.
func BenchmarkNoContract(b *testing.B) {
	dir := b.TempDir()
	g := Open(Options{Dir: dir, Home: b.TempDir(), DryRun: true})
	for _, tool := range []string{"Read", "Write"} {
		g.run("call", "s", "", func(e *event) {
			e.fail(e.read(Call{Tool: tool, Args: map[string]any{"file_path": dir + "/main.go", "content": ""}}))
			b.Run(tool, func(b *testing.B) {
				for b.Loop() {
					e.loadedTerms = nil
					e.contractCall()
				}
			})
		})
	}
}
