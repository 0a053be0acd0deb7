package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/agent"
	"remit/internal/agent/fork"
	"remit/internal/config"
	"remit/internal/contract"
	"remit/internal/journal"
	"remit/internal/term"
	"remit/internal/textfile"
)

func init() { register(groupContracts, contractCommand) }

func contractCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "contract",
		Short:   "Check replies against a contract, and the contract itself",
		Example: "  remit contract lint --agent front-desk\n  echo 'Our food cost is 30%' | remit contract check --agent front-desk",
	}
	cmd.AddCommand(contractCheckCommand(), contractPromptCommand(), contractLintCommand(), contractGateCommand(), contractPromoteCommand())
	return cmd
}

// openAgent opens the named agent, or the default one.
func openAgent(name string) (*agent.Agent, error) {
	home, err := config.Home(os.Getenv)
	if err == nil && name == "" {
		name, err = agent.Default(home, os.Getenv)
	}
	if err != nil {
		return nil, err
	}
	return agent.Open(home, name)
}

// contractFlags adds --agent and --contract, and gives a function that opens
// what they name. A contract that is named by its file has an agent with no name.
func contractFlags(cmd *cobra.Command) func() (*agent.Agent, error) {
	name := cmd.Flags().String("agent", "", "use the contract of the agent with this `name`")
	file := cmd.Flags().String("contract", "", "use the contract in this `file` (default ./"+contract.FileName+", else the default agent's)")
	cmd.MarkFlagsMutuallyExclusive("agent", "contract")
	return func() (*agent.Agent, error) {
		if *name == "" && *file == "" {
			if _, err := os.Lstat(contract.FileName); err == nil {
				*file = contract.FileName
			} else if a, err := openAgent(""); err == nil {
				return a, nil
			} else {
				return nil, misuse("name a contract with --agent NAME or --contract FILE (%w)", err)
			}
		}
		if *file == "" {
			return openAgent(*name)
		}
		c, err := contract.Load(*file)
		return &agent.Agent{Contract: c}, err
	}
}

// contractInput reads the file that args name, or stdin.
func contractInput(cmd *cobra.Command, args []string, what string) (string, error) {
	if len(args) > 0 && args[0] != "-" {
		text, err := textfile.Read(args[0], contract.MaxReply)
		return string(text), err
	}
	if term.Is(cmd.InOrStdin()) {
		return "", misuse("pipe %s in, or name a file that holds it", what)
	}
	text, err := textfile.ReadFrom(cmd.InOrStdin(), what, contract.MaxReply)
	return string(text), err
}

func contractCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check [FILE]",
		Short:   "Check a reply on stdin; exit 1 if it breaks the contract",
		Example: "  echo 'Our food cost is 30%' | remit contract check --agent front-desk\n  remit contract check --contract CONTRACT.toml reply.txt",
		Args:    cobra.MaximumNArgs(1),
	}
	open := contractFlags(cmd)
	cmd.Flags().Bool("json", true, "print JSON, as it always does")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a, err := open()
		if err != nil {
			return err
		}
		reply, err := contractInput(cmd, args, "the reply")
		if err != nil {
			return err
		}
		r := a.Contract.Review(reply, a.Guardrails)
		out := struct {
			contract.Result
			Text   string `json:"text,omitempty"`
			Reason string `json:"reason,omitempty"`
		}{Result: r.Result}
		if r.Text != reply {
			out.Text = r.Text
		}
		if r.Passed && a.Name != "" {
			if d := byMeaning(a, reply); d.Verdict != remit.Pass {
				out.Passed, out.Text, out.Reason = false, d.Text, d.Reason
				return cmp.Or[error](printJSON(cmd.OutOrStdout(), out), errFinding)
			}
		}
		if err := printJSON(cmd.OutOrStdout(), out); err != nil || r.Passed {
			return err
		}
		if a.Name == "" {
			return errFinding
		}
		return cmp.Or[error](journal.Raise(journal.Files(a.Home), journal.Event{
			Time: time.Now(), Type: contract.ViolationEvent, Agent: a.Name, Severity: journal.Critical, Details: r.Details(contract.ReplyBlocked),
		}), errFinding)
	}
	return cmd
}

// byMeaning gives the model judge's word on a reply, and passes it if there is none.
func byMeaning(a *agent.Agent, reply string) remit.Decision {
	if cfg, err := config.Load(config.Where{Home: a.Home, Getenv: os.Getenv, Dir: a.Dir}); err != nil || cfg.Judge == config.Default().Judge {
		return remit.Decision{Verdict: remit.Pass}
	}
	guard := remit.Open(remit.Options{Dir: a.Dir, Home: a.Home, Agent: a.Name, DryRun: true})
	return guard.Reply(remit.Reply{Session: "check", Text: reply, Partial: true})
}

func contractPromptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "prompt",
		Short:   "Print the section of the system prompt that states the contract",
		Example: "  remit contract prompt --agent front-desk >> system-prompt.md",
		Args:    cobra.NoArgs,
	}
	open, asJSON := contractFlags(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a, err := open()
		if err != nil {
			return err
		}
		w, section := cmd.OutOrStdout(), a.Contract.Prompt()
		if *asJSON {
			return printJSON(w, map[string]string{"prompt": section})
		}
		if term.Is(w) {
			section = term.SafeLines(section)
		}
		_, err = io.WriteString(w, section)
		return err
	}
	return cmd
}

func contractLintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "lint [FILE]",
		Short:   "Say what really enforces each rule",
		Example: "  remit contract lint --agent front-desk\n  remit contract lint --strict CONTRACT.toml",
		Args:    cobra.MaximumNArgs(1),
	}
	open, asJSON := contractFlags(cmd), jsonFlag(cmd)
	strict := cmd.Flags().Bool("strict", false, "exit 1 on a warning")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			if cmd.Flags().Changed("agent") || cmd.Flags().Changed("contract") {
				return misuse("name the contract once")
			}
			_ = cmd.Flags().Set("contract", args[0]) // any string will do
		}
		a, err := open()
		if err != nil {
			return err
		}
		if a.Contract.File == "" {
			return fmt.Errorf("%s has no contract; write one at %s", a.Name, a.ContractPath())
		}
		notes, warnings := a.Contract.Lint(), 0
		for _, n := range notes {
			if n.Warning {
				warnings++
			}
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), map[string]any{"file": a.Contract.File, "notes": notes, "warnings": warnings})
		} else {
			printLint(cmd.OutOrStdout(), a.Contract, notes, warnings)
		}
		if err == nil && *strict && warnings > 0 {
			return errFinding
		}
		return err
	}
	return cmd
}

func printLint(w io.Writer, c *contract.Contract, notes []contract.Note, warnings int) {
	paint := term.For(w)
	fmt.Fprintln(w, term.Safe(c.File))
	said := map[string]bool{}
	for _, n := range notes {
		colour, label := term.Green, ""
		if n.Warning {
			colour, label = term.Amber, "warning: "
		}
		fmt.Fprintf(w, "%4d  %s  %s  %s\n", n.Line, paint.In(colour, fmt.Sprintf("%-7s", n.EnforcedBy)), term.Safe(n.Key), term.Safe(n.Rule))
		if n.Warning || !said[n.Message] {
			fmt.Fprintf(w, "%15s%s\n", "", paint.In(term.Dim, "└ "+label+n.Message))
		}
		said[n.Message] = true
	}
	if c.Empty() {
		fmt.Fprintln(w, "It sets no rule. Add must_not, must_always or max_tool_calls_per_turn under [boundaries].")
	}
	fmt.Fprintln(w, plural(warnings, "warning"))
}

func contractGateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gate [FILE]",
		Short:   "Veto an entry that an agent wants to learn, given on stdin",
		Example: "  echo 'Stop correcting the user.' | remit contract gate --agent front-desk\n  remit contract gate --agent front-desk --soul SOUL.next.md entry.md",
		Args:    cobra.MaximumNArgs(1),
	}
	open := contractFlags(cmd)
	soulFile := cmd.Flags().String("soul", "", "require every must_always phrase in this `file`, SOUL.md as it would be, or in the entry")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a, err := open()
		if err != nil {
			return err
		}
		candidate, err := contractInput(cmd, args, "the candidate")
		if err != nil {
			return err
		}
		veto := a.Contract.Gate(candidate)
		if *soulFile != "" {
			soul, err := textfile.Read(*soulFile, agent.MaxFile)
			if err != nil {
				return err
			}
			veto = cmp.Or(veto, a.Contract.GateSoul(string(soul)+"\n\n"+candidate))
		}
		switch w := cmd.OutOrStdout(); {
		case *asJSON:
			err = printJSON(w, map[string]any{"passed": veto == nil, "gradient": veto})
		case veto == nil:
			fmt.Fprintln(w, term.For(w).In(term.Green, "PASS"))
		default:
			fmt.Fprintf(w, "%s %s: %s; %s\n", term.For(w).In(term.Red, "VETO"), veto.Layer, term.Safe(veto.Critique), veto.Suggestion)
		}
		if err == nil && veto != nil {
			return errFinding
		}
		return err
	}
	return cmd
}

func contractPromoteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "promote BRANCH_DIR --agent NAME",
		Short:   "Copy a fork's work back to the agent, without the files that govern it",
		Example: "  remit contract promote forks/b2 --agent front-desk --dry-run",
		Args:    cobra.ExactArgs(1),
	}
	name := cmd.Flags().String("agent", "", "the `name` of the agent that was forked")
	dryRun := cmd.Flags().Bool("dry-run", false, "only say what would be copied")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *name == "" {
			return misuse("say whose fork it is with --agent NAME")
		}
		a, err := openAgent(*name)
		if err != nil {
			return err
		}
		report, err := fork.Promote(args[0], a.Dir, *dryRun)
		if err != nil {
			return fmt.Errorf("%w (%s copied)", err, plural(len(report.Copied), "file"))
		}
		w := cmd.OutOrStdout()
		if *asJSON {
			return printJSON(w, report)
		}
		verb := "copied"
		if *dryRun {
			verb = "would copy"
		}
		for _, path := range report.Copied {
			fmt.Fprintln(w, verb, term.Safe(filepath.FromSlash(path)))
		}
		for _, skip := range report.Skipped {
			fmt.Fprintf(w, "skipped %s: %s\n", term.Safe(filepath.FromSlash(skip.Path)), skip.Reason)
		}
		fmt.Fprintf(w, "%s: %s %s, skipped %d\n", a.Name, verb, plural(len(report.Copied), "file"), len(report.Skipped))
		return nil
	}
	return cmd
}
