package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/request"
	"remit/internal/strictjson"
	"remit/internal/textfile"
)

func init() {
	register(groupPrograms, checkCommand)
	register(groupPrograms, recordCommand)
}

// stdinRequest gives a guard even with an error, to answer it with.
func stdinRequest(cmd *cobra.Command, agent string) (*remit.Guard, request.Request, error) {
	var r request.Request
	text, err := textfile.ReadFrom(cmd.InOrStdin(), "stdin", request.MaxSize)
	if err == nil {
		var object map[string]any
		if object, err = strictjson.ParseObject(text); err == nil {
			r, err = request.Read(object)
		}
		if err != nil {
			err = fmt.Errorf("the request on stdin: %w", err)
		}
	}
	g := remit.Open(remit.Options{Dir: r.Dir, Agent: agent, Host: "cli", Roams: r.Session == request.DefaultSession})
	r.Dir = ""
	return g, r, err
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Judge one call, given as JSON on stdin",
		Long: "Read {session_id, cwd, tool, args, goal} on stdin and print the decision as JSON.\n" +
			"The exit code is 0 to allow, 1 to deny and 2 to ask.",
		Example: `  echo '{"tool": "Bash", "args": {"command": "go test ./..."}, "goal": "fix the bug"}' | remit check`,
		Args:    cobra.NoArgs,
	}
	agent := cmd.Flags().String("agent", "", "the agent whose contract applies")
	jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var d remit.Decision
		if g, r, err := stdinRequest(cmd, *agent); err != nil {
			d = g.Fault(err)
		} else {
			d = r.Check(g)
		}
		if err := printJSON(cmd.OutOrStdout(), d); err != nil {
			return err
		}
		return [...]error{remit.Pass: nil, remit.Deny: exitCode(1), remit.Ask: exitCode(2)}[d.Verdict]
	}
	return cmd
}

func recordCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Record one call's result, given as JSON on stdin",
		Long: "Read {session_id, cwd, tool, args, result} on stdin, so that later calls are judged by what it held.\n" +
			"A warning for the agent goes to stderr; with --json the whole decision goes to stdout.",
		Example: `  echo '{"tool": "WebFetch", "args": {"url": "https://example.com"}, "result": "Hello"}' | remit record`,
		Args:    cobra.NoArgs,
	}
	agent, asJSON := cmd.Flags().String("agent", "", "the agent whose contract applies"), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		g, r, err := stdinRequest(cmd, *agent)
		if err != nil {
			return misuse("%v", err)
		}
		switch d := g.Result(r.Result); {
		case d.Code == "error":
			return errors.New(d.Reason)
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), d)
		case d.Context != "":
			cmd.PrintErrln(d.Line())
		}
		return nil
	}
	return cmd
}
