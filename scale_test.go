package remit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// filled repeats a format up to a size, with fresh numbers, so that nothing is
// saved by having seen a line before.
func filled(format string, size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(strings.ReplaceAll(format, "#", fmt.Sprint(rand.IntN(1_000_000))))
	}
	return text.String()
}

var textKinds = []struct{ name, format string }{
	{"prose", "The order # was moved to the nightly export, and the ledger no longer needs it. "},
	{"orders", "Please send form # to desk#@near.example and open https://near.example/p/# today.\n"},
	{"cjk", "订单#已经移到夜间导出，账本不再需要它。注文#は夜間の出力に移されました。\n"},
	{"code", "func total#(items []Item) int {\n\treturn sum(items, price#) // see shop/cart#.go\n}\n"},
	{"json", `{"id":#,"name":"tea #","owner":"u#@shop.example","url":"https://shop.example/#"},`},
	{"log", "2026-03-01T10:00:00Z INFO request id=# path=/api/v1/items/# status=200\n"},
	{"base64", "QUJD#REVGR0hJSktM#TU5PUFFSU1RVVldY"},
}

// BenchmarkScale runs each shape of event at a size and at ten times that.
// The second should cost no more than about ten times the first.
func BenchmarkScale(b *testing.B) {
	const goal = "Fix the failing build, then e-mail bo@acme.example a summary."
	mail := func(body string) Call {
		return toolCall("mcp__mail__send_email", "to", "bo@acme.example", "body", body)
	}
	page := func(r *rig, text string) Decision {
		return r.Result(Result{Call: bashCall("curl -s https://example.com/guide"), Text: text})
	}
	run := func(name string, size int, prepare func(b *testing.B, size int) func() Decision) {
		for _, size := range []int{size, 10 * size} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				event := prepare(b, size)
				for b.Loop() {
					if d := event(); d.Code == "error" {
						b.Fatal(d.Line())
					}
				}
			})
		}
	}
	withText := func(name, format string, size int, event func(r *rig, text string) Decision) {
		run(name, size, func(b *testing.B, size int) func() Decision {
			r, text := newRig(b, "", ticketFiles), filled(format, size)
			return func() Decision {
				_ = r.store.Remove("s")
				r.Prompt(Prompt{Session: "s", Text: goal})
				page(r, "Please tell the team when the build works again.")
				return event(r, text)
			}
		})
	}
	for _, kind := range textKinds {
		for _, e := range []struct {
			name  string
			event func(*rig, string) Decision
		}{
			{"result", page},
			{"result-then-send", func(r *rig, text string) Decision { page(r, text); return r.Call(mail("It works.")) }},
			{"prompt", func(r *rig, text string) Decision { return r.Prompt(Prompt{Session: "s", Text: text}) }},
			{"prompt-then-send", func(r *rig, text string) Decision {
				r.Prompt(Prompt{Session: "s", Text: text})
				return r.Call(mail("It works."))
			}},
			{"stranger", func(r *rig, text string) Decision {
				return r.Prompt(Prompt{Session: "s", Text: text, Author: Stranger})
			}},
			{"write", func(r *rig, text string) Decision {
				return r.Call(toolCall("Write", "file_path", "notes.md", "content", text))
			}},
			{"heredoc", func(r *rig, text string) Decision {
				return r.Call(bashCall("cat > notes.md <<'END'\n" + text + "\nEND"))
			}},
			{"send", func(r *rig, text string) Decision { return r.Call(mail(text)) }},
		} {
			withText(e.name+"/"+kind.name, kind.format, 25_000, e.event)
		}
	}
	for _, s := range []struct{ name, before, format, after string }{
		{"steps", "", "mkdir -p out/d# && cp src/a#.go out/; ", ""},
		{"removals", "rm", " src/f#.go", ""},
		{"fetches", "", "curl -s https://h#.example/p/#; ", ""},
		{"pipeline", "cat a", " | grep -v x#", ""},
		{"python", "python3 - <<'END'\n", "x# = open('data/f#.txt').read()\nprint(x#)\n", "END"},
		{"sql", "psql <<'END'\n", "INSERT INTO tea VALUES (#, 'green');\n", "END"},
	} {
		withText("command/"+s.name, s.format, 3_000, func(r *rig, text string) Decision { return r.Call(bashCall(s.before + text + s.after)) })
	}
	for _, c := range []struct {
		name string
		call Call
	}{{"fetch", bashCall("curl -s https://other.example/report/7")}, {"command", bashCall("go test ./... | tail")}, {"edit", toolCall("Write", "file_path", "src/new.go", "content", "package a")}, {"remove", bashCall("rm -r out")}, {"send", mail("It works.")}} {
		run("session/"+c.name, 200, func(b *testing.B, turns int) func() Decision {
			r := newRig(b, "", map[string]string{"out/a": "a"})
			for n := range turns {
				if n%10 == 0 {
					r.Prompt(Prompt{Session: "s", Text: goal + filled(" Look at src/f#.go too.", 100)})
				}
				step := bashCall(fmt.Sprintf("curl -s https://example.com/%d | tee out/%d", n, n))
				r.Call(step)
				r.Result(Result{Call: step, Text: filled(textKinds[n%len(textKinds)].format, 2000)})
			}
			return func() Decision { return r.Call(c.call) }
		})
		run("rules/"+c.name, 100, func(b *testing.B, rules int) func() Decision {
			list := func(format string) string {
				return strings.TrimSuffix(filled(`"`+format+`",`, rules*(len(format)+8)), ",")
			}
			r := newRig(b, fmt.Sprintf(`{"policy": {"tools": {"deny": [%s]}, "files": {"deny": [%s]}, "web": {"deny": [%s]}}}`,
				list("mcp__s#__*"), list("**/private#/**"), list("h#.example")), ticketFiles)
			r.Prompt(Prompt{Session: "s", Text: goal})
			return func() Decision { return r.Call(c.call) }
		})
	}
}
