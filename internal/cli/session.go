package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"remit/internal/config"
	"remit/internal/journal"
	"remit/internal/pgstore"
	"remit/internal/place"
	"remit/internal/sandbox"
	"remit/internal/tether"
)

// openStore gives the state in Remit's home, or a team's if REMIT_DATABASE names
// it. The connections end with the process.
func openStore() (journal.Store, error) {
	if url := os.Getenv(databaseVariable); url != "" {
		return pgstore.Open(context.Background(), url)
	}
	home, err := stateHome()
	return journal.Files(home), err
}

// stateHome gives Remit's home to a command that needs what is in it. In the
// sandbox it looks empty, and such a command would report that nothing is wrong.
func stateHome() (string, error) {
	if os.Getenv(tether.Variable) == sandbox.Socket {
		return "", errors.New("this command needs Remit's state, which the sandbox of `remit run` cannot reach: run it in another terminal")
	}
	return config.Home(os.Getenv)
}

func sessionFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("session", "", "the session's id, or the start of it (default: the latest, in this folder if it has any)")
}

var errNoSessions = errors.New("no session has been recorded yet; run `remit install`, then start an agent")

// pickSession gives the session that keeps the records of the one named.
func pickSession(store journal.Store, name string) (string, error) {
	if name != "" {
		if err := journal.CheckID(name); err != nil {
			return "", misuse("%v", err)
		}
		if id, err := journal.Keeper(store, name); !errors.Is(err, journal.ErrNotFound) {
			return id, err
		}
	}
	all, err := journal.Sessions(store)
	if err != nil {
		return "", err
	}
	here, _ := os.Getwd()
	var found []string
	for _, s := range all {
		if name != "" && strings.HasPrefix(s.ID, name) || name == "" && place.Within(filepath.ToSlash(here), filepath.ToSlash(s.State.Dir)) {
			found = append(found, s.ID)
		}
	}
	switch {
	case len(found) == 1, name == "" && len(found) > 0:
		return found[0], nil
	case len(found) > 1:
		return "", misuse("%d sessions start with %q; give more of the id", len(found), name)
	case name != "":
		return "", fmt.Errorf("there is no session %q; `remit audit --list` shows them", name)
	case len(all) == 0:
		return "", errNoSessions
	}
	return all[0].ID, nil
}

// operatorName is who the journal says did what only a person may do.
func operatorName() string { return cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME"), "the user") }
