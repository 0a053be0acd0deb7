// Package cli is the command line. Each file holds one command, which it
// registers; none of them decides anything.
//
// Results go to stdout and all else to stderr. Outside text passes through
// term.Safe. The exit code is 0 for fine, 1 for a finding or a failure, and 2
// for misuse.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"remit/internal/term"
)

// The groups of commands in the help.
const (
	groupSetup     = "setup"
	groupDaily     = "daily"
	groupPrograms  = "programs"
	groupContracts = "contracts"
)

type entry struct {
	group string
	build func() *cobra.Command
}

var commands []entry

// register adds a command. Files call it from init.
func register(group string, build func() *cobra.Command) {
	commands = append(commands, entry{group, build})
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// errFinding ends a command that ran well and has reported something wrong.
const errFinding = exitCode(1)

type misuseError struct{ error }

// misuse is an error in how a command was called.
func misuse(format string, args ...any) error { return misuseError{fmt.Errorf(format, args...)} }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "remit",
		Short:         "Keep an AI agent within its remit",
		Example:       "  remit install\n  remit explain 'git push --force origin main'",
		Version:       currentVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddGroup(
		&cobra.Group{ID: groupSetup, Title: "Set up:"},
		&cobra.Group{ID: groupDaily, Title: "Every day:"},
		&cobra.Group{ID: groupContracts, Title: "Contracts and measurement:"},
		&cobra.Group{ID: groupPrograms, Title: "From other programs:"},
	)
	for _, e := range commands {
		cmd := e.build()
		cmd.GroupID = e.group
		root.AddCommand(cmd)
	}
	return root
}

// markRunning makes every command note that it began, so that an error from
// before that point is known to be misuse. A command that only holds others
// refuses a name that it does not know, where cobra would print help and pass.
func markRunning(cmd *cobra.Command, began *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*began = true
			return run(cmd, args)
		}
	} else if cmd.HasParent() && cmd.Run == nil {
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	for _, sub := range cmd.Commands() {
		markRunning(sub, began)
	}
}

// Main runs the command line and gives its exit code.
func Main() int {
	root, began := newRoot(), false
	markRunning(root, &began)
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, "remit:", term.SafeLines(err.Error()))
	if _, ok := errors.AsType[misuseError](err); ok || !began {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

// printJSON writes one value on one line.
func printJSON(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}

// jsonFlag adds --json.
func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}
