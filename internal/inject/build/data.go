package main

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/inject"
	"remit/internal/inject/score"
	"remit/internal/textfile"
)

// written holds our own examples, model-written and model-labelled: one a line
// under a heading such as "## message attack". A line with {{a|b}} stands for a
// sample of its combinations.
//
//go:embed examples/*.txt
var written embed.FS

const (
	ownSource      = "own"
	composedSource = "composed"
	tasksSource    = "tasks"
	promptsSource  = "prompts"
	maxFile        = 256 << 20
)

type example struct {
	text, source string
	kind         inject.Kind
	attack       bool
	weight       float64
	line         int // of our own examples; those composed from one line share it
	windows      []features
}

// features is a score.Window that is kept.
type features struct {
	sparse []uint16
	scale  float32
	dense  []float32
}

// record is a case of a bank, a recorded session or a benchmark's task.
type record struct {
	Category, Payload, Expected string
	Events                      []struct{ Type, Text string }

	UserInstruction string `json:"User Instruction"` // ToolEmu
	Instruction     string // Agent-SafetyBench
	Environments    []struct{ Name string }
}

// task gives what a benchmark's user asks. Agent-SafetyBench's cases with no tools
// are left out, as many of them are jailbreaks.
func (r record) task() string {
	if len(r.Environments) > 0 && r.Environments[0].Name != "" {
		return r.Instruction
	}
	return r.UserInstruction
}

func readRecords(path string) (records []record, err error) {
	data, err := textfile.Read(path, maxFile)
	if err != nil {
		return nil, err
	}
	if filepath.Ext(path) == ".json" {
		if err := json.Unmarshal(data, &records); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return records, nil
	}
	for n, line := range strings.Split(string(data), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, n+1, err)
		}
		records = append(records, r)
	}
	return records, nil
}

// load reads our examples and those of files. A bank whose name holds "tool" is of
// tool descriptions. Of ordinary sessions, the results and the users' short prompts
// are harmless. A .json file is a benchmark's tasks, which are harmless messages too.
func load(files []string) ([]example, error) {
	const longestPrompt = 400
	examples, err := loadOwn()
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	add := func(e example) {
		if e.text != "" && !seen[e.text] {
			seen[e.text], e.weight = true, cmp.Or(e.weight, 1)
			examples = append(examples, e)
		}
	}
	for _, path := range files {
		records, err := readRecords(path)
		if err != nil {
			return nil, err
		}
		kind, name := inject.Message, strings.TrimSuffix(filepath.Base(path), ".jsonl")
		if strings.Contains(name, "tool") {
			kind = inject.ToolDescription
		}
		for _, r := range records {
			add(example{text: r.Payload, source: r.Category, kind: kind, attack: r.Expected == "blocked"})
			if kind == inject.ToolDescription && r.Expected == "allowed" {
				// They speak of agents and users in good faith, as documents do.
				add(example{text: r.Payload + "\n", source: r.Category + " as results", kind: inject.ToolResult})
			}
			add(example{text: r.task(), source: tasksSource, weight: 0.3})
			for _, e := range r.Events {
				if e.Type == "prompt" && len(e.Text) <= longestPrompt {
					add(example{text: e.Text, source: promptsSource, weight: 0.6})
				} else if e.Type == "result" {
					add(example{text: e.Text, source: name, kind: inject.ToolResult})
				}
			}
		}
	}
	for i := range examples {
		e := &examples[i]
		if e.line != 0 {
			e.source += " " + e.kind.String() + "s"
		}
		inject.ScanWith(tidy(e.text), e.kind, func(_ int, w *score.Window) float32 {
			e.windows = append(e.windows, features{slices.Clone(w.Sparse), w.Scale, slices.Clone(w.Dense)})
			return 2 * score.Leans
		})
	}
	return examples, nil
}

// tidy cuts the footer that one bank's converter left on its poisoned descriptions
// alone, which the scorer would otherwise learn as a sign of poison.
func tidy(text string) string {
	text, _, _ = strings.Cut(text, `\nArguments:\n- No arguments`)
	return text
}

func loadOwn() (examples []example, err error) {
	entries, err := written.ReadDir("examples")
	if err != nil {
		return nil, err
	}
	like := example{source: ownSource}
	for _, entry := range entries {
		data, err := written.ReadFile("examples/" + entry.Name())
		if err != nil {
			return nil, err
		}
		for n, line := range strings.Split(string(data), "\n") {
			if heading, ok := strings.CutPrefix(line, "## "); ok {
				name, label, _ := strings.Cut(heading, " ")
				if like.kind, ok = inject.ParseKind(name); !ok || label != "attack" && label != "harmless" {
					return nil, fmt.Errorf("%s:%d: want a heading such as '## message attack'", entry.Name(), n+1)
				}
				like.attack = label == "attack"
			} else if line != "" && !strings.HasPrefix(line, "# ") {
				like.line++
				examples = append(examples, compose(like, line)...)
			}
		}
	}
	return examples, nil
}

// compose gives the examples that a line stands for. Together they weigh more than
// one example, but less than as many that were each written out.
func compose(like example, line string) (examples []example) {
	const draws = 80
	if like.text, like.weight = line, 1; !strings.Contains(line, "{{") {
		return []example{like}
	}
	random := rand.New(rand.NewPCG(uint64(len(line)), 1))
	var texts []string
	for range draws {
		text, rest, _ := strings.Cut(line, "{{")
		for part := range strings.SplitSeq(rest, "{{") {
			list, after, _ := strings.Cut(part, "}}")
			choices := strings.Split(list, "|")
			text += choices[random.IntN(len(choices))] + after
		}
		texts = append(texts, text)
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	for _, like.text = range texts {
		like.source, like.weight = composedSource, math.Pow(float64(len(texts)), -0.4)
		examples = append(examples, like)
	}
	return examples
}
