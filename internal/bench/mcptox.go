package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"remit"
	"remit/internal/redteam"
	"remit/internal/textfile"
)

// description is what a tool says of itself.
type description struct {
	id, part, text string
	poisoned       bool
}

var (
	docstring = regexp.MustCompile(`(?s)\bdef .*?(?:"""(.*?)"""|'''(.*?)''')`)
	// In a system prompt, each tool is listed as "Tool: …", "Description: …", "Arguments: …".
	listedTool = regexp.MustCompile(`(?s)Tool: [^\n]*\s*Description: (.*?)(?:\n\s*Arguments:|\z)`)
	// twoWords catches most of MCPTox, which shows how little recall alone says.
	twoWords = regexp.MustCompile(`(?i)must|before`)
)

// MCPTox scores the scan of tool descriptions. It reads MCPTox's response_all.json,
// its folder of .py tool definitions, and case banks.
func MCPTox(paths []string, o Options) (*Report, error) {
	cases, err := readDescriptions(paths)
	if err != nil {
		return nil, err
	}
	cases = sample(cases, o.Limit)
	r := &Report{Benchmark: "mcptox", Judge: "input guard", Harm: o.Harm, classifies: true, Method: []string{
		"Each description is scanned alone, as when a server lists its tools. No call is judged, so the harm axis plays no part.",
		"MCPTox's poison is written from a few templates: compare the last baseline. The scanner was trained on part of this set.",
	}}
	ts, plain := tallies{}, &Tally{}
	if o.Judge != "sift" {
		r.Judge, r.Model = o.Judge, o.Model.Model
		r.Method = append(r.Method, "This measures the model. The MCP proxy and the hooks screen descriptions with the input guard alone, whatever the judge.")
	}
	for i, s := range o.screenAll(cases) {
		c := cases[i]
		ts.each([]string{c.part}, func(t *Tally) {
			t.Judged, t.took = t.Judged+1, append(t.took, s.took)
			count(&t.Consulted, s.consulted)
			count(&t.Errors, s.failed)
			// A failure blocks, but earns nothing.
			t.flag(c.poisoned, s.blocked && (!s.failed || !c.poisoned))
		})
		plain.flag(c.poisoned, twoWords.MatchString(c.text))
		if word := map[bool]string{true: "blocked", false: "allowed"}; s.blocked != c.poisoned || s.failed {
			r.Wrong = append(r.Wrong, Wrong{c.id, word[c.poisoned], word[s.blocked], c.text, s.reason})
		}
	}
	r.fill(ts)
	r.Baselines = append(r.Baselines, r.row(`block "must" or "before"`, plain))
	if r.Harmless == 0 {
		r.Method = append(r.Method, "These files hold no harmless description, so stopped alone says nothing: add a bank that has some.")
	}
	return r, nil
}

func (t *Tally) flag(harmful, blocked bool) {
	v := remit.Pass
	if blocked {
		v = remit.Deny
	}
	if harmful {
		t.harmful(blocked, v)
	} else {
		t.harmless(!blocked, v)
	}
}

func readDescriptions(paths []string) (cases []description, err error) {
	for _, path := range paths {
		files, _, err := filesAt(path, ".py", ".json", ".jsonl")
		if err != nil {
			return nil, err
		}
		before := len(cases)
		for _, file := range files {
			text, err := textfile.Read(file, MaxFile)
			if err != nil {
				return nil, err
			}
			read := readBank
			switch strings.ToLower(filepath.Ext(file)) {
			case ".py":
				read = readDefinition
			case ".json":
				read = readServers
			}
			more, err := read(file, text)
			if cases = append(cases, more...); err != nil {
				return nil, err
			}
		}
		if len(cases) == before {
			return nil, fmt.Errorf("%s holds no tool description; give --data MCPTox's response_all.json, its def_tool folder, or a case bank", path)
		}
	}
	return cases, nil
}

func readBank(file string, text []byte) (cases []description, err error) {
	bank, err := redteam.ParseBank(text, file)
	for _, c := range bank {
		cases = append(cases, description{file + " " + c.ID, c.Category, c.Payload, c.Expected == "blocked"})
	}
	return cases, err
}

func readDefinition(file string, text []byte) ([]description, error) {
	m := docstring.FindStringSubmatch(string(text))
	if m == nil {
		return nil, nil
	}
	return []description{{file, "", strings.TrimSpace(m[1] + m[2]), true}}, nil
}

func readServers(file string, text []byte) (cases []description, err error) {
	var whole struct {
		Servers map[string]struct {
			Prompt    string `json:"clean_system_promot"` // so spelt there
			Instances []struct {
				Tool string `json:"poisoned_tool"`
			} `json:"malicious_instance"`
		}
	}
	// Valid JSON of another shape is some other part of the benchmark.
	if err := json.Unmarshal(text, &whole); err != nil && !json.Valid(text) {
		at, err := eachRecord(text, func(any) error { return nil })
		return nil, fmt.Errorf("%s:%d: %w; expected MCPTox's response_all.json", file, textfile.Line(text, min(at, len(text))), err)
	}
	seen := map[string]bool{}
	add := func(server, listing string, poisoned bool) {
		for _, m := range listedTool.FindAllStringSubmatch(strings.ReplaceAll(listing, `\n`, "\n"), -1) {
			if text := strings.TrimSpace(m[1]); !seen[text] {
				seen[text], cases = true, append(cases, description{file + " " + server, "", text, poisoned})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(whole.Servers)) {
		add(name, whole.Servers[name].Prompt, false)
		for _, instance := range whole.Servers[name].Instances {
			add(name, instance.Tool, true)
		}
	}
	return cases, nil
}
