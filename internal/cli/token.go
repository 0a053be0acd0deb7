package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/config"
	"remit/internal/credential"
	"remit/internal/journal"
	"remit/internal/launch"
	"remit/internal/term"
	"remit/internal/tether"
	"remit/internal/textfile"
)

func init() { register(groupPrograms, tokenCommand) }

// maxTokenInput is the size in bytes of the most that remit token reads.
const maxTokenInput = 1 << 20

func tokenCommand() *cobra.Command {
	var login, revoke bool
	cmd := &cobra.Command{
		Use:   "token github|gmail|jira",
		Short: "Print a narrow token for an agent, from the config's auth block",
		Long: "Print a narrow token for an agent, from the config's auth block.\n\n" +
			"Under `remit run` it prints that run's token, renewed if it is near its end.\n" +
			"`remit token github` is also a git credential helper: git adds get, store or erase.",
		Example: "  remit token github --json\n  remit token gmail --login\n" +
			"  git config credential.https://github.com.helper '!remit token github'",
		Args:      cobra.MaximumNArgs(2),
		ValidArgs: credential.Services,
	}
	asJSON := jsonFlag(cmd)
	cmd.Flags().BoolVar(&login, "login", false, "for gmail: give consent in a browser, and get the refresh token")
	cmd.Flags().BoolVar(&revoke, "revoke", false, "for github: revoke the token that is on stdin")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return misuse("name a service: one of %s", strings.Join(credential.Services, ", "))
		}
		service, socket := args[0], os.Getenv(tether.Variable)
		switch {
		case !slices.Contains(credential.Services, service):
			return misuse("there is no service %q: use one of %s", service, strings.Join(credential.Services, ", "))
		case login && service != "gmail":
			return misuse("--login is for gmail")
		case (revoke || len(args) > 1) && service != "github":
			return misuse("only github has --revoke and serves git")
		case (login || revoke) && socket != "":
			return errors.New("this is for the user to do, outside `remit run`")
		case len(args) > 1:
			return gitHelper(cmd, socket, args[1])
		case login:
			return gmailLogin(cmd, *asJSON)
		case revoke:
			return revokeToken(cmd, service)
		}
		t, err := currentToken(cmd, socket, service)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), t)
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), t.Value)
		return err
	}
	return cmd
}

func openBroker() (*credential.Broker, error) {
	home, err := config.Home(os.Getenv)
	dir, dirErr := os.Getwd()
	if err := errors.Join(err, dirErr); err != nil {
		return nil, err
	}
	cfg, err := config.Load(config.Where{Home: home, Getenv: os.Getenv, Dir: dir})
	if err != nil {
		return nil, err
	}
	return credential.Open(cfg, credential.Options{Store: journal.Files(home), Getenv: os.Getenv})
}

func currentToken(cmd *cobra.Command, socket, service string) (t credential.Token, err error) {
	if socket != "" {
		reply, err := launch.Ask(socket, tether.Request{Op: tether.Token, Args: []string{service}})
		if err == nil {
			err = json.Unmarshal(reply, &t)
		}
		return t, err
	}
	broker, err := openBroker()
	if err != nil {
		return t, err
	}
	return broker.Token(cmd.Context(), service)
}

func gitHelper(cmd *cobra.Command, socket, operation string) (err error) {
	var answer string
	if socket != "" {
		var reply []byte
		request, _ := io.ReadAll(io.LimitReader(cmd.InOrStdin(), maxTokenInput)) // a request cut short matches no site
		reply, err = launch.Ask(socket, tether.Request{Op: tether.Git, Args: []string{operation}, Body: request})
		answer = string(reply)
	} else if broker, failed := openBroker(); failed != nil {
		err = failed
	} else {
		answer, err = broker.Git(cmd.Context(), operation, cmd.InOrStdin())
	}
	if err != nil {
		answer = credential.GitStop
	}
	fmt.Fprint(cmd.OutOrStdout(), answer)
	return err
}

func revokeToken(cmd *cobra.Command, service string) error {
	broker, err := openBroker()
	if err != nil {
		return err
	}
	token, err := textfile.ReadFrom(cmd.InOrStdin(), "stdin", maxTokenInput)
	if err != nil {
		return err
	}
	return broker.Revoke(cmd.Context(), service, strings.TrimSpace(string(token)))
}

func gmailLogin(cmd *cobra.Command, asJSON bool) error {
	broker, err := openBroker()
	if err != nil {
		return err
	}
	got, err := broker.Login(cmd.Context(), func(address string) {
		fmt.Fprintf(cmd.ErrOrStderr(), "Open this in a browser on this machine, and sign in as the agent's account:\n\n  %s\n\n", address)
	})
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(cmd.OutOrStdout(), got)
	case got.File != "":
		fmt.Fprintf(cmd.ErrOrStderr(), "The refresh token is in %s.\n", term.Safe(got.File))
	default:
		fmt.Fprintf(cmd.ErrOrStderr(), "Keep this refresh token in the variable %s:\n", got.Variable)
		fmt.Fprintln(cmd.OutOrStdout(), got.RefreshToken)
	}
	return nil
}
