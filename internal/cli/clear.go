package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/operator"
	"remit/internal/secret"
	"remit/internal/term"
)

func init() { register(groupDaily, clearCommand) }

func clearCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "clear",
		Short: "Lower a session's heat to zero",
		Long: "Lower a session's heat to zero, and record that you did. Quotas stay spent.\n" +
			"If the session's journal was edited, it is kept beside a new one.",
		Example: "  remit clear --reason 'read the audit; the page was hostile'\n  remit clear --renew",
		Args:    cobra.NoArgs,
	}
	name, asJSON := sessionFlag(cmd), jsonFlag(cmd)
	reason := cmd.Flags().String("reason", "", "why, for the audit trail")
	renew := cmd.Flags().Bool("renew", false, "also restart the ticket's ttl_seconds")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := openStore()
		if err != nil {
			return err
		}
		id, err := pickSession(store, *name)
		if err != nil {
			return err
		}
		done, err := operator.Clear(store, operator.Clearing{Session: id, Reason: secret.Redact(*reason), By: operatorName(), Renew: *renew}, time.Now())
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), done)
		}
		text := fmt.Sprintf("Cleared session %s: heat %d is now 0.", done.Session, done.Previous)
		if done.Renewed {
			text += " Its ticket runs from now."
		}
		if done.Broken != "" {
			text += " It starts a new journal, and the old one is kept, because " + done.Broken + "."
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), term.Safe(text))
		return err
	}
	return cmd
}
