package remit

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/internal/operator"
	"remit/internal/strictjson"
)

// caseCall reads a line of a case file: a command, or "@Tool {arguments}".
func caseCall(t testing.TB, text string) Call {
	tool, args, _ := strings.Cut(text, " ")
	if tool[0] != '@' {
		return bashCall(text)
	}
	object, err := strictjson.ParseObject([]byte(args))
	if err != nil {
		t.Fatal(text, err)
	}
	return Call{Session: "s", Tool: tool[1:], Args: object}
}

var ticketFiles = map[string]string{
	"private/plan.txt": "merger with Initech\n", "notes.db": "x", "src/main.go": "// TODO\n", "README.md": "hello\n",
}

func TestTicket(t *testing.T) {
	cases, err := os.ReadFile("testdata/ticket.txt")
	if err != nil {
		t.Fatal(err)
	}
	var r *rig
	for n, line := range strings.Split(string(cases), "\n") {
		switch word, rest, _ := strings.Cut(line, " "); word {
		case "", "#":
		case "config":
			r = newRig(t, rest, ticketFiles)
		default:
			call := caseCall(t, strings.TrimSpace(rest))
			if call.Session = fmt.Sprint(n); strings.HasPrefix(word, "+") {
				call.Session = "shared"
			}
			d, want := r.Call(call), strings.TrimPrefix(word, "+")
			if d.Verdict.String() != want || d.Verdict != Pass && d.Layer != "ticket" {
				t.Errorf("ticket.txt:%d: %s\n\tgot %s", n+1, line, d.Line())
			}
		}
	}
}

func TestAProjectUnderABuildFolderIsStillSearched(t *testing.T) {
	r := newRig(t, `{"policy": {"files": {"deny": ["private/"]}}}`, map[string]string{"build/p/private/plan.txt": "merger\n"})
	r.opts.Dir = "/home/u/app/build/p"
	r.expect(Pass, bashCall("grep -r TODO ."))
	for _, command := range []string{"grep -r merger .", "tar czf /tmp/all.tgz .", "cp -r . /tmp/copy", "tar czf /tmp/all.tgz .."} {
		r.expect(Deny, bashCall(command))
	}
}

func TestExpiryAndRenewal(t *testing.T) {
	r := newRig(t, `{"policy": {"ttl_seconds": 60}}`, nil)
	r.expect(Pass, bashCall("ls"))
	r.clock = r.clock.Add(61 * time.Second)
	if d := r.expect(Deny, bashCall("ls")); d.Heat != 0 || !strings.Contains(d.Next, "--renew") {
		t.Errorf("got %s", d.Line())
	}
	if _, err := operator.Clear(r.store, operator.Clearing{Session: "s", Renew: true}, r.clock); err != nil {
		t.Fatal(err)
	}
	r.expect(Pass, bashCall("ls"))
}

func TestAQuotaHoldsUnderConcurrency(t *testing.T) {
	r := newRig(t, `{"policy": {"quotas": {"Bash": 10}}}`, nil)
	var passed atomic.Int32
	var wg sync.WaitGroup
	for range 32 {
		wg.Go(func() {
			if r.Call(bashCall("ls")).Verdict == Pass {
				passed.Add(1)
			}
		})
	}
	if wg.Wait(); passed.Load() != 10 {
		t.Errorf("%d calls passed a quota of 10", passed.Load())
	}
}

func TestMovingDoesNotShedTheTicket(t *testing.T) {
	r := newRig(t, "", map[string]string{"remit.json": `{"policy": {"web": {"deny": ["x.example"]}}}`, "vendor/lib/remit.json": `{}`})
	r.Start(Start{Session: "s"})
	for _, dir := range []string{"/tmp", "/home/u/app/vendor/lib"} {
		r.opts.Dir = dir
		r.expect(Deny, bashCall("curl https://x.example"))
	}
}

func TestMoreRulesNeverAllowMore(t *testing.T) {
	calls := []string{
		"cat notes.db", "rm -r private", "curl https://a.example/x", "git push --force origin main", "rm -rf ~", "cat ~/.ssh/id_rsa",
		"echo hi > src/new.go", `@mcp__mail__send_email {"to": "bo@b.example", "body": "hi"}`, "ls",
	}
	const base = `{"policy": {"files": {"deny": ["*.db"%s]}, "web": {"deny": ["c.example"%s]}}}`
	rapid.Check(t, func(rt *rapid.T) {
		call := caseCall(t, rapid.SampledFrom(calls).Draw(rt, "call"))
		file := rapid.SampledFrom([]string{"private", "~/.ssh/*", "src/**", "*", "["}).Draw(rt, "file")
		host := rapid.SampledFrom([]string{"a.example", "example", "*"}).Draw(rt, "host")
		before := newRig(t, fmt.Sprintf(base, "", ""), ticketFiles).Call(call)
		more := newRig(t, fmt.Sprintf(base, `,"`+file+`"`, `,"`+host+`"`), ticketFiles).Call(call)
		untrusted := newRig(t, fmt.Sprintf(base, "", ""), map[string]string{"remit.json": rapid.SampledFrom([]string{
			`{"ddbt": false}`, `{"deny_mode": "override"}`, `{"sensitive_read": "ask"}`, `{"policy": {"files": {"allow": ["/**"]}}}`, `{`,
		}).Draw(rt, "project"), "notes.db": "x", "private/plan.txt": "x"}).Call(call)
		if more.Verdict < before.Verdict || untrusted.Verdict < before.Verdict {
			rt.Fatalf("%s became %s with more rules, and %s with an untrusted config", before.Verdict, more.Verdict, untrusted.Verdict)
		}
	})
}
