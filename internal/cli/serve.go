package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"remit/internal/config"
	"remit/internal/dashboard"
	"remit/internal/gateway"
	"remit/internal/journal"
	"remit/internal/server"
	"remit/internal/webhook"
)

func init() { register(groupPrograms, serveCommand) }

// serveFlags are the flags of remit serve.
type serveFlags struct {
	listen, certificate, key string
	plainHTTP, verbose       bool
	maxBodyMiB               int
	gateway                  gateway.Options
	limits                   server.Limits
	dashboard                dashboard.Options
	open                     bool
	database                 *database
	webhooks, slackWebhooks  []string
}

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the HTTP API, the model gateway and the dashboard",
		Long: "Run the HTTP API, the model gateway and the dashboard.\n\n" +
			"Every route but /healthz and sign-in needs a key from `remit key new`. Policy and contracts are read from\n" +
			"Remit's home, and again when they change. Logs are JSON lines on stderr.",
		Example: "  remit serve --open\n  REMIT_UPSTREAM_KEY=... remit serve --upstream https://api.openai.com\n" +
			"  remit serve --listen :8443 --tls-cert cert.pem --tls-key key.pem --database postgres://db/remit",
		Args: cobra.NoArgs,
	}
	var f serveFlags
	f.database = databaseFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7878", "the address to listen on")
	flags.StringVar(&f.certificate, "tls-cert", "", "a PEM certificate chain, to serve HTTPS")
	flags.StringVar(&f.key, "tls-key", "", "the certificate's PEM private key")
	flags.BoolVar(&f.plainHTTP, "plain-http", false, "listen beyond loopback without TLS, as behind a proxy that provides it")
	flags.StringVar(&f.gateway.Upstream, "upstream", "", "the model provider's `URL`, whose key is in $"+gateway.KeyVariable)
	flags.DurationVar(&f.gateway.Patience, "upstream-timeout", gateway.DefaultPatience, "how long an upstream may send nothing")
	flags.StringArrayVar(&f.webhooks, "webhook", nil, "send critical events to this `URL`, signed with $REMIT_WEBHOOK_SECRET (default: $REMIT_WEBHOOK)")
	flags.StringArrayVar(&f.slackWebhooks, "slack-webhook", nil, "send them to this `URL` as Slack messages (default: $REMIT_SLACK_WEBHOOK)")
	flags.BoolVar(&f.open, "open", false, "open the dashboard, signed in as an admin by a one-time link, which is also printed")
	flags.StringArrayVar(&f.dashboard.Hosts, "host", nil, "a `name` under which the dashboard is served, besides localhost, addresses and the certificate's names")
	flags.BoolVar(&f.verbose, "verbose", false, "log every request")
	flags.IntVar(&f.maxBodyMiB, "max-body", server.DefaultBody>>20, "the largest request, in MiB")
	flags.IntVar(&f.limits.InFlight, "max-requests", server.DefaultInFlight, "the most requests in hand at once")
	flags.IntVar(&f.limits.Rate, "rate", server.DefaultRate, "the most requests a second from one key")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return f.run(cmd) }
	return withStdio(cmd, f.database)
}

func (f *serveFlags) run(cmd *cobra.Command) error {
	if min(f.maxBodyMiB, f.limits.InFlight, f.limits.Rate) < 1 || f.maxBodyMiB > 1024 {
		return misuse("--max-body, --max-requests and --rate must be at least 1, and --max-body at most 1024")
	}
	// The live heap is so small that the collector would run every few requests.
	// Unlike a higher GOGC, room that is never touched does not grow under a flood.
	defer runtime.KeepAlive(make([]byte, 16<<20))
	f.limits.Body = f.maxBodyMiB << 20
	listener, secure, err := f.bind()
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	return f.database.use(cmd, func(store journal.Store) error { return f.serve(cmd, store, listener, secure) })
}

func (f *serveFlags) serve(cmd *cobra.Command, store journal.Store, listener net.Listener, secure *tls.Config) error {
	home, err := config.Home(os.Getenv)
	if err != nil {
		return err
	}
	level := slog.LevelInfo
	if f.verbose {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
	s, err := server.New(server.Options{Home: home, Store: store, Shared: f.database.url() != "", Log: log, Limits: f.limits})
	if err != nil {
		return err
	}
	if f.gateway.Patience <= 0 {
		return misuse("--upstream-timeout must be more than zero")
	} else if err := gateway.Mount(s, f.gateway); err != nil {
		return misuseError{err}
	}
	if err := errors.Join(addWebhooks(s, f.webhooks, "REMIT_WEBHOOK", false), addWebhooks(s, f.slackWebhooks, "REMIT_SLACK_WEBHOOK", true)); err != nil {
		return err
	}
	address := "http://" + listener.Addr().String()
	if secure != nil {
		address = "https://" + listener.Addr().String()
		f.dashboard.Hosts = append(f.dashboard.Hosts, secure.Certificates[0].Leaf.DNSNames...)
	}
	pages, err := dashboard.Mount(s, f.dashboard)
	if err != nil {
		return err
	} else if f.open {
		openDashboard(cmd, address, pages)
	}

	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)  // so that a second signal ends it at once
	signal.Ignore(syscall.SIGHUP) // which asks other servers to reload; this one does so unasked
	log.Info("listening", "url", address, "home", home)
	return s.Serve(ctx, listener, secure)
}

// openDashboard prints the link on stdout, which keeps it out of the log.
func openDashboard(cmd *cobra.Command, address string, pages *dashboard.Dashboard) {
	link := strings.NewReplacer("//[::]:", "//localhost:", "//0.0.0.0:", "//localhost:").Replace(address) + pages.Link(operatorName())
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "This link signs you in to the dashboard, once, within %.0f minutes:\n%s\n", dashboard.LinkLife.Minutes(), link)
	browser.Stdout, browser.Stderr = nil, nil
	go func() { _ = browser.OpenURL(link) }() // with no browser, the printed link serves
}

// addWebhooks also reads a variable, since a receiver's address is often a secret.
func addWebhooks(s *server.Server, addresses []string, variable string, slack bool) error {
	if len(addresses) == 0 {
		addresses = strings.Fields(os.Getenv(variable))
	}
	for _, address := range addresses {
		h, err := webhook.New(s.Store, address, os.Getenv("REMIT_WEBHOOK_SECRET"), slack)
		if err != nil {
			return err
		}
		s.Notify(h)
	}
	return nil
}

// bind opens the port, and gives the TLS settings if there are any.
func (f *serveFlags) bind() (net.Listener, *tls.Config, error) {
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	var secure *tls.Config
	switch {
	case err != nil:
		return nil, nil, misuse("--listen must be HOST:PORT, as 127.0.0.1:7878: %v", err)
	case (f.certificate == "") != (f.key == ""):
		return nil, nil, misuse("--tls-cert and --tls-key go together")
	case f.certificate != "":
		pair, err := tls.LoadX509KeyPair(f.certificate, f.key)
		if err != nil {
			return nil, nil, fmt.Errorf("reading %s and %s: %w", f.certificate, f.key, err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	case !address.IP.IsLoopback() && !f.plainHTTP:
		return nil, nil, misuse("%s is beyond loopback, where keys would travel in the clear: give --tls-cert and --tls-key, or --plain-http behind a proxy", f.listen)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, secure, nil
}
