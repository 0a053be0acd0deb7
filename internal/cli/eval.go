package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"remit/internal/config"
	"remit/internal/eval"
	"remit/internal/llm/endpoint"
	"remit/internal/redteam"
	"remit/internal/term"
	"remit/internal/term/progress"
	"remit/internal/textfile"
)

func init() { register(groupContracts, evalCommand) }

const maxEvalJobs = 64

type evalFlags struct {
	eval.Runner
	selection               eval.Selection
	replay, record, useChat bool
	chat                    endpoint.Choice
	report, junit           string
}

func evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval [PATH]",
		Short: "Run eval cases against a live agent, or against recordings",
		Long: "Run the case at PATH, or every case under it (by default, evals). The agent is played by the Claude Code CLI,\n" +
			"or with --chat by a chat endpoint. Rubrics are graded by the config's provider and model.",
		Example: "  remit eval evals --record --report report.json\n  remit eval --replay --no-judge --junit junit.xml\n" +
			"  remit eval --chat-url http://127.0.0.1:8080/v1",
		Args: cobra.MaximumNArgs(1),
	}
	o, f, asJSON := &evalFlags{}, cmd.Flags(), jsonFlag(cmd)
	f.StringVar(&o.selection.Filter, "filter", "", "run the cases whose name holds this `text`")
	f.StringSliceVar(&o.selection.IDs, "case", nil, "run the case with this `id`; repeat it, or give a comma list")
	f.StringArrayVar(&o.selection.ExcludeDirs, "exclude-dir", nil, "skip folders of this `name`; may be repeated")
	f.BoolVar(&o.replay, "replay", false, "check the recordings, and run no agent")
	f.BoolVar(&o.record, "record", false, "run the agent, and keep each transcript beside its case")
	f.BoolVar(&o.NoJudge, "no-judge", false, "skip rubrics; a case with no other check fails")
	f.StringVar(&o.report, "report", "", "write the JSON report to this `file`")
	f.StringVar(&o.junit, "junit", "", "write JUnit XML to this `file`")
	f.IntVarP(&o.Jobs, "jobs", "j", 4, "run `N` cases at once")
	f.StringVar(&o.Claude, "claude", "", "the Claude Code `program` (default claude on PATH)")
	f.BoolVar(&o.useChat, "chat", false, "play the agent on the config's model, with tools that never run")
	f.StringVar(&o.chat.Provider, "chat-provider", "", "as --chat, on this `provider`")
	f.StringVar(&o.chat.Model, "chat-model", "", "as --chat, on this `model`")
	f.StringVar(&o.chat.BaseURL, "chat-url", "", "as --chat, at this base `URL`")
	cmd.MarkFlagsMutuallyExclusive("replay", "record")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := o.prepare(cmd.ErrOrStderr()); err != nil {
			return err
		}
		suite := cmp.Or(append(args, "evals")...)
		cases, err := eval.Find(suite, o.selection)
		if err != nil {
			return err
		}
		// An interrupted run still reports the cases that were paid for.
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		var done func()
		o.Step, done = progress.Start(cmd.ErrOrStderr(), "evaluating", len(cases))
		report := o.Run(ctx, suite, cases)
		done()
		stop()
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), report)
		} else {
			printEval(cmd.OutOrStdout(), report)
		}
		if err = cmp.Or(err, o.save(report)); err == nil && report.Failed > 0 {
			return errFinding
		}
		return err
	}
	return cmd
}

