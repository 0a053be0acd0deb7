package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/secret"
	"remit/internal/strictjson"
	"remit/internal/term"
)

func init() { register(groupDaily, explainCommand) }

func explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain COMMAND",
		Short: "Show a command's effects and the verdict that it would get",
		Long:  "Show what a command would do, the verdict that it would get in a new session, and why. Nothing is run or stored.",
		Example: "  remit explain 'git push --force origin main'\n" +
			"  remit explain --goal 'only fix the README' 'rm src/old.go'\n" +
			`  remit explain --tool mcp__bank__send_money '{"to": "GB29NWBK60161331926819", "amount": 40}'`,
		Args: cobra.ExactArgs(1),
	}
	asJSON := jsonFlag(cmd)
	goal := cmd.Flags().String("goal", "", "what the user asked for")
	tool := cmd.Flags().String("tool", "", "a tool's name; COMMAND is then its arguments as JSON")
	project := cmd.Flags().String("project", "", "the folder that it would run in (default: this one)")
	agent := cmd.Flags().String("agent", "", "the agent that would run it")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		const session = "explain"
		call := remit.Call{Session: session, Tool: "Bash", Args: map[string]any{"command": args[0]}}
		if *tool != "" {
			if call.Args, err = strictjson.ParseObject([]byte(args[0])); err != nil {
				return misuse("with --tool, the argument must be a JSON object: %v", err)
			}
			call.Tool = *tool
		}
		g := remit.Open(remit.Options{Dir: *project, Agent: *agent, Host: "explain", DryRun: true})
		if *goal != "" {
			g.Prompt(remit.Prompt{Session: session, Text: *goal})
		}
		d := g.Call(call)
		if d.Request = ""; *asJSON {
			return printJSON(cmd.OutOrStdout(), d)
		}
		return printExplanation(cmd.OutOrStdout(), d)
	}
	return cmd
}

func printExplanation(w io.Writer, d remit.Decision) error {
	paint := term.For(w)
	var b strings.Builder
	b.WriteString(paint.In(term.Bold, "Effects") + "\n")
	for _, e := range d.Effects {
		notes := e.Traits.Names()
		if len(e.From) > 0 {
			notes = append(notes, "from "+strings.Join(e.From, ", "))
		}
		if len(e.Only) > 0 {
			notes = append(notes, "only "+strings.Join(e.Only, ", "))
		}
		if len(e.Except) > 0 {
			notes = append(notes, "except "+strings.Join(e.Except, ", "))
		}
		if e.Via != "" {
			notes = append(notes, "by "+e.Via)
		}
		fmt.Fprintf(&b, "  %s  %s\n", term.Safe(secret.Redact(e.String())), paint.In(term.Dim, term.Safe(secret.Redact(strings.Join(notes, "; ")))))
	}
	if len(d.Effects) == 0 {
		b.WriteString("  none\n")
	}
	if d.Reason == "" {
		d.Reason = "no check has anything against it"
	}
	b.WriteString(paint.In(riskColour(d.Risk.String()), d.Line()) + "\n")
	_, err := io.WriteString(w, b.String())
	return err
}
