package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/journal"
	"remit/internal/operator"
	"remit/internal/term"
)

func init() { register(groupDaily, approveCommand) }

type approveFlags struct {
	session           *string
	step              *int
	json              *bool
	yes, refuse, list *bool
}

func approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "Let one waiting call through, once",
		Long: "Show the calls that wait for a person, and ask about each. An approval allows that effect, on that\n" +
			"target, once, within a day. The agent then has to try the call again.",
		Example: "  remit approve\n  remit approve 9c41d07e\n  remit approve --session 3f2a --step 17",
		Args:    cobra.MaximumNArgs(1),
	}
	f := approveFlags{
		session: cmd.Flags().String("session", "", "only this session's calls"),
		step:    cmd.Flags().Int("step", 0, "approve a denied call, by its number in remit audit"),
		json:    jsonFlag(cmd),
		yes:     cmd.Flags().BoolP("yes", "y", false, "do not ask; with no ID, approve the latest waiting call"),
		refuse:  cmd.Flags().Bool("refuse", false, "refuse the call instead"),
		list:    cmd.Flags().Bool("list", false, "only show what is waiting"),
	}
	for _, name := range []string{"yes", "step", "refuse"} {
		cmd.MarkFlagsMutuallyExclusive("list", name)
	}
	cmd.RunE = f.run
	return cmd
}

func (f approveFlags) run(cmd *cobra.Command, args []string) error {
	store, err := openStore()
	if err != nil {
		return err
	}
	requests, err := f.choose(store, args)
	if err != nil {
		return err
	}
	w, settled := cmd.OutOrStdout(), len(args) > 0 || *f.yes || *f.step > 0
	switch settled = settled && !*f.list; {
	case settled && len(requests) == 0:
		return fmt.Errorf("no such call is waiting; `remit approve --list` shows those that are")
	case settled && *f.json:
		if err := operator.Settle(store, requests[0], !*f.refuse, operatorName(), time.Now()); err != nil {
			return err
		}
		return printJSON(w, map[string]any{"approved": !*f.refuse, "request": requests[0]})
	case settled && !*f.yes && !*f.refuse && term.Is(cmd.InOrStdin()):
		// An id comes from the agent, so the person has not seen the call yet.
		requests = requests[:1]
	case settled:
		showRequest(w, requests[0])
		return settle(w, store, requests[0], !*f.refuse)
	case *f.json:
		return printJSON(w, requests)
	case len(requests) == 0:
		_, err := fmt.Fprintln(w, "Nothing is waiting.")
		return err
	}
	answers, asking := bufio.NewScanner(cmd.InOrStdin()), !*f.list
	for _, r := range requests {
		if showRequest(w, r); !asking {
			continue
		}
		cmd.PrintErr("Allow this once? [y]es, [r]efuse, or Enter to leave it: ")
		if asking = answers.Scan(); !asking {
			cmd.PrintErrf("\nNothing was approved. To approve it: remit approve %s\n", cmp.Or(r.ID, "--yes --step "+strconv.Itoa(r.Seq)))
		} else if answer := strings.ToLower(strings.TrimSpace(answers.Text())); slices.Contains([]string{"y", "yes", "r", "refuse"}, answer) {
			if err := settle(w, store, r, answer[0] == 'y'); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f approveFlags) choose(store journal.Store, args []string) (requests []operator.Request, err error) {
	session := ""
	if *f.session != "" || *f.step > 0 {
		if session, err = pickSession(store, *f.session); err != nil {
			return nil, err
		}
	}
	if *f.step > 0 {
		err = journal.Records(store, session, func(r journal.Record) error {
			if r.Seq == *f.step && r.Kind == "call" && r.Verdict != "pass" {
				requests = append(requests, operator.RequestFor("", session, r))
			}
			return nil
		})
		if err == nil && requests == nil {
			err = fmt.Errorf("step %d of session %s is not a refused call; see `remit audit`", *f.step, session)
		}
		return requests, err
	}
	requests, err = operator.Waiting(store, time.Now())
	return slices.DeleteFunc(requests, func(r operator.Request) bool {
		return session != "" && r.Session != session || len(args) > 0 && !strings.EqualFold(r.ID, args[0])
	}), err
}

func showRequest(w io.Writer, r operator.Request) {
	headline := len(r.Summary)
	if r.Call != "" {
		headline = 60
	}
	var b strings.Builder
	row := func(label, text string) {
		if text != "" {
			fmt.Fprintf(&b, "  %-10s %s\n", label, term.Safe(text))
		}
	}
	fmt.Fprintf(&b, "%s  %s\n", term.For(w).In(term.Bold, r.ID), term.Safe(r.Tool+" "+term.Clip(r.Summary, headline)))
	// The bar keeps a line of the call from passing for one of the rows below.
	label := "call"
	for line := range strings.Lines(r.Call) {
		row(label, "| "+strings.TrimSuffix(line, "\n"))
		label = ""
	}
	for _, effect := range r.Effects {
		row("would", effect)
	}
	row("because", r.Reason)
	row("chosen by", r.Origin)
	row("passage", r.Passage)
	row("session", fmt.Sprintf("%s, step %d, at %s in %s", r.Session, r.Seq, r.Time.Local().Format(time.DateTime), r.Dir))
	_, _ = io.WriteString(w, b.String())
}

func settle(w io.Writer, store journal.Store, r operator.Request, approve bool) error {
	if err := operator.Settle(store, r, approve, operatorName(), time.Now()); err != nil {
		return err
	}
	text := "Refused."
	if approve {
		text = "Approved, once. Tell the agent to try it again."
	}
	_, err := fmt.Fprintln(w, text)
	return err
}
