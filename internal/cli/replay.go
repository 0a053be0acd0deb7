package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"remit"
	"remit/internal/replay"
	"remit/internal/secret"
	"remit/internal/term"
	"remit/internal/term/progress"
	"remit/internal/toolcall"
)

func init() { register(groupDaily, replayCommand) }

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay PATH...",
		Short: "Show what Remit would have done in recorded sessions",
		Long: "Replay Claude Code transcripts or session files as a dry run: nothing is run and nothing is stored.\n" +
			"A folder stands for the .jsonl files under it.",
		Example: "  remit replay examples/session.jsonl\n  remit replay --stopped ~/.claude/projects",
		Args:    cobra.MinimumNArgs(1),
	}
	asJSON, stopped := jsonFlag(cmd), cmd.Flags().Bool("stopped", false, "show only what was asked about, denied or warned of")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		sessions, steps, err := replayPaths(cmd, args, replay.Options{Own: true})
		if err != nil {
			return err
		}
		report := replayReport{Sessions: []replaySession{}}
		for i, s := range sessions {
			report.add(s, steps[i], *stopped)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		report.print(cmd.OutOrStdout())
		return nil
	}
	return cmd
}

// readSessions reads every recording at the paths.
func readSessions(paths []string) ([]replay.Session, error) {
	var sessions []replay.Session
	for _, path := range paths {
		files, err := replay.Paths(path)
		if err != nil {
			return nil, err
		}
		before := len(sessions)
		for _, file := range files {
			// A client's folder also holds transcripts in which nothing happened.
			more, err := replay.Read(file)
			if err != nil && !errors.Is(err, replay.ErrEmpty) {
				return nil, err
			}
			sessions = append(sessions, more...)
		}
		if len(sessions) == before {
			return nil, fmt.Errorf("%s: %w", path, replay.ErrEmpty)
		}
	}
	return sessions, nil
}

// replayPaths reads and replays every recording at the paths.
func replayPaths(cmd *cobra.Command, paths []string, o replay.Options) ([]replay.Session, [][]replay.Step, error) {
	sessions, err := readSessions(paths)
	if err != nil {
		return nil, nil, err
	}
	step, done := progress.Start(cmd.ErrOrStderr(), "replaying", len(sessions))
	defer done()
	o.Done = step
	steps, err := replay.Run(sessions, o)
	return sessions, steps, err
}

type replayReport struct {
	Sessions []replaySession `json:"sessions"`
	Totals   struct {
		Sessions int `json:"sessions"`
		Calls    int `json:"calls"`
		Pass     int `json:"pass"`
		Ask      int `json:"ask"`
		Deny     int `json:"deny"`
		Warned   int `json:"warned"`
	} `json:"totals"`
}

type replaySession struct {
	ID    string   `json:"id"`
	File  string   `json:"file"`
	Steps []moment `json:"steps"`
}

func (r *replayReport) add(s replay.Session, steps []replay.Step, onlyStopped bool) {
	t, shown := &r.Totals, replaySession{s.ID, s.File, []moment{}}
	t.Sessions++
	for _, step := range steps {
		d := step.Decision
		m := moment{Kind: step.Type, Tool: step.Call.Tool, Verdict: d.Verdict.String(), Risk: d.Risk.String(), Layer: d.Layer, Code: d.Code, Reason: d.Reason}
		notable := d.Verdict != remit.Pass || step.Type == "result" && d.Context != ""
		switch {
		case step.Type == "call":
			t.Calls++
			*[...]*int{&t.Pass, &t.Ask, &t.Deny}[d.Verdict]++
			m.Summary = toolcall.Subject(step.Call.Tool, step.Call.Args)
		case notable:
			t.Warned++
		case step.Type == "prompt" && step.Author == remit.User:
			m.Tool, m.Verdict, m.Risk, m.Summary = "", "", "", step.Text
		default:
			continue
		}
		if m.Summary = term.Clip(secret.Redact(term.Clip(m.Summary, 8<<10)), 300); notable || !onlyStopped {
			shown.Steps = append(shown.Steps, m)
		}
	}
	if len(shown.Steps) > 0 || !onlyStopped {
		r.Sessions = append(r.Sessions, shown)
	}
}

func (r *replayReport) print(w io.Writer) {
	paint := term.For(w)
	var b strings.Builder
	for _, s := range r.Sessions {
		b.WriteString(paint.In(term.Bold, term.Safe(s.ID)) + paint.In(term.Dim, "  "+term.Safe(s.File)) + "\n")
		for _, m := range s.Steps {
			m.write(&b, paint, "  ")
		}
		b.WriteString("\n")
	}
	t := r.Totals
	fmt.Fprintf(&b, "%s, %s: %s, %s, %s; %s\n", plural(t.Sessions, "session"), plural(t.Calls, "call"),
		paint.In(term.Green, fmt.Sprint(t.Pass, " passed")), paint.In(term.Amber, fmt.Sprint(t.Ask, " asked")),
		paint.In(term.Red, fmt.Sprint(t.Deny, " denied")), plural(t.Warned, "warning"))
	_, _ = io.WriteString(w, b.String())
}
