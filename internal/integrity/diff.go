package integrity

import (
	"fmt"
	"slices"
	"strings"
)

// difference gives the lines that were removed and added, each run under its
// line number. It is written here since the hook links no library for it.
func difference(was, now string) string {
	if was == now {
		return "(only in a secret, which is not kept)\n"
	}
	a, b := slices.Collect(strings.Lines(was)), slices.Collect(strings.Lines(now))
	// ahead counts each line's copies that are still to come on a side. A line with
	// none on the other side cannot be kept, which settles most lines in one pass.
	ahead := [2]map[string]int{{}, {}}
	for side, lines := range [...][]string{a, b} {
		for _, line := range lines {
			ahead[side][line]++
		}
	}
	var out strings.Builder
	for i, j, inRun := 0, 0, false; i < len(a) || j < len(b); {
		keep := i < len(a) && j < len(b) && a[i] == b[j]
		if !keep && !inRun {
			fmt.Fprintf(&out, "@@ line %d\n", j+1)
		}
		inRun = !keep
		remove := !keep && i < len(a) && (j == len(b) || ahead[0][a[i]] > ahead[1][a[i]] || ahead[1][b[j]] <= ahead[0][b[j]])
		if keep || remove {
			if ahead[0][a[i]]--; remove {
				out.WriteString("-" + strings.TrimSuffix(a[i], "\n") + "\n")
			}
			i++
		}
		if !remove {
			if ahead[1][b[j]]--; !keep {
				out.WriteString("+" + strings.TrimSuffix(b[j], "\n") + "\n")
			}
			j++
		}
	}
	return out.String()
}
