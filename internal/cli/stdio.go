package cli

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit"
	"remit/internal/config"
	"remit/internal/journal"
	"remit/internal/stdio"
)

// withStdio gives remit serve its other form, which opens no port.
func withStdio(cmd *cobra.Command, db *database) *cobra.Command {
	on := cmd.Flags().Bool("stdio", false, "answer one JSON request a line on stdin and stdout, in place of HTTP")
	agent := cmd.Flags().String("agent", "", "with --stdio, the agent whose contract applies")
	cmd.Example += "\n" + `  echo '{"id": 1, "op": "check", "tool": "Bash", "args": {"command": "ls"}}' | remit serve --stdio`
	overHTTP := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if !*on && *agent != "" {
			return misuse("--agent goes with --stdio; over HTTP, the key says which agent calls")
		} else if !*on {
			return overHTTP(cmd, args)
		}
		cmd.Flags().Visit(func(f *pflag.Flag) {
			if f.Name != "stdio" && f.Name != "agent" && f.Name != "database" {
				err = misuse("--%s is for HTTP, and does not go with --stdio", f.Name)
			}
		})
		if err == nil && *agent != "" {
			err = knownAgent(db, *agent)
		}
		if err != nil {
			return err
		}
		home, err := config.Home(os.Getenv)
		if err != nil {
			return err
		}
		return db.use(cmd, func(store journal.Store) error {
			return stdio.Serve(cmd.InOrStdin(), cmd.OutOrStdout(), remit.Options{Home: home, Agent: *agent, Host: "stdio", Store: store})
		})
	}
	return cmd
}
