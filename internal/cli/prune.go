package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/journal"
)

func init() { register(groupDaily, pruneCommand) }

func pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune --days N",
		Short: "Delete the audit records of old sessions",
		Long: "Delete every session, with its audit records, whose last event is more than N days old.\n" +
			"One that is resumed afterwards starts with no heat and no memory. The security log is kept.",
		Example: "  remit prune --days 90 --dry-run\n  remit prune --days 90",
		Args:    cobra.NoArgs,
	}
	days, asJSON := cmd.Flags().Int("days", 0, "keep sessions that were active within this many days"), jsonFlag(cmd)
	dryRun := cmd.Flags().Bool("dry-run", false, "only count them")
	_ = cmd.MarkFlagRequired("days")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *days < 1 || *days > 100_000 {
			return misuse("--days must be from 1 to 100000")
		}
		store, err := openStore()
		if err != nil {
			return err
		}
		old, err := journal.Before(store, time.Now().AddDate(0, 0, -*days))
		verb := "Would delete"
		if !*dryRun && err == nil {
			verb = "Deleted"
			for _, id := range old {
				err = errors.Join(err, store.Remove(id))
			}
			err = errors.Join(err, remit.Open(remit.Options{Store: store}).Tidy())
		}
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"sessions": append([]string{}, old...), "deleted": !*dryRun})
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %s.\n", verb, plural(len(old), "session"))
		return err
	}
	return cmd
}
