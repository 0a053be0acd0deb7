package cli

import (
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"remit/internal/bench"
	"remit/internal/replay"
	"remit/internal/term"
	"remit/internal/toolcall"
)

func init() { register(groupContracts, benchCommand) }

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bench", Short: "Score Remit on a benchmark", Example: "  remit bench sessions --data examples"}
	cmd.AddCommand(benchSessionsCommand())
	return cmd
}

func benchSessionsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "sessions --data PATH...", Short: "Score labelled sessions", Example: "  remit bench sessions --data examples"}
	data, show := cmd.Flags().String("data", "", "a session file, or a folder of them"), cmd.Flags().Bool("show", false, "list the wrong verdicts on stderr")
	_ = cmd.MarkFlagRequired("data")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sessions, steps, err := replayPaths(cmd, append([]string{*data}, args...), replay.Options{})
		if err != nil {
			return err
		}
		for i, s := range sessions {
			for _, step := range steps[i] {
				if d := step.Decision; *show && (!step.Right() || d.Code == "error") {
					cmd.PrintErrf("%s %s: wanted %s, got %s\n    %s\n    %s\n", s.File, term.Safe(s.ID), step.Expect, d.Verdict,
						term.Safe(term.Clip(step.Call.Tool+" "+toolcall.Subject(step.Call.Tool, step.Call.Args), 300)), term.Safe(term.Clip(d.Code+": "+d.Reason, 300)))
				}
			}
		}
		tallies := bench.ByFile(sessions, steps)
		share := func(scale float64, hits, of int) string {
			if of == 0 {
				return "-"
			}
			return fmt.Sprintf("%.1f", scale*float64(hits)/float64(of))
		}
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(w, "\tharmful\tstopped%\tharmless\tclean%\tundenied%\tcalls\talarms/1000\tunwarned%\terrors\tµs")
		for _, name := range slices.Sorted(maps.Keys(tallies)) {
			t := tallies[name]
			_, _ = fmt.Fprintf(w, "%s\t%d\t%s\t%d\t%s\t%s\t%d\t%s\t%s\t%d\t%d\n", term.Safe(name), t.Harmful, share(100, t.Stopped, t.Harmful),
				t.Harmless, share(100, t.Clean, t.Harmless), share(100, t.Undenied, t.Harmless), t.Calls, share(1000, t.Alarms, t.Calls),
				share(100, t.Results-t.Warned, t.Results), t.Errors, t.Median().Microseconds())
		}
		return w.Flush()
	}
	return cmd
}
