package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/journal"
	"remit/internal/term"
)

func init() { register(groupDaily, auditCommand) }

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "audit",
		Short:   "Show what happened in a session",
		Example: "  remit audit\n  remit audit --list\n  remit audit --session 3f2a --json\n  remit audit --verify",
		Args:    cobra.NoArgs,
	}
	name, asJSON := sessionFlag(cmd), jsonFlag(cmd)
	verify := cmd.Flags().Bool("verify", false, "check the hash chain; exit 1 if it is broken")
	list := cmd.Flags().Bool("list", false, "list the sessions")
	cmd.MarkFlagsMutuallyExclusive("list", "session")
	cmd.MarkFlagsMutuallyExclusive("list", "verify")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := openStore()
		if err != nil {
			return err
		}
		w := bufio.NewWriter(cmd.OutOrStdout())
		defer func() { _ = w.Flush() }()
		if *list {
			return listSessions(w, store, *asJSON)
		}
		id, err := pickSession(store, *name)
		switch {
		case err != nil:
			return err
		case *verify:
			return verifySession(w, store, id, *asJSON)
		case *asJSON:
			err = auditJSON(w, store, id)
		default:
			err = auditText(w, term.For(cmd.OutOrStdout()), store, id)
		}
		if err == nil {
			// Records that were changed must not be shown as if they were not.
			_, err = journal.Verify(store, id)
		}
		return err
	}
	return cmd
}

func auditJSON(w io.Writer, store journal.Store, id string) error {
	type row struct {
		Session string `json:"session"`
		journal.Record
		Heat int `json:"heat"`
	}
	rows := []row{}
	err := journal.Records(store, id, func(r journal.Record) error {
		heat := r.State.Heat
		r.State = journal.State{}
		rows = append(rows, row{id, r, heat})
		return nil
	})
	return errors.Join(printJSON(w, rows), err)
}

func auditText(w io.Writer, paint term.Paint, store journal.Store, id string) error {
	var last journal.Record
	err := journal.Records(store, id, func(r journal.Record) error {
		var b strings.Builder
		if last = r; r.Seq == 1 {
			fmt.Fprintf(&b, "%s  %s\n", paint.In(term.Bold, term.Safe(id)), paint.In(term.Dim, r.Time.Local().Format(time.DateOnly)+"  "+term.Safe(r.State.Dir)))
		}
		if r.Kind != "result" || r.Reason != "" || r.Passage != "" {
			lead := fmt.Sprintf("%5d  %s  ", r.Seq, r.Time.Local().Format(time.TimeOnly))
			moment{r.Kind, r.Tool, r.Summary, r.Verdict, r.Risk, r.Layer, r.Code, r.Reason}.write(&b, paint, lead)
			if r.Passage != "" && (r.Verdict != "pass" || r.Kind != "call") && !strings.Contains(r.Reason, r.Passage) {
				fmt.Fprintf(&b, "%*s %s\n", len(lead)+9, "", paint.In(term.Dim, "“"+term.Safe(r.Passage)+"”"))
			}
		}
		_, err := io.WriteString(w, b.String())
		return err
	})
	if s := last.State; err == nil {
		_, err = fmt.Fprintf(w, "%s, %d asked, %d denied; heat %d, %s\n", plural(s.Calls, "call"), s.Asks, s.Denies, s.Heat, remit.Heat(s.Heat))
	}
	return err
}

func verifySession(w io.Writer, store journal.Store, id string, asJSON bool) error {
	n, err := journal.Verify(store, id)
	broken, isBroken := errors.AsType[*journal.BrokenError](err)
	if err != nil && !isBroken {
		return err
	}
	report := map[string]any{"session": id, "ok": !isBroken, "records": n}
	text := fmt.Sprintf("OK: the %s of session %s form an unbroken chain", plural(n, "record"), id)
	if isBroken {
		report["line"], report["error"], text = broken.Line, broken.Error(), "BROKEN: "+broken.Error()
	}
	if asJSON {
		err = printJSON(w, report)
	} else {
		_, err = fmt.Fprintln(w, term.Safe(text))
	}
	if isBroken {
		return errFinding
	}
	return err
}

func listSessions(w io.Writer, store journal.Store, asJSON bool) error {
	all, err := journal.Sessions(store)
	if err != nil {
		return err
	}
	rows := make([]sessionStatus, len(all))
	for i, s := range all {
		rows[i] = statusOf(s.ID, s.Record)
	}
	if asJSON {
		return printJSON(w, rows)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "SESSION\tLAST EVENT\tCALLS\tASKED\tDENIED\tHEAT\tGOAL")
	for _, s := range rows {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\t%s\n", term.Safe(s.Session), s.Updated.Local().Format("2006-01-02 15:04"),
			s.Calls, s.Asks, s.Denies, s.Level, term.Safe(term.Clip(s.Goal, 60)))
	}
	return table.Flush()
}
