package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/install"
	"remit/internal/integrity"
	"remit/internal/journal"
	"remit/internal/mcp"
	"remit/internal/term"
)

func init() {
	register(groupSetup, trustCommand)
	register(groupSetup, verifyCommand)
}

// boundary is what steers an agent at one place, as one command found it.
type boundary struct {
	integrity.Site
	*integrity.Report
	store    journal.Store
	agent    *agent.Agent
	listings []*mcp.Listing
}

func survey(dir, agentName string) (b *boundary, err error) {
	home, err := stateHome()
	if err != nil {
		return nil, err
	}
	b = &boundary{store: journal.Files(home)}
	b.Site = integrity.Site{Home: filepath.ToSlash(home), Getenv: os.Getenv, Thorough: true}
	if user := config.UserHome(os.Getenv); user != "" {
		b.UserHome = filepath.ToSlash(filepath.Clean(user))
	}
	if agentName != "" {
		if b.agent, err = agent.OpenSettings(home, agentName); err != nil {
			return nil, err
		}
		dir, b.Agent = cmp.Or(dir, b.agent.Dir), filepath.ToSlash(b.agent.Dir)
	}
	if dir, err = existingFolder(cmp.Or(dir, ".")); err != nil {
		return nil, err
	}
	// A config that is broken still says where the project is, and is shown below.
	cfg, _ := config.Load(config.Where{Home: home, Getenv: os.Getenv, Dir: dir})
	b.Dir, b.Project = filepath.ToSlash(dir), filepath.ToSlash(cfg.Project)
	if b.Report = integrity.Survey(b.Site); b.agent != nil {
		soul, err := b.agent.CheckSoul(time.Now())
		if err != nil {
			return nil, err
		} else if !soul.Intact {
			b.SoulChanged(b.Agent)
		}
	}
	return b, nil
}

// loadPins adds to the configured servers those that only a proxy has met, if
// it holds something against them.
func (b *boundary) loadPins() (err error) {
	b.listings, err = mcp.Listings(b.store, b.Servers)
	ids, failed := b.store.Keys(integrity.PinKind)
	for _, id := range ids {
		pins, _ := integrity.LoadPins(b.store, id)
		if !slices.ContainsFunc(b.listings, func(l *mcp.Listing) bool { return l.Pins.ID == id }) && pins.Dir == b.Dir && len(pins.Findings()) > 0 {
			b.listings = append(b.listings, &mcp.Listing{Name: pins.Name, Target: pins.Target, Names: []string{}, Pins: pins, Skipped: "only a proxy has met it"})
		}
	}
	return errors.Join(err, failed)
}

func (b *boundary) print(w io.Writer, findings []integrity.Finding) {
	paint := term.For(w)
	for _, f := range findings {
		colour := map[string]term.Colour{integrity.Hold: term.Red, integrity.Warn: term.Amber}[f.Severity]
		fmt.Fprintf(w, "%s  %s %s [%s]\n", paint.In(colour, f.Severity), term.Safe(strings.TrimPrefix(f.Path, b.Project+"/")), term.Safe(f.Detail), f.Kind)
		for _, line := range f.Evidence {
			fmt.Fprintln(w, "        "+term.Safe(line))
		}
		for line := range strings.Lines(f.Diff) {
			colour := cmp.Or(map[byte]term.Colour{'+': term.Green, '-': term.Red}[line[0]], term.Dim)
			fmt.Fprintln(w, "        "+paint.In(colour, term.SafeLines(strings.TrimRight(line, "\r\n"))))
		}
	}
}

func printListings(w io.Writer, listings []*mcp.Listing) {
	for _, l := range listings {
		state := fmt.Sprintf("tools (%d): %s", len(l.Names), strings.Join(l.Names, ", "))
		if l.Skipped != "" {
			state = "not started: " + l.Skipped
		} else if l.Error != "" {
			state = "not listed: " + l.Error
		}
		fmt.Fprintf(w, "server %s (%s)\n        %s\n", term.Safe(l.Name), term.Safe(l.Target), term.Safe(state))
	}
}

func holds(findings []integrity.Finding) bool {
	return slices.ContainsFunc(findings, func(f integrity.Finding) bool { return f.Severity == integrity.Hold })
}

func (b *boundary) printJSON(w io.Writer, status string, findings []integrity.Finding) error {
	return printJSON(w, map[string]any{
		"status": status, "project": b.Project, "files": append([]string{}, b.Files()...),
		"findings": append([]integrity.Finding{}, findings...), "servers": append([]*mcp.Listing{}, b.listings...),
	})
}

// consent puts questions to the person at the terminal. With none, it is no.
type consent struct {
	cmd     *cobra.Command
	yes     bool
	answers *bufio.Reader
}

