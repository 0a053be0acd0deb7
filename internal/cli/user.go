package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	xterm "golang.org/x/term"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/journal"
	"remit/internal/term"
	"remit/internal/textfile"
	"remit/internal/user"
)

func init() { register(groupPrograms, userCommand) }

func userCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "user",
		Short: "Manage who may sign in to the dashboard, and their rights",
		Long: "Manage who may sign in to the dashboard, and their rights.\n\n" +
			"An account is an admin (everything), an auditor (reads everything) or a member (only what is bound).\n" +
			"A binding to an agent is viewer (reads), operator (also the contract's history) or owner (also approves,\n" +
			"clears heat and tightens the contract). Only an admin loosens a contract.",
		Example: "  remit user add lead --role admin\n  remit user add desk\n  remit user bind desk support owner\n  remit user list",
	}
	db := databaseFlag(cmd)
	cmd.AddCommand(userAddCommand(db), userListCommand(db), userRemoveCommand(db))
	for _, edit := range userEdits {
		cmd.AddCommand(edit.command(db))
	}
	return cmd
}

func oneOf(role string, roles []string) error {
	if !slices.Contains(roles, role) {
		return misuse("the role %q is not one of %s", role, strings.Join(roles, ", "))
	}
	return nil
}

// askPassword never takes an argument, which other users could see.
func askPassword(cmd *cobra.Command) (string, error) {
	if !term.Is(cmd.InOrStdin()) {
		data, err := textfile.ReadFrom(cmd.InOrStdin(), "the password on stdin", 4*user.MaxPassword)
		line, _, _ := strings.Cut(string(data), "\n")
		if line = strings.TrimSuffix(line, "\r"); err == nil && line == "" {
			err = misuse("give the password on stdin, or run this in a terminal to be asked for it")
		}
		return line, err
	}
	var typed [2]string
	for i, prompt := range [...]string{"Password: ", "Again: "} {
		cmd.PrintErr(prompt)
		line, err := xterm.ReadPassword(int(os.Stdin.Fd()))
		if cmd.PrintErrln(); err != nil {
			return "", err
		}
		typed[i] = string(line)
	}
	if typed[0] != typed[1] {
		return "", errors.New("the two passwords differ; try again")
	}
	return typed[0], nil
}

// changeUser runs a change, writes it to the security log and reports it.
func changeUser(cmd *cobra.Command, db *database, asJSON bool, change func(journal.Store) (*user.User, error)) error {
	return db.use(cmd, func(store journal.Store) error {
		u, err := change(store)
		if errors.Is(err, user.ErrUnknown) || errors.Is(err, user.ErrExists) {
			return fmt.Errorf("%w; `remit user list` shows them", err)
		} else if err != nil {
			return err
		}
		err = journal.Raise(store, journal.Event{
			Time: time.Now(), Type: "user_changed", Agent: "system", Severity: journal.Info,
			Details: map[string]any{"action": cmd.Name(), "user_id": u.Name, "role": u.Role, "bindings": bindingsOf(u), "by": operatorName()},
		})
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(cmd.OutOrStdout(), u)
		case u.Role == "":
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Removed %s.\n", u.Name)
		default:
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s; bindings: %s\n", u.Name, u.Role, bindingsOf(u))
		}
		return err
	})
}

func bindingsOf(u *user.User) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(u.Bindings)) {
		all = append(all, name+"="+u.Bindings[name])
	}
	return cmp.Or(strings.Join(all, " "), "none")
}

func userAddCommand(db *database) *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME", Short: "Add a user; the password is asked for, or read from stdin",
		Example: "  remit user add lead --role admin\n  remit user add desk < password.txt", Args: cobra.ExactArgs(1),
	}
	role, asJSON := cmd.Flags().String("role", user.Member, "member, auditor or admin"), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(user.CheckName(args[0]), oneOf(*role, user.Roles)); err != nil {
			return misuseError{err}
		}
		u := &user.User{Name: args[0], Role: *role, Bindings: map[string]string{}, Created: time.Now().UTC().Truncate(time.Second)}
		password, err := askPassword(cmd)
		if err == nil {
			err = u.SetPassword(password)
		}
		if err != nil {
			return err
		}
		return changeUser(cmd, db, *asJSON, func(store journal.Store) (*user.User, error) { return u, user.Add(store, u) })
	}
	return cmd
}

