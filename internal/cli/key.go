package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/apikey"
	"remit/internal/journal"
	"remit/internal/pgstore"
	"remit/internal/term"
)

func init() { register(groupPrograms, keyCommand) }

const databaseVariable = "REMIT_DATABASE"

// database is the --database flag of the commands that work on a server's state.
type database struct{ flag string }

func databaseFlag(cmd *cobra.Command) *database {
	d := &database{}
	cmd.PersistentFlags().StringVar(&d.flag, "database", "", "keep state in PostgreSQL at this `URL`, not in Remit's home (default: $REMIT_DATABASE)")
	return d
}

func (d *database) url() string { return cmp.Or(d.flag, os.Getenv(databaseVariable)) }

// use runs work on the store that the flag names.
func (d *database) use(cmd *cobra.Command, work func(journal.Store) error) error {
	if d.url() == "" {
		store, err := openStore()
		if err != nil {
			return err
		}
		return work(store)
	}
	store, err := pgstore.Open(cmd.Context(), d.url())
	if err != nil {
		return err
	}
	defer store.Close()
	return work(store)
}

func keyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "key",
		Short:   "Make, list and revoke the keys of remit serve",
		Example: "  remit key new --agent support\n  remit key list\n  remit key revoke 3f9a1c07b2de",
	}
	db := databaseFlag(cmd)
	cmd.AddCommand(keyNewCommand(db), keyListCommand(db), keyRevokeCommand(db))
	return cmd
}

func keyNewCommand(db *database) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new",
		Short: "Make a key and print it, once",
		Long: "Make a key and print it, once: only its hash is kept.\n\n" +
			"An agent's key reaches only that agent's sessions, and can never clear, approve or edit.\n" +
			"A viewer's key reads everything, metrics included. An admin's key also clears, approves and edits.",
		Example: "  remit key new --agent support\n  remit key new --role viewer --label prometheus",
		Args:    cobra.NoArgs,
	}
	var k apikey.Key
	cmd.Flags().StringVar(&k.Agent, "agent", "", "the agent that will use it")
	cmd.Flags().StringVar(&k.Role, "role", "", "viewer or admin, for a key that is not an agent's")
	cmd.Flags().StringVar(&k.Label, "label", "", "whose it is, for lists and the audit trail")
	cmd.Flags().BoolVar(&k.Local, "local", false, "the agent runs on the server's own machine: let its calls be judged against that disk")
	cmd.MarkFlagsOneRequired("agent", "role")
	cmd.MarkFlagsMutuallyExclusive("role", "agent")
	cmd.MarkFlagsMutuallyExclusive("role", "local")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		const maxLabel = 100
		switch {
		case len(k.Label) > maxLabel:
			return misuse("--label is longer than the limit of %d bytes", maxLabel)
		case k.Agent == "" && k.Role != apikey.Viewer && k.Role != apikey.Admin:
			return misuse("give --agent NAME, or --role viewer or admin")
		case k.Agent != "":
			k.Role = apikey.Agent
			if err := knownAgent(db, k.Agent); err != nil {
				return err
			}
		}
		k.Created = time.Now().UTC().Truncate(time.Second)
		return db.use(cmd, func(store journal.Store) error {
			token, err := apikey.New(store, &k)
			if err != nil {
				return err
			} else if *asJSON {
				return printJSON(cmd.OutOrStdout(), struct {
					apikey.Key
					Token string `json:"key"`
				}{k, token})
			}
			cmd.PrintErrf("Key %s is shown only this once.\n", k.ID)
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			return err
		})
	}
	return cmd
}

func keyListCommand(db *database) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the keys", Example: "  remit key list --json", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return db.use(cmd, func(store journal.Store) error {
			keys, err := apikey.List(store)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return printJSON(cmd.OutOrStdout(), map[string]any{"keys": keys})
			case len(keys) == 0:
				cmd.PrintErrln("There are no keys; `remit key new --agent NAME` makes one.")
				return nil
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprintln(table, "ID\tROLE\tAGENT\tCREATED\tLABEL") // Flush has the error
			for _, k := range keys {
				if k.Local {
					k.Role += " (local)"
				}
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", k.ID, k.Role, cmp.Or(k.Agent, "-"), k.Created.Format(time.DateOnly), term.Safe(k.Label))
			}
			return table.Flush()
		})
	}
	return cmd
}

func keyRevokeCommand(db *database) *cobra.Command {
	cmd := &cobra.Command{
		Use: "revoke ID", Short: "Revoke a key; servers refuse it within a second",
		Example: "  remit key revoke 3f9a1c07b2de", Args: cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return db.use(cmd, func(store journal.Store) error {
			k, err := apikey.Revoke(store, args[0])
			switch {
			case errors.Is(err, apikey.ErrUnknown):
				return fmt.Errorf("%w; `remit key list` shows their ids", err)
			case err != nil:
				return err
			case *asJSON:
				return printJSON(cmd.OutOrStdout(), k)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Revoked key %s.\n", k.ID)
			return err
		})
	}
	return cmd
}