func (c *consent) given(question string) bool {
	if c.yes || !term.Is(c.cmd.InOrStdin()) {
		return c.yes
	} else if c.answers == nil {
		c.answers = bufio.NewReader(c.cmd.InOrStdin())
	}
	c.cmd.PrintErr(term.Safe(question), " [y/N] ")
	answer, _ := c.answers.ReadString('\n')
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(answer)), "y")
}

// siteFlags are shared by the commands that look at a place.
type siteFlags struct {
	project, agent string
	noServers      bool
	timeout        time.Duration
}

func (f *siteFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.project, "project", "", "the project in `DIR` (default: the working directory)")
	cmd.Flags().StringVar(&f.agent, "agent", "", "the folder of the agent `NAME` as well")
	cmd.Flags().DurationVar(&f.timeout, "timeout", mcp.ListTimeout, "how long each MCP server has to list its tools")
}

func (f *siteFlags) survey(args []string) (*boundary, error) {
	if f.timeout <= 0 {
		return nil, misuse("--timeout must be more than zero")
	} else if len(args) > 0 {
		f.project = args[0]
	}
	return survey(f.project, f.agent)
}

type truster struct {
	siteFlags
	consent
	// clean names poisoned tools that a person has read and found honest.
	clean []string
}

func trustCommand() *cobra.Command {
	var t truster
	cmd := &cobra.Command{
		Use:   "trust [DIR]",
		Short: "Show what steers an agent here, and record it as trusted",
		Long: "Show the settings, hooks, MCP servers, endpoints, config and contract that steer an agent in a project,\n" +
			"and what has changed in them. With your consent, record them outside the project, then start each\n" +
			"MCP server to scan and pin its tools. A poisoned tool stays denied.",
		Example: "  remit trust\n  remit trust --yes ~/src/app\n  remit trust --agent support --no-servers",
		Args:    cobra.MaximumNArgs(1),
	}
	t.add(cmd)
	cmd.Flags().BoolVarP(&t.yes, "yes", "y", false, "answer yes to every question")
	cmd.Flags().BoolVar(&t.noServers, "no-servers", false, "start no MCP server")
	cmd.Flags().StringSliceVar(&t.clean, "allow-tool", nil, "take the description of `SERVER/TOOL`, as it is now, for honest")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if i := slices.IndexFunc(t.clean, func(name string) bool { return !strings.Contains(name, "/") }); i >= 0 {
			return misuse("--allow-tool takes SERVER/TOOL, and %s names no server", t.clean[i])
		}
		b, err := t.survey(args)
		if err != nil {
			return err
		}
		w := cmd.OutOrStdout()
		if t.cmd = cmd; *asJSON {
			w = cmd.ErrOrStderr()
		}
		findings, trusted, err := t.trust(b, w)
		if err == nil && *asJSON {
			err = b.printJSON(cmd.OutOrStdout(), map[bool]string{true: "trusted", false: "declined"}[trusted], findings)
		}
		if err == nil && !trusted {
			return errors.New("not trusted: answer yes at a terminal, or pass --yes")
		}
		return err
	}
	return cmd
}

func (t *truster) trust(b *boundary, w io.Writer) (findings []integrity.Finding, trusted bool, err error) {
	b.print(w, b.Findings)
	if findings = b.Findings; len(findings) > 0 && !t.given("Trust these files as they are?") {
		return findings, false, nil
	}
	if err = b.Accept(); err == nil && b.agent != nil && slices.ContainsFunc(findings, func(f integrity.Finding) bool { return f.Path == b.Agent+"/"+agent.SoulFile }) {
		err = b.agent.AcceptSoul(time.Now())
	}
	if err != nil {
		return findings, false, fmt.Errorf("the record cannot be written: %w", err)
	}
	fmt.Fprintf(w, "Trusted %s (files: %d).\n", term.Safe(b.Project), len(b.Files()))
	if err = t.trustKeys(b, w); err != nil {
		return findings, false, err
	}

	_ = b.loadPins() // damaged pins are what this mends
	for _, l := range b.listings {
		if l.Skipped == "" && (t.noServers || !l.Pins.Consented && !t.given(fmt.Sprintf("Start the MCP server %s (%s) to scan and pin its tools?", l.Name, l.Target))) {
			l.Skipped = "no consent"
		}
	}
	mcp.ListAll(t.cmd.Context(), b.listings, t.timeout)
	for _, name := range t.clean {
		if !slices.ContainsFunc(b.listings, func(l *mcp.Listing) bool {
			tool, ok := strings.CutPrefix(name, l.Name+"/")
			return ok && l.Pins.Clear(tool)
		}) {
			return findings, false, misuse("--allow-tool %s names no pinned tool; it takes SERVER/TOOL", name)
		}
	}
	tools := mcp.Findings(b.listings)
	printListings(w, b.listings)
	b.print(w, tools)
	changed := slices.ContainsFunc(tools, func(f integrity.Finding) bool { return f.Kind == "tool_changed" || f.Kind == "tool_added" })
	trusted = !changed || t.given("Accept these changes to tools?")
	for _, l := range b.listings {
		if trusted {
			l.Pins.Accept()
			l.Pins.Consented = l.Pins.Consented || l.Listed()
		}
		if len(l.Pins.Tools) > 0 || l.Listed() {
			l.Pins.Target = l.Target
			err = errors.Join(err, l.Pins.Save(b.store))
		}
	}
	if slices.ContainsFunc(tools, func(f integrity.Finding) bool { return f.Kind == "tool_poisoning" }) {
		fmt.Fprintln(w, "Poisoned tools stay denied. If one is honest, run `remit trust --allow-tool SERVER/TOOL`.")
	}
	if slices.ContainsFunc(b.listings, func(l *mcp.Listing) bool { return l.Error != "" }) {
		fmt.Fprintln(w, "The tools of a server that was not listed were not scanned or pinned. Mend it, and run `remit trust` again.")
	}
	return append(findings, tools...), trusted, err
}