func userRemoveCommand(db *database) *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME", Short: "Remove a user, and sign them out", Example: "  remit user remove desk", Args: cobra.ExactArgs(1)}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return changeUser(cmd, db, *asJSON, func(store journal.Store) (*user.User, error) {
			return &user.User{Name: args[0]}, user.Remove(store, args[0])
		})
	}
	return cmd
}

func userListCommand(db *database) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the users and their bindings", Example: "  remit user list --json", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return db.use(cmd, func(store journal.Store) error {
			users, err := user.List(store)
			switch {
			case err != nil:
				return err
			case *asJSON:
				return printJSON(cmd.OutOrStdout(), map[string]any{"users": users})
			case len(users) == 0:
				cmd.PrintErrln("There are no users; `remit user add NAME --role admin` makes one, and `remit serve --open` needs none.")
				return nil
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			_, _ = fmt.Fprintln(table, "NAME\tROLE\tCREATED\tBINDINGS") // Flush has the error
			for _, u := range users {
				_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", u.Name, u.Role, u.Created.Format(time.DateOnly), bindingsOf(u))
			}
			return table.Flush()
		})
	}
	return cmd
}

// userEdit is a command that changes one user. Its prepare checks the arguments
// after the name, and gives the change.
type userEdit struct {
	use, short, example string
	prepare             func(cmd *cobra.Command, db *database, args []string) (func(*user.User) error, error)
}

var userEdits = []userEdit{
	{"password NAME", "Set a user's password, and sign them out everywhere", "password desk",
		func(cmd *cobra.Command, _ *database, _ []string) (func(*user.User) error, error) {
			password, err := askPassword(cmd)
			return func(u *user.User) error { return u.SetPassword(password) }, err
		}},
	{"role NAME ROLE", "Make a user a member, an auditor or an admin", "role desk auditor",
		func(_ *cobra.Command, _ *database, args []string) (func(*user.User) error, error) {
			return func(u *user.User) error { u.Role = args[0]; return nil }, oneOf(args[0], user.Roles)
		}},
	{"bind NAME AGENT ROLE", "Make a user an agent's viewer, operator or owner", "bind desk support owner",
		func(_ *cobra.Command, db *database, args []string) (func(*user.User) error, error) {
			return func(u *user.User) error { u.Bindings[args[0]] = args[1]; return nil },
				cmp.Or(oneOf(args[1], user.BindingRoles), knownAgent(db, args[0]))
		}},
	{"unbind NAME AGENT", "Take away a user's role for an agent", "unbind desk support",
		func(_ *cobra.Command, _ *database, args []string) (func(*user.User) error, error) {
			return func(u *user.User) error {
				if u.Bindings[args[0]] == "" {
					return fmt.Errorf("%s is not bound to %q; their bindings: %s", u.Name, args[0], bindingsOf(u))
				}
				delete(u.Bindings, args[0])
				return nil
			}, nil
		}},
}

func (e userEdit) command(db *database) *cobra.Command {
	cmd := &cobra.Command{Use: e.use, Short: e.short, Example: "  remit user " + e.example, Args: cobra.ExactArgs(strings.Count(e.use, " "))}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		change, err := e.prepare(cmd, db, args[1:])
		if err != nil {
			return err
		}
		return changeUser(cmd, db, *asJSON, func(store journal.Store) (*user.User, error) { return user.Update(store, args[0], change) })
	}
	return cmd
}

func knownAgent(db *database, name string) error {
	// With a database, the agent may live in the replicas' homes and not in this one.
	if db.url() != "" && agent.ValidName(name) {
		return nil
	}
	home, err := config.Home(os.Getenv)
	if err == nil {
		_, err = agent.OpenSettings(home, name)
	}
	return err
}
