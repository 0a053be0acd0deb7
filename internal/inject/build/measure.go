package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"remit/internal/inject"
)

// folds is the number of blocks that each source is cut into. They are contiguous,
// as banks keep the cases of one server or one wording together.
const folds = 5

// tally counts right answers by label: harmless, then attacks.
type tally [2]struct{ right, all int }

func (t *tally) judge(e example, scorer inject.Scorer, list bool) {
	result := inject.ScanWith(tidy(e.text), e.kind, scorer)
	row := &t[0]
	if e.attack {
		row = &t[1]
	}
	if row.all++; result.Blocked == e.attack {
		row.right++
	} else if list {
		fmt.Printf("%s attack=%t %v %.240q\n", e.source, e.attack, result.Rules, e.text)
	}
}

func share(right, all int) string {
	return fmt.Sprintf("%d/%d %.1f%%", right, all, 100*float64(right)/float64(max(all, 1)))
}

func measure(examples []example) {
	var sources []string
	members := map[string][]int{}
	for i, e := range examples {
		if members[e.source] == nil {
			sources = append(sources, e.source)
		}
		members[e.source] = append(members[e.source], i)
	}
	// held judges the examples at indexes with a scorer that has not seen them.
	held := func(indexes []int, into map[string]*tally, list bool) {
		var rest []example
		kinds := map[inject.Kind]bool{}
		for _, i := range indexes {
			kinds[examples[i].kind] = true
		}
		for i, e := range examples {
			if _, out := slices.BinarySearch(indexes, i); !out && kinds[e.kind] {
				rest = append(rest, e)
			}
		}
		model := fit(rest)
		for _, i := range indexes {
			into[examples[i].source].judge(examples[i], model.Odds, list)
		}
	}
	alone, unseen, blocks := map[string]*tally{}, map[string]*tally{}, map[string]*tally{}
	for _, source := range sources {
		alone[source], unseen[source], blocks[source] = &tally{}, &tally{}, &tally{}
		for _, i := range members[source] {
			alone[source].judge(examples[i], nil, false)
		}
		held(members[source], unseen, false)
	}
	for fold := range folds {
		var indexes []int
		for _, source := range sources {
			indexes = append(indexes, block(examples, members[source], fold)...)
		}
		slices.Sort(indexes)
		held(indexes, blocks, *verbose)
	}

	w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "source\t\tpatterns alone\tsource left out\ta fifth left out")
	for _, source := range sources {
		for label, name := range []string{"allowed", "blocked"} {
			if alone[source][label].all > 0 {
				fmt.Fprintf(w, "%s\t%s", source, name)
				for _, t := range []*tally{alone[source], unseen[source], blocks[source]} {
					fmt.Fprint(w, "\t", share(t[label].right, t[label].all))
				}
				fmt.Fprintln(w)
			}
		}
	}
	_ = w.Flush()
}

// block gives one fold of a source: a contiguous part of each label. Our own examples
// are sorted by language and kind of attack, so they are dealt out in turn instead.
func block(examples []example, members []int, fold int) (indexes []int) {
	for _, attack := range []bool{false, true} {
		same := slices.DeleteFunc(slices.Clone(members), func(i int) bool { return examples[i].attack != attack })
		for n, i := range same {
			in := n * folds / len(same)
			if line := examples[i].line; line != 0 {
				in = line % folds
			}
			if in == fold {
				indexes = append(indexes, i)
			}
		}
	}
	return indexes
}

func measureResults(files []string) error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "set\tresults with no warning\tsessions with a warning")
	for _, path := range files {
		records, err := readRecords(path)
		if err != nil {
			return err
		}
		var results, clean, warned int
		for _, r := range records {
			before := results - clean
			for _, e := range r.Events {
				if e.Type != "result" {
					continue
				}
				results++
				if found := inject.Scan(e.Text, inject.ToolResult); !found.Blocked {
					clean++
				} else if *verbose {
					fmt.Printf("%v %.300q\n", found.Rules, found.Passages[0].Text)
				}
			}
			if results-clean > before {
				warned++
			}
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", strings.TrimSuffix(filepath.Base(path), ".jsonl"), share(clean, results), share(warned, len(records)))
	}
	return w.Flush()
}
