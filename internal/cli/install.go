package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/install"
	"remit/internal/integrity"
	"remit/internal/remote"
	"remit/internal/term"
)

func init() {
	register(groupSetup, installCommand)
	register(groupSetup, uninstallCommand)
}

// wiring says which hosts' settings a command is about, and at what level.
type wiring struct {
	hosts                []string
	project, agent, root string
	server               string
	managed              bool
	// yes answers every question, and flags are added to the hook's command.
	yes   bool
	flags []string
}

func (w *wiring) addFlags(cmd *cobra.Command, defaultHosts string) {
	f := cmd.Flags()
	f.StringSliceVar(&w.hosts, "host", nil, "claude-code, codex, gemini, copilot or opencode (default: "+defaultHosts+")")
	f.StringVar(&w.project, "project", "", "the settings of the project in `DIR`, not the user's")
	f.StringVar(&w.agent, "agent", "", "the settings in the folder of the agent `NAME`")
	f.BoolVar(&w.managed, "managed", false, "the admin's settings, which a project cannot switch off")
	f.StringVar(&w.root, "root", "", "with --managed, work under `DIR` in place of /, as for an image or a package")
	cmd.MarkFlagsMutuallyExclusive("project", "managed")
	cmd.MarkFlagsMutuallyExclusive("agent", "managed")
}

func (w *wiring) place() (p install.Place, err error) {
	p = install.Place{Getenv: os.Getenv, Project: w.project, Managed: w.managed, Root: w.root}
	if w.root != "" && !w.managed {
		return p, misuse("--root needs --managed")
	}
	if w.agent != "" {
		home, err := config.Home(os.Getenv)
		if err == nil {
			_, err = agent.OpenSettings(home, w.agent)
		}
		if err != nil {
			return p, err
		}
		if p.Project == "" {
			p.Project = agent.Dir(home, w.agent)
		}
	}
	if p.Project != "" {
		p.Project, err = existingFolder(p.Project)
	}
	return p, err
}

func existingFolder(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("there is no folder %s: name the project's folder", dir)
	}
	return filepath.Abs(dir)
}

// namedHosts gives the hosts of some names, or all of them for none.
func namedHosts(names []string) (hosts []*install.Host, err error) {
	for _, name := range names {
		h, err := install.Named(name)
		if err != nil {
			return nil, misuseError{err}
		}
		if !slices.ContainsFunc(hosts, func(other *install.Host) bool { return other.Name == h.Name }) {
			hosts = append(hosts, h)
		}
	}
	if len(names) == 0 {
		hosts = install.Hosts()
	}
	return hosts, nil
}

func installCommand() *cobra.Command {
	var w wiring
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Wire Remit's hook into agent clients",
		Long: "Wire Remit's hook into agent clients, for the user unless a flag says otherwise.\n\n" +
			"Existing settings and their comments are kept, and a file that does not parse is never written.\n" +
			"Running it again changes nothing, or mends the hook if Remit has moved.",
		Example: "  remit install\n  remit install --host codex --project .\n  remit install --agent support\n  sudo remit install --managed",
		Args:    cobra.NoArgs,
	}
	w.addFlags(cmd, "those that are found")
	cmd.Flags().StringVar(&w.server, "server", "", "report to the team's server at this `URL`, with the key in $"+remote.KeyVariable)
	cmd.MarkFlagsMutuallyExclusive("server", "agent")
	cmd.Flags().BoolVarP(&w.yes, "yes", "y", false, "answer yes to every question")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		changes, err := w.install(cmd)
		if err == nil || len(changes) > 0 {
			err = errors.Join(err, printChanges(cmd, changes, *asJSON))
		}
		if err == nil && !*asJSON {
			cmd.PrintErrln("This takes effect in new sessions. `remit doctor` checks that the hook fires.")
		}
		return err
	}
	return cmd
}

// install gives the changes that were made, even with an error.
func (w *wiring) install(cmd *cobra.Command) (made []install.Change, err error) {
	hosts, err := namedHosts(w.hosts)
	if err != nil {
		return nil, err
	}
	place, err := w.place()
	if err != nil {
		return nil, err
	}
	if len(w.hosts) == 0 {
		if hosts = slices.DeleteFunc(hosts, func(h *install.Host) bool { return !h.Found(os.Getenv) }); len(hosts) == 0 {
			cmd.PrintErrln("No agent client was found, so Claude Code is assumed; --host names another.")
			hosts = install.Hosts()[:1]
		}
	}
	command, err := w.command()
	if err == nil && w.server != "" {
		err = useServer(cmd, &command, w.server)
	}
	if err != nil {
		return nil, err
	}
	if made, err = changeAll(hosts, func(h *install.Host) ([]install.Change, error) { return h.Install(place, command) }); err != nil {
		return made, err
	}
	for _, h := range hosts {
		for _, c := range h.Obstacles(place) {
			cmd.PrintErrln(term.Safe(strings.TrimSuffix(h.Title+" is NOT guarded yet: "+c.Detail+"; "+c.Next, "; ")))
		}
		review, err := h.Review(place)
		if review == nil && err == nil {
			continue
		}
		if err == nil && w.agrees(cmd, fmt.Sprintf("%s runs only hooks that you have reviewed. Record Remit's, which run %s, as reviewed?", h.Title, command.Program[0])) {
			if err = review.Apply(); err == nil {
				made = append(made, *review)
				continue
			}
		}
		if err != nil {
			cmd.PrintErrln("remit:", term.Safe(err.Error()))
		}
		cmd.PrintErrf("%s is NOT guarded until you accept Remit's hooks under /hooks there, or run this again with --yes.\n", h.Title)
	}
	return made, offerTrust(cmd, w, place)
}

