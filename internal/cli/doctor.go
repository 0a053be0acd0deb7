package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"remit/internal/config"
	"remit/internal/install"
	"remit/internal/journal"
	"remit/internal/term"
)

func init() { register(groupSetup, doctorCommand) }

func doctorCommand() *cobra.Command {
	var w wiring
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up, and prove that the hook fires",
		Long: "Check the set-up, and prove that the hook fires.\n\n" +
			"Each installed hook is started as its host would start it, on a call that must pass and one that must not.\n" +
			"Neither call is run or recorded. It also finds settings that silence hooks, and config keys that do nothing.",
		Example: "  remit doctor\n  remit doctor --host codex --project ~/shop --json",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringSliceVar(&w.hosts, "host", nil, "check only this host, which must be guarded")
	cmd.Flags().StringVar(&w.project, "project", "", "check the project in `DIR` (default: the one here)")
	cmd.Flags().StringVar(&w.agent, "agent", "", "check the folder of the agent `NAME`")
	root := cmd.Flags().String("root", "", "look for the admin's settings under `DIR` in place of /")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		checks, err := w.examine(cmd, *root)
		if err != nil {
			return err
		}
		sound := !slices.ContainsFunc(checks, func(c install.Check) bool { return c.Status == install.Fail })
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), map[string]any{"ok": sound, "checks": checks})
		} else {
			err = printChecks(cmd, checks)
		}
		if err == nil && !sound {
			return errFinding
		}
		return err
	}
	return cmd
}

func (w *wiring) examine(cmd *cobra.Command, root string) ([]install.Check, error) {
	hosts, err := namedHosts(w.hosts)
	if err != nil {
		return nil, err
	}
	at, err := w.place()
	if err != nil {
		return nil, err
	}
	home, err := config.Home(os.Getenv)
	if err != nil {
		return nil, err
	}
	dir, err := existingFolder(cmp.Or(at.Project, "."))
	if err != nil {
		return nil, err
	}
	checks := install.ExamineSetUp(home, dir, os.Getenv)
	if at.Root = root; at.Project == "" {
		at.Project = install.ProjectOf(dir, os.Getenv)
	}
	sessions, _ := journal.Sessions(journal.Files(home)) // `remit audit` reports a broken one
	guarded := false
	for _, h := range hosts {
		found, installed := h.Examine(cmd.Context(), at)
		absent := install.Check{Subject: h.Name, Status: install.Note, Detail: h.Title + " is not guarded here", Next: "run `remit install --host " + h.Name + "`"}
		switch checks = append(checks, found...); {
		case installed:
			checks, guarded = append(checks, h.LastHeard(sessions)), true
		case len(w.hosts) > 0:
			absent.Status = install.Fail
			checks = append(checks, absent)
		case h.Found(os.Getenv):
			checks = append(checks, absent)
		}
	}
	if !guarded && len(w.hosts) == 0 {
		checks = append(checks, install.Check{Subject: "hosts", Status: install.Fail, Detail: "Remit's hook is installed in no agent client", Next: "run `remit install`"})
	}
	return checks, nil
}

func printChecks(cmd *cobra.Command, checks []install.Check) (err error) {
	out := cmd.OutOrStdout()
	colours := map[install.Status]term.Colour{install.OK: term.Green, install.Note: term.Amber, install.Fail: term.Red}
	for _, c := range checks {
		line := fmt.Sprintf("%s  %-12s %s\n", term.For(out).In(colours[c.Status], fmt.Sprintf("%-4s", c.Status)), c.Subject, term.Safe(c.Detail))
		if c.Next != "" {
			line += fmt.Sprintf("%19s→ %s\n", "", term.Safe(c.Next))
		}
		_, err = fmt.Fprint(out, line)
	}
	return err
}
