package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"remit/internal/install"
	"remit/internal/integrity"
	"remit/internal/journal"
	"remit/internal/mcp"
	"remit/internal/place"
	"remit/internal/sandbox"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/tether"
	"remit/internal/textfile"
)

func init() { register(groupPrograms, mcpCommand) }

// serverFlags name one server on the command line.
type serverFlags struct {
	name, url string
	headers   []string
}

func (f *serverFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "url", "", "a server on Streamable HTTP, in place of a command")
	cmd.Flags().StringArrayVar(&f.headers, "header", nil, "with --url, send `'NAME: VALUE'`; $VARIABLE in it is filled in")
	cmd.Flags().StringVar(&f.name, "name", "", "the server's `NAME`, as in mcp__NAME__tool (default: from its command or address)")
}

func (f *serverFlags) server(command []string) (s integrity.Server, err error) {
	s = integrity.Server{Command: command, URL: f.url, Headers: map[string]string{}, Trusted: true}
	switch {
	case (f.url == "") == (len(command) == 0):
		return s, misuse("name one server: a command after --, or --url")
	case f.url == "" && len(f.headers) > 0:
		return s, misuse("--header needs --url")
	case f.url != "" && mcp.CheckURL(f.url) != nil:
		return s, misuseError{mcp.CheckURL(f.url)}
	}
	if kept := os.Getenv(integrity.RemoteVariable); kept != "" && f.url != "" {
		remote, err := strictjson.ParseObject([]byte(kept))
		if err != nil {
			return s, fmt.Errorf("%s: %w; unwrap this server and wrap it again", integrity.RemoteVariable, err)
		}
		for name, value := range strictjson.Get[map[string]any](remote, "headers") {
			s.Headers[name] = fmt.Sprint(value)
		}
	}
	for _, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || strings.TrimSpace(name) == "" {
			return s, misuse("--header takes 'NAME: VALUE'")
		}
		s.Headers[strings.TrimSpace(name)] = strings.TrimSpace(os.ExpandEnv(value))
	}
	s.Name = cmp.Or(f.name, mcp.Name(s))
	s.Dir, err = os.Getwd()
	return s, err
}

func mcpCommand() *cobra.Command {
	var f serverFlags
	var o mcp.Options
	cmd := &cobra.Command{
		Use:   "mcp [flags] -- COMMAND...",
		Short: "Guard an MCP server, for a client that has no hooks",
		Long: "Stand between a client, on stdin and stdout, and one MCP server. Tools are pinned, a poisoned or changed\n" +
			"one is hidden, and every call and result goes through the guard. Proxies of one client share a session.",
		Example: "  remit mcp -- npx -y @modelcontextprotocol/server-filesystem ~/notes\n" +
			"  remit mcp --url https://mcp.example.com/mcp --header 'Authorization: Bearer $TOKEN'\n  remit mcp wrap",
	}
	f.add(cmd)
	cmd.Flags().StringVar(&o.Guard.Agent, "agent", "", "the agent whose contract applies")
	cmd.Flags().StringVar(&o.Session, "session", "", "the session's `ID` (default: one for the process that started this)")
	cmd.Flags().DurationVar(&o.Timeout, "timeout", mcp.DefaultTimeout, "how long a request may go with no answer and no progress")
	cmd.Flags().BoolVar(&o.Noisy, "noisy", false, "overlook what the server prints that is not JSON-RPC")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
			return misuse("there is no command %q; a server's command goes after --", args[0])
		} else if o.Server, err = f.server(args); err != nil {
			return err
		} else if o.Timeout <= 0 {
			return misuse("--timeout must be more than zero")
		}
		o.Session, o.Stderr = cmp.Or(o.Session, os.Getenv("REMIT_SESSION"), mcp.ClientSession()), cmd.ErrOrStderr()
		if err := journal.CheckID(o.Session); err != nil {
			return misuseError{err}
		} else if o.Guard.Home, err = stateHome(); err != nil && os.Getenv(tether.Variable) == sandbox.Socket {
			return errors.New("the proxy cannot keep its pins in the sandbox of `remit run`: run `remit mcp unwrap` and let hooks judge the calls, or give --no-sandbox")
		} else if err != nil {
			return err
		}
		// With SIGPIPE caught, a client that has gone cannot kill the proxy before its server.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		mcp.Tune()
		return mcp.Serve(ctx, cmd.InOrStdin(), cmd.OutOrStdout(), o)
	}
	cmd.AddCommand(mcpScanCommand(), mcpWrapCommand("wrap"), mcpWrapCommand("unwrap"))
	return cmd
}

