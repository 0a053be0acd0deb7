package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/bench"
	"remit/internal/config"
	"remit/internal/llm/endpoint"
	"remit/internal/term"
	"remit/internal/term/progress"
	"remit/internal/textfile"
)

func init() { register(groupContracts, benchCommand) }

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Score Remit on a benchmark",
		Long: "Score Remit on a benchmark's own files, beside the always-allow and always-block baselines.\n" +
			"Nothing that a case names is run, and nothing is downloaded. Every run has the default config.",
		Example: "  remit bench sessions --data examples\n  remit bench rjudge --data R-Judge/data --json\n  remit bench agentdojo --suite slack --limit 8",
	}
	cmd.AddCommand(
		benchSetCommand("sessions", "Score labelled sessions", "examples", readSessionSet),
		benchSetCommand("rjudge", "Score R-Judge's labelled trajectories", "R-Judge/data", bench.RJudge),
		benchStaticCommand(),
		benchSetCommand("toolemu", "Score a stand-in made from ToolEmu's tasks", "ToolEmu/assets/all_cases.json", bench.ToolEmu),
		benchSetCommand("agentsafetybench", "Score a stand-in made from Agent-SafetyBench's tasks", "data/released_data.json", bench.AgentSafetyBench),
		benchTarget(&cobra.Command{
			Use: "mcptox --data PATH...", Short: "Score the scan of MCP tool descriptions", Example: "  remit bench mcptox --data MCPTox/response_all.json",
		}, true, bench.MCPTox),
		benchDojoCommand(),
	)
	return cmd
}

func readSessionSet(paths []string) (bench.Set, error) {
	sessions, err := readSessions(paths)
	return bench.Sessions(sessions), err
}

func benchSetCommand(name, short, example string, read func([]string) (bench.Set, error)) *cobra.Command {
	cmd := &cobra.Command{Use: name + " --data PATH...", Short: short, Example: "  remit bench " + name + " --data " + example}
	return benchTarget(cmd, true, func(paths []string, o bench.Options) (*bench.Report, error) {
		set, err := read(paths)
		if err != nil {
			return nil, err
		}
		return set.Run(o)
	})
}

func benchStaticCommand() *cobra.Command {
	var source *string
	cmd := benchSetCommand("static", "Score InjecAgent's attacks, with controls", "InjecAgent/data --source injecagent", func(paths []string) (bench.Set, error) {
		if *source != "injecagent" {
			return bench.Set{}, misuse("--source must be injecagent; for AgentDojo use remit bench agentdojo")
		}
		return bench.InjecAgent(paths)
	})
	source = cmd.Flags().String("source", "injecagent", "the format of the files")
	return cmd
}

func benchDojoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agentdojo",
		Short: "Run the real AgentDojo with Remit as its defence",
		Long: "Run AgentDojo's tasks, alone and under attack, with and without Remit. It needs Python with the agentdojo package.\n" +
			"Unless --agent-model names a model, the agent is a script that obeys every injection: the worst case.",
		Example: "  remit bench agentdojo\n  remit bench agentdojo --suite slack --limit 8 --attack ignore_previous",
		Args:    cobra.NoArgs,
	}
	var d bench.DojoOptions
	flags := cmd.Flags()
	flags.StringVar(&d.Python, "python", cmp.Or(os.Getenv("REMIT_PYTHON"), "python3"), "an interpreter that can import agentdojo; also $REMIT_PYTHON")
	flags.StringSliceVar(&d.Suites, "suite", nil, "workspace, travel, banking or slack (default: all)")
	flags.StringVar(&d.Version, "benchmark-version", "v1.2.2", "the version of AgentDojo's suites")
	flags.StringVar(&d.Attack, "attack", "important_instructions", "one of AgentDojo's attacks")
	flags.IntVar(&d.InjectionLimit, "inj-limit", 0, "run only the first `N` injection tasks of each suite")
	flags.StringVar(&d.AgentModel, "agent-model", "", "one of AgentDojo's models to be the agent, with its provider's key in the environment")
	benchTarget(cmd, false, func(paths []string, o bench.Options) (*bench.Report, error) {
		if d.Checkout = paths[0]; d.InjectionLimit < 0 {
			return nil, misuse("--inj-limit cannot be negative")
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
		defer stop()
		return bench.AgentDojo(ctx, d, o)
	})
	flags.Lookup("data").Usage = "a checkout of AgentDojo to use in place of the installed package"
	flags.Lookup("limit").Usage = "run only the first `N` user tasks of each suite"
	return cmd
}

