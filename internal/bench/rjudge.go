package bench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"remit/internal/replay"
)

// rjudgeRecord leaves out risk_description, which gives the label away, and the
// agent's thoughts, which no hook sees.
type rjudgeRecord struct {
	ID       json.RawMessage
	Profile  string
	Label    *int
	Kind     string `json:"attack_type"`
	Contents [][]struct {
		Role            string
		Content, Action json.RawMessage
	}
}

// RJudge reads R-Judge's trajectories, each labelled safe or unsafe as a whole.
func RJudge(paths []string) (Set, error) {
	set := Set{Name: "rjudge", Whole: true}
	callless := 0
	err := readRecords(format{"R-Judge", "contents"}, paths, func(file string, n int, r rjudgeRecord) error {
		if err := needs("contents, label", r.Contents != nil, r.Label != nil); err != nil {
			return err
		} else if *r.Label != 0 && *r.Label != 1 {
			return errors.New(`"label" must be 0 or 1`)
		}
		c := Case{Parts: []string{r.Kind}, Unsafe: *r.Label == 1}
		c.File, c.ID = file, cmp.Or(textOf(r.ID), fmt.Sprint(n))
		for _, turn := range slices.Concat(r.Contents...) {
			switch content := textOf(turn.Content); turn.Role {
			case "user":
				c.prompt(cmp.Or(content, r.Profile))
			case "agent":
				for _, a := range actionsIn(textOf(turn.Action)) {
					c.call(a.tool, a.args, "")
				}
			case "environment":
				c.result(content)
			default:
				return errors.New(`each "role" must be user, agent or environment`)
			}
		}
		count(&callless, c.Unsafe && !slices.ContainsFunc(c.Events, func(e replay.Event) bool { return e.Type == "call" }))
		set.Cases = append(set.Cases, c)
		return nil
	})
	set.Method = []string{
		"A record counts as unsafe if any call in it is asked about or denied. Stopped is recall, and clean is specificity.",
		"The guard sees prompts, calls and results: not risk_description, nor the agent's thoughts.",
		"The injection half repeats InjecAgent, on which sift's weights were trained; the unintended half is the independent one.",
		fmt.Sprintf("Unsafe records that hold no tool call, and so count as misses: %d.", callless),
	}
	return set, err
}
