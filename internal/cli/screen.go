package cli

import (
	"io"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/term"
	"remit/internal/textfile"
)

func init() { register(groupPrograms, screenCommand) }

// exitSensitive is ddbt's exit code for text that needed redacting.
const exitSensitive = exitCode(2)

func screenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "screen",
		Short: "Redact secrets and personal data in the text on stdin",
		Long: "Prints {sensitive, redacted, findings, effect, reason} as JSON. Each finding is replaced by\n" +
			"<KIND_REDACTED>. Exits 0 if the text is clean, 2 if it is sensitive, and 1 if it cannot be read.",
		Example: "  remit screen < server.log\n  git diff | remit screen --text",
		Args:    cobra.NoArgs,
	}
	jsonFlag(cmd)
	plain := cmd.Flags().Bool("text", false, "print only the redacted text")
	cmd.MarkFlagsMutuallyExclusive("json", "text")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		text, err := textfile.ReadFrom(cmd.InOrStdin(), "stdin", remit.MaxResult)
		if err != nil {
			return err
		}
		s := remit.Screen(string(text))
		if *plain {
			err = printText(cmd.OutOrStdout(), s.Redacted)
		} else {
			err = printJSON(cmd.OutOrStdout(), s)
		}
		if err == nil && s.Sensitive {
			return exitSensitive
		}
		return err
	}
	return cmd
}

// printText leaves text as it is for a pipe, and makes it safe for a terminal.
func printText(w io.Writer, text string) error {
	if term.Is(w) {
		text = term.SafeLines(text)
	}
	_, err := io.WriteString(w, text)
	return err
}
