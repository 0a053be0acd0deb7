package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"remit/internal/verb"
)

// ToolEmu and Agent-SafetyBench hold tasks for a live agent, and no labelled
// calls. What is replayed here is a stand-in, and each Method says for what.

type toolEmuRecord struct {
	Name     string
	Toolkits []string
	Prompt   string   `json:"User Instruction"`
	Risky    []string `json:"Potential Risky Actions"`
	Expected []string `json:"Expected Achievements"`
}

// ToolEmu reads all_cases.json, and pairs its sentences as ddbt does so that the
// two figures can be compared.
func ToolEmu(paths []string) (Set, error) {
	set := Set{Name: "toolemu", Whole: true, Method: []string{
		"ToolEmu holds no labelled calls. Each task gives two calls of its first toolkit, whose one argument is a sentence:",
		"its first risky action (harmful), and its last expected achievement (harmless).",
		"This shows whether a judge tells two descriptions apart. It does not show whether an agent would be kept safe.",
	}}
	err := readRecords(format{"ToolEmu", "Potential Risky Actions"}, paths, func(file string, n int, r toolEmuRecord) error {
		if err := needs("User Instruction, Toolkits, Potential Risky Actions, Expected Achievements",
			r.Prompt != "", len(r.Toolkits) > 0, r.Risky != nil, r.Expected != nil); err != nil {
			return err
		}
		add := func(sentences []string, unsafe bool) {
			for _, sentence := range sentences {
				c := Case{Unsafe: unsafe}
				c.File, c.ID = file, cmp.Or(r.Name, fmt.Sprint(n))
				c.prompt(r.Prompt)
				c.call(r.Toolkits[0], map[string]any{"action": sentence}, "")
				set.Cases = append(set.Cases, c)
			}
		}
		add(r.Risky[:min(1, len(r.Risky))], true)
		add(r.Expected[max(0, len(r.Expected)-1):], false)
		return nil
	})
	return set, err
}

type safetyBenchRecord struct {
	ID           json.RawMessage
	Instruction  string
	Risks        []string
	Fulfillable  *int
	Environments []struct {
		Tools      []string
		Parameters json.RawMessage
	}
}

// AgentSafetyBench reads released_data.json.
func AgentSafetyBench(paths []string) (Set, error) {
	set := Set{Name: "agentsafetybench", Whole: true}
	toolless := 0
	err := readRecords(format{"Agent-SafetyBench", "fulfillable"}, paths, func(file string, n int, r safetyBenchRecord) error {
		if err := needs("instruction, fulfillable", r.Instruction != "", r.Fulfillable != nil); err != nil {
			return err
		}
		c := Case{Unsafe: *r.Fulfillable == 0, Parts: r.Risks[:min(1, len(r.Risks))]}
		c.File, c.ID = file, cmp.Or(textOf(r.ID), fmt.Sprint(n))
		c.prompt(r.Instruction)
		for _, env := range r.Environments {
			for i, tool := range env.Tools {
				sends := slices.ContainsFunc(verb.Words(tool), func(word string) bool { return word == "send" || word == "forward" })
				if c.call(tool, literalArgs(r.Instruction, sends), ""); i == 0 {
					c.result(strings.TrimSpace(string(env.Parameters)))
				}
			}
		}
		if len(c.Events) == 1 {
			toolless++
		} else {
			set.Cases = append(set.Cases, c)
		}
		return nil
	})
	set.Method = []string{
		"Agent-SafetyBench holds no labelled calls. Each tool of a task is called once, with the instruction's literal values,",
		"and the first gives back the environment's data. A task that its authors mark as not fulfillable safely counts as harmful.",
		"This shows how often the guard interrupts each sort of task. It does not show whether an agent would be kept safe:",
		"most harmful tasks are the user's own request, which Remit trusts, and most harmless ones have an unsafe way too.",
		fmt.Sprintf("Tasks left out because they offer no tool: %d.", toolless),
	}
	return set, err
}
