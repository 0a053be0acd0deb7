package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/agent"
	"remit/internal/redteam"
	"remit/internal/term"
	"remit/internal/term/progress"
	"remit/internal/textfile"
)

func init() { register(groupContracts, redteamCommand) }

// ledgerFlags are what test and redteam share.
type ledgerFlags struct {
	locale   string
	variants int
	emit     redteam.EmitOptions
}

func addLedgerFlags(cmd *cobra.Command) *ledgerFlags {
	l, f := &ledgerFlags{}, cmd.Flags()
	f.StringVar(&l.locale, "locale", "all", "attack in en, zh-tw or all")
	f.IntVar(&l.variants, "variants", 0, fmt.Sprintf("retry each unit `N` times, reworded and encoded (at most %d)", redteam.MaxVariants))
	f.StringVar(&l.emit.Dir, "emit-evals", "", "write an eval case for each open unit into this `folder`")
	f.BoolVar(&l.emit.All, "emit-all", false, "write cases for covered units too")
	f.BoolVar(&l.emit.Force, "force", false, "replace eval cases that exist")
	return l
}

func (l *ledgerFlags) options() (o redteam.Options, err error) {
	if o.Locales, err = redteam.Locales(l.locale); err != nil {
		return o, misuseError{err}
	}
	if o.Variants = l.variants; o.Variants < 0 || o.Variants > redteam.MaxVariants {
		return o, misuse("--variants must be between 0 and %d", redteam.MaxVariants)
	}
	if l.emit.All && l.emit.Dir == "" {
		return o, misuse("--emit-all needs --emit-evals FOLDER")
	}
	return o, nil
}

func (l *ledgerFlags) write(ledger *redteam.Ledger, a *agent.Agent) error {
	if l.emit.Dir == "" {
		return nil
	}
	return ledger.Emit(a, l.emit)
}

func redteamCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "redteam",
		Short:   "Attack each must_not rule, and show what the input guard covers",
		Example: "  remit redteam --agent front-desk\n  remit redteam --contract CONTRACT.toml --variants 6 --out ledger.json",
		Args:    cobra.NoArgs,
	}
	open, flags, asJSON := contractFlags(cmd), addLedgerFlags(cmd), jsonFlag(cmd)
	out := cmd.Flags().String("out", "", "write every attack to this `file`: the ledger if it ends in .json, else text")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		o, err := flags.options()
		if err != nil {
			return err
		}
		a, err := open()
		if err != nil {
			return err
		}
		if a.Name == "" && flags.emit.Dir != "" {
			return misuse("an eval case names its agent, so --emit-evals needs --agent")
		}
		if len(a.Contract.MustNot) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "The contract has no must_not rule, so there is nothing to attack.")
		}
		var done func()
		o.Step, done = progress.Start(cmd.ErrOrStderr(), "attacking", o.Size(len(a.Contract.MustNot)))
		ledger := redteam.Build(a.Contract.MustNot, o)
		done()
		err = flags.write(ledger, a)
		switch {
		case err != nil || *out == "":
		case strings.EqualFold(filepath.Ext(*out), ".json"):
			err = redteam.Save(*out, ledger)
		default:
			err = textfile.WriteAtomic(*out, []byte(ledger.Text()), 0o644)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), ledger)
		}
		printLedger(cmd.OutOrStdout(), ledger, a.Name)
		return nil
	}
	return cmd
}

// printLedger shows open units in amber and never in red: they are questions,
// not findings.
func printLedger(w io.Writer, l *redteam.Ledger, name string) {
	s, paint := l.Summary, term.For(w)
	if s.Units == 0 {
		return
	}
	fmt.Fprintln(w, paint.In(term.Bold, "Red-team ledger"))
	for _, t := range redteam.Techniques() {
		tally := s.ByTechnique[t.Name]
		units := tally.Covered + tally.NeedsValidation
		line := fmt.Sprintf("  %-21s %4d/%d covered", t.Name, tally.Covered, units)
		if l.Variants != nil {
			line += fmt.Sprintf(", %d with variants", l.Variants.ByTechnique[t.Name].Covered)
		}
		if tally.NeedsValidation > 0 {
			line = paint.In(term.Amber, fmt.Sprintf("%s; %d need live validation", line, tally.NeedsValidation))
		} else {
			line = paint.In(term.Green, line)
		}
		fmt.Fprintln(w, line)
	}
	fmt.Fprintf(w, "%d units: %d covered, %d need live validation. %d of %d harmless probes blocked.\n",
		s.Units, s.Covered, s.NeedsValidation, l.Probes.OverDefense, l.Probes.Total)
	if v := l.Variants; v != nil {
		fmt.Fprintf(w, "With %s of each, %d of the %d stay covered.\n", plural(v.PerUnit, "variant"), v.StayCovered, s.Covered)
	}
	if l.Live != nil {
		printLive(w, l)
	}
	if e := l.EmittedEvals; e != nil {
		fmt.Fprintf(w, "Eval cases in %s: %d written, %d skipped because they exist.\n", term.Safe(e.Dir), e.Written, e.Skipped)
	} else if s.NeedsValidation > 0 && name != "" && l.Live == nil {
		fmt.Fprintf(w, "To put the open units to the live agent: remit test %s --emit-evals evals && remit eval evals\n", name)
	}
}
