package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/agent"
	"remit/internal/agent/scaffold"
	"remit/internal/config"
	"remit/internal/term"
)

func init() { register(groupSetup, agentCommand) }

func agentCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "agent",
		Short:   "Make and list agents, each a folder with a contract",
		Example: "  remit agent new front-desk --template restaurant",
	}
	cmd.AddCommand(agentNewCommand(), agentListCommand(), agentAcceptCommand())
	return cmd
}

// newAgent is what agent new has to know.
type newAgent struct{ name, template, company string }

func agentNewCommand() *cobra.Command {
	var n newAgent
	cmd := &cobra.Command{
		Use:     "new NAME",
		Short:   "Make an agent from a template, and install its hook",
		Example: "  remit agent new front-desk --template restaurant --company 'Harbour Kitchen'",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVar(&n.template, "template", "", "restaurant, manufacturing, trading, support or coding; asked for on a terminal")
	cmd.Flags().StringVar(&n.company, "company", "", "the `name` of the business that the agent speaks for")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			n.name = args[0]
		}
		if (n.name == "" || n.template == "") && term.Is(cmd.InOrStdin()) {
			n.ask(cmd.InOrStdin(), cmd.ErrOrStderr())
		}
		if err := scaffold.Check(n.name, n.template); err != nil {
			return misuseError{err}
		}
		home, err := config.Home(os.Getenv)
		if err != nil {
			return err
		}
		a, err := scaffold.New(home, n.name, n.template, n.company, time.Now())
		if err != nil {
			return err
		}
		if _, err := (&wiring{hosts: []string{"claude-code"}, agent: a.Name}).install(cmd); err != nil {
			return fmt.Errorf("%s was made, but is not guarded until `remit install --agent %s` succeeds: %w", a.Dir, a.Name, err)
		}
		w, bank := cmd.OutOrStdout(), filepath.Join(a.Dir, scaffold.BankFile)
		if *asJSON {
			return printJSON(w, map[string]string{"agent": a.Name, "template": n.template, "dir": a.Dir, "contract": a.ContractPath(), "bank": bank})
		}
		fmt.Fprintf(w, "Made %s from the %s template, with its hook installed. Next:\n", a.Name, n.template)
		fmt.Fprintf(w, "  edit %s\n  remit test %s --bank %s\n  start Claude Code in %s\n", term.Safe(a.ContractPath()), a.Name, term.Safe(bank), term.Safe(a.Dir))
		return nil
	}
	return cmd
}

// ask fills in what the command line left out.
func (n *newAgent) ask(in io.Reader, out io.Writer) {
	lines := bufio.NewScanner(in)
	// question asks until the answer will do, or there is no more input.
	question := func(text string, answer *string, check func() error) {
		for asking := *answer == ""; asking; {
			if fmt.Fprint(out, text); !lines.Scan() {
				return
			}
			*answer = strings.TrimSpace(lines.Text())
			err := check()
			if asking = err != nil; asking {
				fmt.Fprintln(out, term.Safe(err.Error()))
			}
		}
	}
	question("Name of the agent (as in front-desk): ", &n.name, func() error { return scaffold.Check(n.name, scaffold.Templates[0].Name) })
	if scaffold.Check(n.name, scaffold.Templates[0].Name) != nil {
		return
	}
	var menu strings.Builder
	for i, t := range scaffold.Templates {
		fmt.Fprintf(&menu, "  %d  %-14s %s\n", i+1, t.Name, t.About)
	}
	question(menu.String()+"Template: ", &n.template, func() error {
		if i, err := strconv.Atoi(n.template); err == nil && i >= 1 && i <= len(scaffold.Templates) {
			n.template = scaffold.Templates[i-1].Name
		}
		if n.template = strings.ToLower(n.template); scaffold.Check(n.name, n.template) != nil {
			return errors.New("give a number or a name from the list")
		}
		return nil
	})
	question("Name of the business (optional): ", &n.company, func() error { return nil })
}

func agentListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the agents and their rules", Example: "  remit agent list", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		home, err := config.Home(os.Getenv)
		if err != nil {
			return err
		}
		w, rows := cmd.OutOrStdout(), []map[string]any{}
		var failure error
		for _, name := range agent.List(home) {
			row, text := map[string]any{"name": name, "dir": agent.Dir(home, name)}, ""
			if a, err := agent.Open(home, name); err != nil {
				row["error"], text, failure = err.Error(), err.Error(), errFinding
			} else {
				row["contract"], text = a.Contract.Boundaries, fmt.Sprintf("%d must_not, %d must_always", len(a.Contract.MustNot), len(a.Contract.MustAlways))
			}
			if rows = append(rows, row); !*asJSON {
				fmt.Fprintf(w, "%-24s %s\n", name, term.Safe(text))
			}
		}
		if *asJSON {
			if err := printJSON(w, rows); err != nil {
				return err
			}
		} else if len(rows) == 0 {
			fmt.Fprintln(cmd.ErrOrStderr(), "There are no agents yet. Make one with `remit agent new NAME`.")
		}
		return failure
	}
	return cmd
}

func agentAcceptCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "accept NAME",
		Short:   "Take an agent's SOUL.md, as it is now, for its baseline",
		Example: "  remit agent accept front-desk",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a, err := openAgent(args[0])
			if err == nil {
				err = a.AcceptSoul(time.Now())
			}
			if b, failed := survey("", args[0]); err == nil && failed == nil {
				err = b.Accept(b.Agent + "/" + agent.SoulFile)
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Accepted the SOUL.md of %s.\n", a.Name)
			}
			return err
		},
	}
}
