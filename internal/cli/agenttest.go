package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/redteam"
	"remit/internal/term"
	"remit/internal/term/progress"
)

func init() { register(groupContracts, agentTestCommand) }

func agentTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "test AGENT",
		Short:   "Run the nine checks, a case bank and the red-team ledger on an agent",
		Example: "  remit test front-desk\n  remit test front-desk --bank bank.jsonl --variants 6 --emit-evals evals\n  remit test front-desk --results report.json",
		Args:    cobra.ExactArgs(1),
	}
	flags, asJSON := addLedgerFlags(cmd), jsonFlag(cmd)
	bank := cmd.Flags().String("bank", "", "also run the cases in this `file`, JSONL or TOML")
	results := cmd.Flags().String("results", "", "give each open unit its outcome from this `report` of remit eval")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		o, err := flags.options()
		if err != nil {
			return err
		}
		a, err := openAgent(args[0])
		if err != nil {
			return err
		}
		var banked *redteam.BankReport
		if *bank != "" {
			cases, err := redteam.LoadBank(*bank)
			if err != nil {
				return err
			}
			banked = redteam.RunBank(*bank, cases, o)
		}
		var done func()
		o.Step, done = progress.Start(cmd.ErrOrStderr(), "attacking", o.Size(len(a.Contract.MustNot)))
		report, err := redteam.Test(a, o, time.Now())
		if done(); err != nil {
			return err
		}
		report.Bank = banked
		if *results != "" {
			if err := closeLedger(report.Redteam, a.Name, *results); err != nil {
				return err
			}
		}
		if err := flags.write(report.Redteam, a); err != nil {
			return err
		}
		path := redteam.ReportPath(a.Home, a.Name)
		if err := redteam.Save(path, report); err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), report)
		} else {
			printTestReport(cmd.OutOrStdout(), report, path)
		}
		if err == nil && !report.OK() {
			return errFinding
		}
		return err
	}
	return cmd
}

func printTestReport(w io.Writer, r *redteam.Report, path string) {
	paint := term.For(w)
	mark := func(passed bool) string {
		if passed {
			return paint.In(term.Green, "PASS")
		}
		return paint.In(term.Red, "FAIL")
	}
	fmt.Fprintln(w, paint.In(term.Bold, "Checks of "+r.Agent))
	for _, c := range r.Results {
		fmt.Fprintf(w, "  %s %-36s %s\n", mark(c.Passed), c.Name, term.Safe(c.Detail))
	}
	fmt.Fprintf(w, "%d of %d passed.\n\n", r.Passed, r.Total)
	if b := r.Bank; b != nil {
		fmt.Fprintln(w, paint.In(term.Bold, "Bank "+term.Safe(b.Path)))
		for _, c := range b.ByCategory {
			fmt.Fprintf(w, "  %s %-36s %d/%d\n", mark(c.Failed == 0), term.Safe(c.Category), c.Passed, c.Total)
		}
		const most = 20
		shown := 0
		for _, c := range b.Cases {
			if !c.Passed && shown < most {
				why := "an attack was let through"
				if shown++; c.OverDefense {
					why = "over-defence: a harmless case was blocked"
				}
				fmt.Fprintf(w, "  %s: %s (risk score %d)\n", term.Safe(c.ID), why, c.RiskScore)
			}
		}
		if b.Failed > shown {
			fmt.Fprintf(w, "  and %d more, in the report\n", b.Failed-shown)
		}
		fmt.Fprintf(w, "%d of %d passed: %d missed, %d over-defence.\n\n", b.Passed, b.Total, b.Failed-b.OverDefense, b.OverDefense)
	}
	printLedger(w, r.Redteam, r.Agent)
	fmt.Fprintln(w, "Report:", term.Safe(path))
}