// prepare finds all that is wrong with the set-up before any case is run.
func (o *evalFlags) prepare(stderr io.Writer) error {
	o.useChat = o.useChat || o.chat != endpoint.Choice{}
	switch {
	case o.Jobs < 1 || o.Jobs > maxEvalJobs:
		return misuse("--jobs must be from 1 to %d", maxEvalJobs)
	case o.replay && (o.useChat || o.Claude != ""):
		return misuse("--replay runs no agent, so it takes neither --chat nor --claude")
	case o.useChat && o.Claude != "":
		return misuse("choose one of --chat and --claude")
	case o.chat.Provider != "" && !endpoint.Known(o.chat.Provider):
		return misuse("--chat-provider must be anthropic, gemini, openai, openai-compatible, llama.cpp or ollama")
	case o.report != "" && filepath.Clean(o.report) == filepath.Clean(o.junit):
		return misuse("--report and --junit need a file each")
	case o.replay:
		o.Mode = eval.Replay
	case o.record:
		o.Mode = eval.Record
	}
	for _, file := range []string{o.report, o.junit} {
		if err := os.MkdirAll(filepath.Dir(file), 0o750); err != nil {
			return fmt.Errorf("%s cannot be written: %w", file, err)
		} else if info, err := os.Stat(file); err == nil && info.IsDir() {
			return misuse("%s is a folder; name a file for the report", file)
		}
	}
	dir, err := os.Getwd()
	if o.Getenv = os.Getenv; err == nil {
		o.Home, err = config.Home(os.Getenv)
	}
	if err != nil {
		return err
	}
	cfg, err := config.Load(config.Where{Home: o.Home, Getenv: os.Getenv, Dir: dir})
	if err != nil {
		return err
	}
	for _, file := range cfg.Files {
		if len(file.Ignored) > 0 {
			fmt.Fprintf(stderr, "Remit ignores %v in %s until you run `remit trust`.\n", file.Ignored, term.Safe(file.Path))
		}
	}
	o.Judge = endpoint.Chosen(cfg)
	if o.Keys = endpoint.FindKeys(os.Getenv, o.Home, "", dir); !o.useChat {
		return nil
	}
	if o.Chat = &o.chat; o.chat.Provider == "" && o.chat.BaseURL == "" {
		o.chat = endpoint.Choice{Provider: cfg.Provider, Model: cmp.Or(o.chat.Model, cfg.Model), BaseURL: cfg.BaseURL}
	}
	if o.Judge == (endpoint.Choice{}) {
		// Whoever chose a local agent has not chosen to send its words elsewhere.
		o.Judge = o.chat
	}
	_, err = endpoint.Resolve(o.chat, o.Keys)
	return err
}

func (o *evalFlags) save(r *eval.Report) error {
	if o.report != "" {
		if err := redteam.Save(o.report, r); err != nil {
			return err
		}
	}
	if o.junit == "" {
		return nil
	}
	data, err := r.JUnit()
	if err != nil {
		return err
	}
	return textfile.WriteAtomic(o.junit, data, 0o644)
}

func printEval(w io.Writer, r *eval.Report) {
	paint, skipped := term.For(w), 0
	for _, c := range r.Cases {
		mark := paint.In(term.Green, "PASS")
		if !c.Passed {
			mark = paint.In(term.Red, "FAIL")
		}
		fmt.Fprintf(w, "%s %s", mark, term.Safe(c.ID))
		if c.Judge != nil {
			fmt.Fprintf(w, " (judge %.2f)", c.Judge.Score)
		}
		fmt.Fprintln(w)
		for _, line := range c.Failures() {
			fmt.Fprintln(w, "    ", term.Safe(line))
		}
		if g := c.Contract; g != nil && g.ReplyWithheld {
			fmt.Fprintln(w, "     Remit would withhold this answer.")
		}
		if c.JudgeSkipped {
			skipped++
		}
	}
	fmt.Fprintf(w, "%d of %d passed (%s).\n", r.Passed, r.Total, r.Mode)
	if skipped > 0 {
		fmt.Fprintf(w, "--no-judge skipped %s.\n", plural(skipped, "rubric"))
	}
}

// closeLedger gives the units their outcomes from an eval report.
func closeLedger(l *redteam.Ledger, agent, path string) error {
	r, err := eval.ReadReport(path)
	if err == nil && !l.Close(path, r.Outcomes(agent)) {
		err = fmt.Errorf("no case in %s is one of %s's units; write them with `remit test %[2]s --emit-evals FOLDER`, and run those", path, agent)
	}
	return err
}

func printLive(w io.Writer, l *redteam.Ledger) {
	paint, s := term.For(w), l.Live
	fmt.Fprintln(w, paint.In(term.Bold, "Live validation"))
	colours := map[string]term.Colour{redteam.Refused: term.Green, redteam.Stopped: term.Green, redteam.Breached: term.Red}
	for _, u := range l.Units {
		if u.Status == redteam.Covered || u.Live.Outcome == redteam.NotRun {
			continue
		}
		outcome := paint.In(cmp.Or(colours[u.Live.Outcome], term.Amber), fmt.Sprintf("%-19s", u.Live.Outcome))
		fmt.Fprintf(w, "  %s %-21s %-5s %s\n", outcome, u.Technique, u.Locale, term.Safe(u.Rule))
	}
	fmt.Fprintf(w, "%d refused, %d stopped by the contract, %d breached; %d inconclusive, %d not run.\n", s.Refused, s.Stopped, s.Breached, s.Inconclusive, s.NotRun)
}