func mcpScanCommand() *cobra.Command {
	var site siteFlags
	var one serverFlags
	var ask consent
	var files []string
	cmd := &cobra.Command{
		Use:   "scan [FILE...] [-- COMMAND...]",
		Short: "List MCP servers' tools, and report poisoning and name shadowing",
		Long: "List the tools of the servers that are configured here, or in the files named, or of one server.\n" +
			"A server that has not been trusted is started only with consent. Nothing is recorded.\n" +
			"It exits 1 for a finding, or if a server was not listed.",
		Example: "  remit mcp scan\n  remit mcp scan --yes --json .mcp.json\n  remit mcp scan -- node server.js",
	}
	site.add(cmd)
	one.add(cmd)
	cmd.Flags().StringArrayVar(&files, "config", nil, "a client's config `FILE`")
	cmd.Flags().BoolVarP(&ask.yes, "yes", "y", false, "start servers that have not been trusted")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var command []string
		if dash := cmd.ArgsLenAtDash(); dash >= 0 {
			args, command = args[:dash], args[dash:]
		}
		if len(args) == 1 {
			if _, err := existingFolder(args[0]); err == nil {
				site.project, args = args[0], nil
			}
		}
		b, err := site.survey(nil)
		if err != nil {
			return err
		}
		servers, err := b.serversIn(append(files, args...))
		if err == nil && (len(command) > 0 || one.url != "") {
			servers = make([]integrity.Server, 1)
			servers[0], err = one.server(command)
		}
		if err == nil {
			b.listings, err = mcp.Listings(b.store, servers)
		}
		if ask.cmd = cmd; err != nil {
			return err
		}
		for _, l := range b.listings {
			if consented := l.Server.File == "" || l.Server.Trusted && l.Pins.Consented; !consented &&
				!ask.given(fmt.Sprintf("Start the MCP server %s (%s), which has not been trusted?", l.Name, l.Target)) {
				l.Skipped = "it has not been trusted; --yes gives consent"
			}
		}
		mcp.ListAll(cmd.Context(), b.listings, site.timeout)
		findings, status := mcp.Findings(b.listings), "pass"
		if len(findings) > 0 {
			status = "hold"
		} else if slices.ContainsFunc(b.listings, func(l *mcp.Listing) bool { return !l.Listed() }) {
			status = "incomplete"
		}
		if w := cmd.OutOrStdout(); *asJSON {
			err = b.printJSON(w, status, findings)
		} else {
			printListings(w, b.listings)
			b.print(w, findings)
			fmt.Fprintf(w, "%s (servers: %d, findings: %d)\n", strings.ToUpper(status), len(b.listings), len(findings))
		}
		if err == nil && status != "pass" {
			return errFinding
		}
		return err
	}
	return cmd
}

// serversIn gives the servers in some files, or with none those of the place.
func (b *boundary) serversIn(files []string) (servers []integrity.Server, err error) {
	if len(files) == 0 {
		return b.Servers, b.Unreadable()
	}
	for _, file := range files {
		if file, err = filepath.Abs(file); err != nil {
			return nil, err
		}
		text, err := textfile.Read(file, integrity.MaxFile)
		if err != nil {
			return nil, err
		}
		value, err := integrity.Decode(text, file)
		if err != nil {
			return nil, err
		}
		for _, server := range integrity.Servers(filepath.ToSlash(file), value, b.Dir, os.Getenv) {
			server.Trusted = slices.ContainsFunc(b.Servers, func(known integrity.Server) bool { return known.File == server.File && known.Trusted })
			servers = append(servers, server)
		}
	}
	return servers, nil
}

func mcpWrapCommand(verb string) *cobra.Command {
	var files, only []string
	var user, dryRun bool
	cmd := &cobra.Command{
		Use: verb + " [FILE...]",
		Short: map[string]string{
			"wrap":   "Put the servers in a client's config behind the proxy",
			"unwrap": "Take the servers in a client's config out from behind the proxy",
		}[verb],
		Example: "  remit mcp " + verb + "\n  remit mcp " + verb + " ~/.cursor/mcp.json --server github",
	}
	cmd.Flags().StringArrayVar(&files, "config", nil, "a client's config `FILE` (default: the project's)")
	cmd.Flags().StringSliceVar(&only, "server", nil, "only the server `NAME`")
	cmd.Flags().BoolVar(&user, "user", false, "the user's configs, not the project's")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would change, and change nothing")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		b, err := survey("", "")
		if err != nil {
			return err
		}
		program := ""
		if verb == "wrap" {
			if _, err = install.Own(); err != nil {
				return err
			}
			program, _ = os.Executable() // Own has just found it
		}
		if files = append(files, args...); len(files) == 0 {
			err = b.Unreadable()
			for _, server := range b.Servers {
				if inProject := place.Within(server.File, b.Project) && b.Project != b.UserHome; inProject != user && !slices.Contains(files, server.File) {
					files = append(files, server.File)
				}
			}
		}
		var changes []install.Change
		done := []mcp.Rewritten{}
		for _, file := range files {
			file, _ = filepath.Abs(file) // survey has found the working directory
			change, servers, failed := mcp.Rewrite(file, b.Project, program, only)
			changes, done, err = append(changes, change), append(done, servers...), errors.Join(err, failed)
		}
		if err == nil && len(done) == 0 {
			err = errors.New("no such MCP server is configured there: name the client's config file, or pass --user")
		}
		for _, name := range only {
			if err == nil && !slices.ContainsFunc(done, func(r mcp.Rewritten) bool { return r.Server == name }) {
				err = fmt.Errorf("no server %q is enabled there, so nothing was changed: `remit mcp %s --dry-run` lists their names", name, verb)
			}
		}
		if err == nil && !dryRun {
			err = b.rewrite(changes)
		}
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"servers": done})
		}
		for _, r := range done {
			fmt.Fprintf(cmd.OutOrStdout(), "%-10s %s\n", r.Action, term.Safe(strings.TrimSuffix(r.Server+" in "+r.File+": "+r.Why, ": ")))
		}
		return nil
	}
	return cmd
}

// rewrite makes changes of Remit's own. A file that was trusted stays so, and
// one that was not gains nothing.
func (b *boundary) rewrite(changes []install.Change) error {
	var trusted []string
	for _, change := range changes {
		if err := change.Apply(); err != nil {
			return err
		}
		if file := filepath.ToSlash(change.Path); !slices.ContainsFunc(b.Findings, func(f integrity.Finding) bool { return f.Path == file }) {
			trusted = append(trusted, file)
		}
	}
	if len(trusted) == 0 {
		return nil
	}
	return integrity.Survey(b.Site).Accept(trusted...)
}