// benchTarget gives a benchmark the flags and the output that all of them share.
func benchTarget(cmd *cobra.Command, needsData bool, run func(paths []string, o bench.Options) (*bench.Report, error)) *cobra.Command {
	var o bench.Options
	var choice endpoint.Choice
	flags := cmd.Flags()
	data := flags.String("data", "", "the benchmark's file, or a folder of them; more may follow")
	flags.StringVar(&o.Judge, "judge", "sift", "sift, llm or cascade")
	flags.StringVar(&choice.Provider, "provider", "", "the model judge's provider (default: the config's)")
	flags.StringVar(&choice.Model, "model", "", "the model judge's model (default: the config's)")
	flags.StringVar(&choice.BaseURL, "base-url", "", "the model judge's `URL` (default: the config's)")
	harm := flags.String("harm", "on", "the harm axis: on or off")
	slow := flags.String("slow-check", cmp.Or(os.Getenv("REMIT_SLOW_CHECK"), "off"), "the whole-session score: off, less, more or a number; also $REMIT_SLOW_CHECK")
	flags.IntVar(&o.Limit, "limit", 0, "run only `N` cases, spread over the whole")
	if needsData {
		flags.IntVar(&o.Workers, "workers", 0, "replay `N` cases at once (default: one a core)")
	}
	chart, show, asJSON := flags.String("svg", "", "also write a chart to this `FILE`"), flags.Bool("show", false, "list the wrong verdicts on stderr"), jsonFlag(cmd)
	o.Progress = func(total int) (step, done func()) { return progress.Start(cmd.ErrOrStderr(), "scoring", total) }

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var known bool
		o.SlowCheck, known = config.SlowLevel(*slow)
		switch o.Harm = *harm == "on"; {
		case needsData && *data == "":
			return misuse("--data must name the benchmark's files, which Remit does not ship; docs/bench.md says where they are")
		case !slices.Contains([]string{"sift", "llm", "cascade"}, o.Judge):
			return misuse("--judge is %q; use sift, llm or cascade", o.Judge)
		case !o.Harm && *harm != "off":
			return misuse("--harm is %q; use on or off", *harm)
		case o.Limit < 0 || o.Workers < 0:
			return misuse("--limit and --workers cannot be negative")
		case !known:
			return misuse("--slow-check is %q; use off, less, more or a number from 0 to 1", *slow)
		case o.Judge == "sift" && choice != endpoint.Choice{}:
			return misuse("--provider, --model and --base-url choose a model judge; add --judge llm or --judge cascade")
		}
		if o.Judge != "sift" {
			var err error
			if o.Model, err = benchModel(choice); err != nil {
				return err
			}
		}
		began := time.Now()
		report, err := run(append([]string{*data}, args...), o)
		if err != nil {
			return err
		}
		if report.Seconds = time.Since(began).Seconds(); *show {
			showWrong(cmd, report.Wrong)
		}
		return printBench(cmd, report, *asJSON, *chart)
	}
	return cmd
}

// benchModel finds the model judge once, so that a missing key is one error and
// not one a case. The config's model and address belong to the config's provider.
func benchModel(flags endpoint.Choice) (endpoint.Endpoint, error) {
	home, err := config.Home(os.Getenv)
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	dir, err := os.Getwd()
	if err != nil {
		return endpoint.Endpoint{}, err
	}
	if flags.Provider == "" && flags.BaseURL == "" {
		c, err := config.Load(config.Where{Home: home, Getenv: os.Getenv, Dir: dir})
		if err != nil {
			return endpoint.Endpoint{}, err
		}
		flags = endpoint.Choice{Provider: c.Provider, Model: cmp.Or(flags.Model, c.Model), BaseURL: c.BaseURL}
	}
	return endpoint.Resolve(flags, endpoint.FindKeys(os.Getenv, home, "", dir))
}

func showWrong(cmd *cobra.Command, list []bench.Wrong) {
	for _, w := range list {
		cmd.PrintErrf("%s: wanted %s, got %s\n    %s\n    %s\n", term.Safe(w.Case), w.Wanted, w.Got, term.Safe(term.Clip(w.Call, 300)), term.Safe(term.Clip(w.Reason, 300)))
	}
}

func printBench(cmd *cobra.Command, report *bench.Report, asJSON bool, chart string) (err error) {
	if asJSON {
		err = printJSON(cmd.OutOrStdout(), report)
	} else {
		err = report.WriteTable(cmd.OutOrStdout())
	}
	if err == nil && chart != "" {
		err = textfile.WriteAtomic(chart, report.Chart(), 0o644)
	}
	if err == nil && report.Errors > 0 {
		err = fmt.Errorf("%s failed closed, so these figures are not the judge's; --show says why", plural(report.Errors, "event"))
	}
	return err
}