func verifyCommand() *cobra.Command {
	var f siteFlags
	cmd := &cobra.Command{
		Use:   "verify [DIR]",
		Short: "Check what steers an agent against what was trusted",
		Long: "Show what was added, changed or deleted since `remit trust`, in files and in the tools of the MCP servers\n" +
			"that it pinned. No other server is started. It prints PASS or HOLD, and exits 1 for HOLD.",
		Example: "  remit verify\n  remit verify --json --no-servers ~/src/app",
		Args:    cobra.MaximumNArgs(1),
	}
	f.add(cmd)
	cmd.Flags().BoolVar(&f.noServers, "no-servers", false, "start no MCP server")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := f.survey(args)
		if err == nil {
			err = b.loadPins()
		}
		if err != nil {
			return err
		}
		for _, l := range b.listings {
			if l.Skipped == "" && f.noServers {
				l.Skipped = "--no-servers"
			} else if l.Skipped == "" && !l.Server.Trusted {
				l.Skipped = "it has not been trusted as it is"
			} else if l.Skipped == "" && !l.Pins.Consented {
				l.Skipped = "`remit trust` has not pinned its tools, so they are unchecked"
			}
		}
		mcp.ListAll(cmd.Context(), b.listings, f.timeout)
		findings := append(b.Findings, mcp.Findings(b.listings)...)
		for _, l := range b.listings {
			if l.Error != "" {
				findings = append(findings, integrity.Finding{Severity: integrity.Hold, Kind: "server_unverified", Path: l.Name, Detail: "could not be checked"})
			} else if l.Listed() {
				// Hooks learn of a changed or poisoned tool only from here.
				_, failed := integrity.UpdatePins(b.store, l.Server, func(pins *integrity.Pins) {
					for _, tool := range l.Tools {
						if name := tool["name"].(string); pins.Tools[name] != nil || l.Pins.Tools[name].Poison != "" {
							pins.See(tool)
						}
					}
				})
				err = errors.Join(err, failed)
			}
		}
		w, status := cmd.OutOrStdout(), map[bool]string{false: "pass", true: "hold"}[holds(findings)]
		if *asJSON {
			err = errors.Join(err, b.printJSON(w, status, findings))
		} else {
			printListings(w, b.listings)
			b.print(w, findings)
			fmt.Fprintln(w, strings.ToUpper(status), term.Safe(b.Project))
		}
		if err == nil && holds(findings) {
			cmd.PrintErrln("If that is as it should be, run `remit trust`.")
			return errFinding
		}
		return err
	}
	return cmd
}

// offerTrust follows an installation, for its project or else the working directory.
func offerTrust(cmd *cobra.Command, w *wiring, place install.Place) error {
	if place.Managed {
		return nil
	}
	b, err := survey(place.Project, w.agent)
	if err != nil {
		return err
	}
	t := truster{siteFlags: siteFlags{timeout: mcp.ListTimeout}, consent: consent{cmd: cmd, yes: w.yes}}
	if !w.yes && !term.Is(cmd.InOrStdin()) {
		if holds(b.Findings) {
			cmd.PrintErrln("Something here steers the agent and has not been trusted, so consequential calls will ask. Run `remit trust`.")
		}
		return nil
	}
	_, trusted, err := t.trust(b, cmd.ErrOrStderr())
	if err == nil && !trusted {
		cmd.PrintErrln("Not trusted. `remit trust` asks again.")
	}
	return err
}
