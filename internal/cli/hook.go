package cli

import (
	"os"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/hook"
	"remit/internal/remote"
)

func init() { register(groupPrograms, hookCommand) }

func hookCommand() *cobra.Command {
	door := &hook.Door{Options: remit.Options{Getenv: os.Getenv, Program: os.Args[0]}, Deadline: hook.NetworkDeadline, Caller: os.Getppid(), Exit: os.Exit}
	var server string
	cmd := &cobra.Command{
		Use:   "hook HOST [EVENT]",
		Short: "Answer one hook event of an agent client, read from stdin",
		Long: "Answer one hook event of an agent client, read from stdin.\n\n" +
			"HOST is claude-code, codex, gemini, copilot or opencode. The last two also need the EVENT's name.\n" +
			"remit-hook does the same and starts sooner; it hands over to this command when the network is needed.",
		Example:   "  remit hook claude-code < event.json\n  remit hook copilot preToolUse --agent support < event.json",
		Args:      cobra.RangeArgs(1, 2),
		ValidArgs: hook.Hosts[:],
		RunE: func(cmd *cobra.Command, args []string) error {
			if door.Host = args[0]; len(args) > 1 {
				door.Event = args[1]
			}
			if server != "" {
				door.Open = func(opts remit.Options) (hook.Engine, error) { return remote.Open(server, opts) }
			}
			if err := door.Run(cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()); err != nil {
				return misuseError{err}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&door.Options.Agent, "agent", "", "the agent, under agents/ in Remit's home, that is calling")
	cmd.Flags().StringVar(&door.Options.Home, "home", "", "Remit's home, in place of $REMIT_HOME")
	cmd.Flags().StringVar(&server, "server", "", "have the server at this `URL` decide, with the key in $"+remote.KeyVariable)
	return cmd
}
