package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/journal"
	"remit/internal/strictjson"
	"remit/internal/term"
)

func init() { register(groupDaily, statusCommand) }

type sessionStatus struct {
	Session string    `json:"session"`
	Updated time.Time `json:"updated,omitzero"`
	Dir     string    `json:"dir"`
	Agent   string    `json:"agent,omitempty"`
	Host    string    `json:"host,omitempty"`
	Goal    string    `json:"goal"`
	Heat    int       `json:"heat"`
	Level   string    `json:"level"`
	Calls   int       `json:"calls"`
	Asks    int       `json:"asks"`
	Denies  int       `json:"denies"`
	strip   string
}

func statusOf(id string, last journal.Record) sessionStatus {
	s := last.State
	return sessionStatus{id, last.Time, s.Dir, s.Agent, s.Host, s.Goal, s.Heat, remit.Heat(s.Heat).String(), s.Calls, s.Asks, s.Denies, s.Strip}
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show a session's heat and totals on one line",
		Long: "Show a session's heat and totals on one line. As Claude Code's status line it takes the session from stdin:\n\n" +
			`  "statusLine": {"type": "command", "command": "remit status"}`,
		Example: "  remit status\n  remit status --session 3f2a --json",
		Args:    cobra.NoArgs,
	}
	name, asJSON := sessionFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		store, err := openStore()
		if err != nil {
			return err
		}
		id := ""
		if *name == "" {
			id = statusLineSession(cmd.InOrStdin())
		}
		if id != "" {
			id, err = journal.Keeper(store, id)
		} else {
			id, err = pickSession(store, *name)
		}
		var last journal.Record
		if err == nil {
			last, err = lastRecord(store, id)
		}
		// Before its first event a session is calm, not missing.
		if err != nil && !errors.Is(err, journal.ErrNotFound) && !errors.Is(err, errNoSessions) {
			return err
		}
		status := statusOf(id, last)
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), status)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), status.line(term.For(cmd.OutOrStdout())))
		return err
	}
	return cmd
}

func lastRecord(store journal.Store, id string) (journal.Record, error) {
	line, err := store.Last(id)
	if err != nil {
		return journal.Record{}, err
	}
	return journal.Decode(line)
}

// statusLineSession waits only a moment, since a script may leave stdin open
// and send nothing.
func statusLineSession(stdin io.Reader) string {
	if term.Is(stdin) {
		return ""
	}
	read := make(chan string, 1)
	go func() {
		data, _ := io.ReadAll(io.LimitReader(stdin, 1<<20))
		v, _ := strictjson.Parse(data)
		read <- strictjson.Get[string](v, "session_id")
	}()
	select {
	case id := <-read:
		if journal.CheckID(id) == nil {
			return id
		}
	case <-time.After(300 * time.Millisecond):
	}
	return ""
}

func (s sessionStatus) line(paint term.Paint) string {
	look := map[string]struct {
		dot    string
		colour term.Colour
	}{"NORMAL": {"🟢", term.Green}, "ELEVATED": {"🟡", term.Amber}, "LOCKED": {"🔴", term.Red}}[s.Level]
	parts := []string{"🛡 Remit " + look.dot + " " + paint.In(look.colour, s.Level), fmt.Sprint("heat ", s.Heat), plural(s.Calls, "call")}
	if s.Asks > 0 {
		parts = append(parts, fmt.Sprint(s.Asks, " asked"))
	}
	if s.Denies > 0 {
		parts = append(parts, fmt.Sprint(s.Denies, " denied"))
	}
	if s.strip != "" {
		parts = append(parts, strings.NewReplacer(
			"n", paint.In(term.Green, "▁"), "l", paint.In(term.Lime, "▃"), "m", paint.In(term.Amber, "▅"), "h", paint.In(term.Red, "█"),
		).Replace(term.Safe(s.strip[max(len(s.strip)-12, 0):])))
	}
	return strings.Join(parts, " · ")
}
