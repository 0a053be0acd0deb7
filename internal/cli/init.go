package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"remit/internal/config"
	"remit/internal/term"
	"remit/internal/textfile"
	"remit/internal/trust"
)

func init() { register(groupSetup, initCommand) }

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init",
		Short:   "Write a commented remit.json to start from",
		Long:    "Write a commented remit.json that limits nothing until you fill it in. A config that is there is left alone.",
		Example: "  remit init\n  remit init --user",
		Args:    cobra.NoArgs,
	}
	project, asJSON := cmd.Flags().String("project", "", "the project's folder (default: this one)"), jsonFlag(cmd)
	user := cmd.Flags().Bool("user", false, "write the config for all projects, in Remit's home")
	cmd.MarkFlagsMutuallyExclusive("project", "user")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		home, err := config.Home(os.Getenv)
		if err != nil {
			return err
		}
		dir, err := filepath.Abs(*project)
		if *user {
			dir, err = home, os.MkdirAll(home, 0o700)
		}
		if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
			return errors.Join(err, fmt.Errorf("%s is not a folder", dir))
		}
		path, created, err := writeStarter(home, dir)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"path": path, "created": created})
		}
		text := path + " is there already, and was left alone."
		if created {
			text = "Wrote " + path + ". Next: remit install"
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), term.Safe(text))
		return err
	}
	return cmd
}

func writeStarter(home, dir string) (path string, created bool, err error) {
	for _, name := range config.Names {
		path = filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return path, false, nil
		}
	}
	starter := []byte(config.Starter)
	if err := textfile.WriteAtomic(path, starter, 0o644); err != nil {
		return path, false, err
	}
	return path, true, trust.Store(home).Accept(path, starter, starter)
}