func (w *wiring) command() (install.Command, error) {
	c, err := install.Own()
	if c.Flags = slices.Clone(w.flags); err == nil && w.agent != "" {
		c.Flags = append(c.Flags, "--agent", w.agent)
		// Whatever starts the agent may not pass REMIT_HOME on.
		if os.Getenv("REMIT_HOME") != "" {
			var home string
			home, err = config.Home(os.Getenv)
			c.Flags = append(c.Flags, "--home", home)
		}
	}
	return c, err
}

// useServer points a hook at a server, and keeps the key if there is one.
func useServer(cmd *cobra.Command, c *install.Command, address string) (err error) {
	if c.Server, err = remote.Address(address); err != nil {
		return misuseError{err}
	}
	c.Flags = append(c.Flags, "--server", c.Server)
	cmd.PrintErrf("Claude Code needs %s set wherever it starts; other hosts also use the key that is set now.\n", remote.KeyVariable)
	key := strings.TrimSpace(os.Getenv(remote.KeyVariable))
	if key == "" {
		cmd.PrintErrf("%s is not set, and without a key every call is stopped. The server's admin makes one with `remit key new --agent NAME`.\n", remote.KeyVariable)
		return nil
	}
	home, err := config.Home(os.Getenv)
	if err != nil {
		return err
	}
	return remote.SaveKey(home, c.Server, key)
}

// agrees puts a question to the person at the terminal. With none, it is no.
func (w *wiring) agrees(cmd *cobra.Command, question string) bool {
	return (&consent{cmd: cmd, yes: w.yes}).given(question)
}

// changeAll changes nothing unless every host's files can be read.
func changeAll(hosts []*install.Host, plan func(*install.Host) ([]install.Change, error)) (made []install.Change, err error) {
	var planned []install.Change
	for _, h := range hosts {
		changes, failed := plan(h)
		planned, err = append(planned, changes...), errors.Join(err, failed)
	}
	for _, c := range planned {
		if err == nil {
			if err = c.Apply(); err == nil {
				made = append(made, c)
			}
		}
	}
	return made, err
}

func printChanges(cmd *cobra.Command, changes []install.Change, asJSON bool) (err error) {
	if asJSON {
		return printJSON(cmd.OutOrStdout(), map[string]any{"changes": append([]install.Change{}, changes...)})
	}
	for _, c := range changes {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%-12s %-10s %s\n", c.Host, c.Action, term.Safe(c.Path))
	}
	return err
}

func uninstallCommand() *cobra.Command {
	var w wiring
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "Take Remit's hook out of agent clients, and keep its records",
		Example: "  remit uninstall\n  remit uninstall --host gemini --project .",
		Args:    cobra.NoArgs,
	}
	w.addFlags(cmd, "all")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hosts, err := namedHosts(w.hosts)
		if err != nil {
			return err
		}
		place, err := w.place()
		if err != nil {
			return err
		}
		before, _ := survey(place.Project, w.agent) // without it, `remit trust` still mends the record
		made, err := changeAll(hosts, func(h *install.Host) ([]install.Change, error) { return h.Uninstall(place) })
		made = slices.DeleteFunc(made, func(c install.Change) bool { return c.Action == "unchanged" })
		if err == nil && len(made) == 0 {
			cmd.PrintErrln("Remit's hook is not installed there; `remit doctor` shows where it is.")
		}
		return errors.Join(err, w.keepTrust(before, place, made), printChanges(cmd, made, *asJSON))
	}
	return cmd
}

// keepTrust records Remit's own edits of files that were trusted, or the hosts
// that are still guarded would take them for tampering.
func (w *wiring) keepTrust(before *boundary, place install.Place, made []install.Change) error {
	var paths []string
	for _, c := range made {
		path := filepath.ToSlash(c.Path)
		if before != nil && !slices.ContainsFunc(before.Findings, func(f integrity.Finding) bool { return f.Path == path }) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	after, err := survey(place.Project, w.agent)
	if err != nil {
		return err
	}
	return after.Accept(paths...)
}
