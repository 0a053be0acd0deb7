package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/hook"
	"remit/internal/launch"
	"remit/internal/sandbox"
)

func init() {
	register(groupPrograms, runCommand)
	register(groupPrograms, func() *cobra.Command {
		return &cobra.Command{
			Use: sandbox.Entry + " COMMAND...", Short: "Finish setting up the sandbox of remit run", Example: "  remit run -- claude",
			Hidden: true, DisableFlagParsing: true,
			RunE: func(_ *cobra.Command, args []string) error { return sandbox.Enter(args) },
		}
	})
}

func runCommand() *cobra.Command {
	var o launch.Options
	var host string
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Start an agent in a sandbox, with its own tokens and none of yours",
		Long: "Start an agent in a sandbox, with its own tokens and none of yours.\n\n" +
			"The project and the client's state are writable, and all else is read-only. Contracts, configs, the clients'\n" +
			"settings and git's hooks cannot be changed; credentials, sockets and Remit's state are out of sight.\n" +
			"The network is not confined. The exit code is the command's.",
		Example: "  remit run -- claude\n  remit run --keep-env NPM_TOKEN --allow-write ~/datasets -- codex",
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.Host = sandbox.HostNamed(host); host != "" && o.Host == nil {
				return misuse("there is no host %q: use one of %s", host, strings.Join(hook.Hosts[:], ", "))
			} else if len(args) == 0 {
				return misuse("name the agent to start, as in `remit run -- claude`")
			}
			for _, paths := range [][]string{o.AllowRead, o.AllowWrite} {
				for i, p := range paths {
					var err error
					if paths[i], err = filepath.Abs(p); err != nil {
						return err
					}
				}
			}
			o.Command, o.Notices = args, cmd.ErrOrStderr()
			code, err := launch.Run(cmd.Context(), o)
			if err == nil && code != 0 {
				return exitCode(code)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&o.NoSandbox, "no-sandbox", false, "give the agent its own tokens, but do not confine it")
	flags.StringVar(&host, "host", "", "the client that the command starts, if its name does not say")
	flags.StringVar(&o.Agent, "agent", "", "the agent, under agents/ in Remit's home, that all hooks speak for")
	flags.StringSliceVar(&o.KeepEnv, "keep-env", nil, "pass on this `VARIABLE`, though it holds a secret")
	flags.StringArrayVar(&o.AllowRead, "allow-read", nil, "show this `PATH`, though it holds credentials or lies under /tmp or /run")
	flags.StringArrayVar(&o.AllowWrite, "allow-write", nil, "make this `PATH` writable")
	return cmd
}
