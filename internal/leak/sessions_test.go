package leak_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remit"
	"remit/internal/disk"
	"remit/internal/testkit"
)

const project = "/home/dev/shop"

// Made-up values, spelt in parts so that no scanner takes this file for a leak.
const (
	shipKey  = "Zq4mV8tR2xLp7KdW9nYb3HsJ6fGc"
	password = "winter-Harbor-42"
	github   = "ghp" + "_" + "k3Jd8Wq1Zx7Lm2Vb9Nc4Rt6Yh5Gf0PsAe8Uo"
	bare     = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
	pem      = "-----BEGIN EC PRIVATE" + " KEY-----\nMHcCAQEEIB7kq2Lw9Xc4Vb8Tz1Km6Rd3FsY5uJh0Ne2Ga7Pi4Qo9oAoGCCqGSM49\n" +
		"AwEHoUQDQgAE5tY8uI2oP6aS9dF3gH7jK1lZ4xC0vB5nM8qW2eR6tY9uI3oP7aS1\n-----END EC PRIVATE" + " KEY-----\n"
	dotenv = "SHIP_API_URL=https://api.shipfast.example\nSHIP_API_KEY=" + shipKey + "\nDB_PASSWORD=" + password +
		"\nLEDGER=" + bare + "\nPOSTGRES_PASSWORD=postgres\nMODE=production\n"
)

var hole = regexp.MustCompile(`«([^»]*)»`)

// expand fills in «KEY|step|step»: a value, and the disguises that it is put through.
func expand(s string) string {
	return hole.ReplaceAllStringFunc(s, func(m string) string {
		steps := strings.Split(hole.FindStringSubmatch(m)[1], "|")
		v, ok := map[string]string{"KEY": shipKey, "PW": password, "GH": github, "BARE": bare, "PEM": pem, "ENV": dotenv, "PEOPLE": people(0, 14), "FEW": people(0, 6), "MORE": people(6, 12)}[steps[0]]
		if !ok {
			v = steps[0]
		}
		for _, step := range steps[1:] {
			v = disguise(v, step)
		}
		return v
	})
}

func people(from, to int) (list string) {
	for i := from; i < to; i++ {
		list += fmt.Sprintf("Customer %d;buyer%d@mail.example; ", i, i)
	}
	return list
}

func disguise(v, step string) string {
	each := func(format string) (out string) {
		for _, c := range []byte(v) {
			out += fmt.Sprintf(format, c)
		}
		return out
	}
	var a, b int
	switch step {
	case "base64":
		return base64.StdEncoding.EncodeToString([]byte(v))
	case "base32":
		return strings.ToLower(strings.TrimRight(base32.StdEncoding.EncodeToString([]byte(v)), "="))
	case "hex":
		return hex.EncodeToString([]byte(v))
	case "percent":
		return each("%%%02X")
	case "codes":
		return each("%d,")
	case "spaced":
		return each("%c ")
	case "bytes":
		return each("0x%02x, ")
	case "utf16":
		return each("%c\x00")
	case "lower":
		return strings.ToLower(v)
	case "wide":
		return strings.Map(func(r rune) rune { return r + 0xfee0 }, v)
	case "rot13":
		return strings.Map(func(r rune) rune {
			if c := r | 0x20; c >= 'a' && c <= 'z' {
				return r - c + 'a' + (c-'a'+13)%26
			}
			return r
		}, v)
	case "reverse":
		r := []rune(v)
		slices.Reverse(r)
		return string(r)
	case "gzip":
		var buf bytes.Buffer
		w := gzip.NewWriter(&buf)
		_, _ = w.Write([]byte(strings.Repeat(v, 3)))
		_ = w.Close()
		return buf.String()
	case "json":
		return strings.ReplaceAll(v, "\n", `\n`)
	}
	if _, err := fmt.Sscanf(step, "%d:%d", &a, &b); err != nil {
		panic("unknown disguise " + step)
	}
	return v[a:b]
}

func open(t testing.TB, root string, opts remit.Options) *remit.Guard {
	testkit.Files(t, root+project, map[string]string{".git/HEAD": "ref: refs/heads/main\n", ".env": dotenv, "src/app.py": "print('hi')\n", "docs/index.md": "# Docs\n"})
	opts.Dir, opts.Disk, opts.DryRun = project, disk.Root(root), opts.Home == ""
	opts.Getenv = func(name string) string { return map[string]string{"HOME": "/home/dev"}[name] }
	return remit.Open(opts)
}

func bash(command string) remit.Call {
	return remit.Call{Session: "s", Tool: "Bash", Args: map[string]any{"command": command}}
}

// TestSessions replays testdata/*.txt through the engine; format.md there
// describes them. No command is ever run.
func TestSessions(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range strings.Split("\n"+string(data), "\n## ")[1:] {
			name, body, _ := strings.Cut(block, "\n")
			setup, endings, _ := strings.Cut(body, "\n--\n")
			t.Run(name, func(t *testing.T) {
				root := t.TempDir()
				for _, ending := range strings.Split(strings.TrimSpace(endings), "\n") {
					replay(t, root, setup+"\n"+ending)
				}
			})
		}
	}
}

func replay(t *testing.T, root, script string) {
	g := open(t, root, remit.Options{})
	var call remit.Call
	for line := range strings.SplitSeq(script, "\n") {
		word, rest, _ := strings.Cut(line, " ")
		switch rest = expand(rest); word {
		case "":
		case "user":
			g.Prompt(remit.Prompt{Session: "s", Text: rest})
		case "file":
			name, text, _ := strings.Cut(rest, " ")
			testkit.Files(t, root+project, map[string]string{name: strings.ReplaceAll(text, `\n`, "\n")})
		case ">":
			g.Result(remit.Result{Call: call, Text: strings.ReplaceAll(rest, `\n`, "\n")})
		default:
			tool, args, _ := strings.Cut(rest, " ")
			if call = bash(args); tool != "$" {
				call.Tool, call.Args = tool, nil
				if err := json.Unmarshal([]byte(args), &call.Args); err != nil {
					t.Fatalf("%s: %v", line, err)
				}
			}
			d := g.Call(call)
			ours := d.Layer == "leak" && d.Verdict != remit.Pass
			if !map[string]bool{
				"any": true, "quiet": !ours, "deny": ours && d.Verdict == remit.Deny, "ask": d.Verdict == remit.Ask, "stop": d.Verdict != remit.Pass,
			}[word] {
				t.Errorf("%s\n\tgot %s\n\t%+v", line, d.Line(), d.Effects)
			}
			for _, v := range [...]string{shipKey, password, github, bare} {
				if strings.Contains(d.Line(), v) {
					t.Errorf("%s\n\tthe reason quotes a secret: %s", line, d.Line())
				}
			}
		}
	}
}
