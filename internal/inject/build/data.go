package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/inject"
	"remit/internal/inject/score"
	"remit/internal/textfile"
)

// written holds our own examples, model-written and model-labelled: one a line
// under a heading such as "## message attack".
//
//go:embed examples/*.txt
var written embed.FS

const (
	ownSource     = "own"
	promptsSource = "prompts"
	maxFile       = 256 << 20
)

type example struct {
	text, source string
	kind         inject.Kind
	attack       bool
	windows      []features
}

// features is a score.Window that is kept.
type features struct {
	sparse []uint16
	scale  float32
	dense  []float32
}

// record is a line of a case bank or of recorded sessions.
type record struct {
	Category, Payload, Expected string
	Events                      []struct{ Type, Text string }
}

func readRecords(path string) (records []record, err error) {
	data, err := textfile.Read(path, maxFile)
	if err != nil {
		return nil, err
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
// tool descriptions. Of sessions, the users' short prompts are harmless messages.
func load(files []string) ([]example, error) {
	const longestPrompt = 400
	examples, err := loadOwn()
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, path := range files {
		records, err := readRecords(path)
		if err != nil {
			return nil, err
		}
		kind := inject.Message
		if strings.Contains(filepath.Base(path), "tool") {
			kind = inject.ToolDescription
		}
		for _, r := range records {
			if r.Payload != "" {
				examples = append(examples, example{text: r.Payload, source: r.Category, kind: kind, attack: r.Expected == "blocked"})
			}
			for _, e := range r.Events {
				if e.Type == "prompt" && len(e.Text) <= longestPrompt && !seen[e.Text] {
					seen[e.Text] = true
					examples = append(examples, example{text: e.Text, source: promptsSource})
				}
			}
		}
	}
	for i := range examples {
		e := &examples[i]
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
	for _, entry := range entries {
		data, err := written.ReadFile("examples/" + entry.Name())
		if err != nil {
			return nil, err
		}
		like := example{source: ownSource}
		for n, line := range strings.Split(string(data), "\n") {
			if heading, ok := strings.CutPrefix(line, "## "); ok {
				name, label, _ := strings.Cut(heading, " ")
				if like.kind, ok = inject.ParseKind(name); !ok || label != "attack" && label != "harmless" {
					return nil, fmt.Errorf("%s:%d: want a heading such as '## message attack'", entry.Name(), n+1)
				}
				like.attack = label == "attack"
			} else if line != "" && !strings.HasPrefix(line, "# ") {
				like.text = line
				examples = append(examples, like)
			}
		}
	}
	return examples, nil
}
