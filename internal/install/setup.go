package install

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"remit/internal/config"
	"remit/internal/journal"
	"remit/internal/llm/endpoint"
)

// ExamineSetUp checks Remit's own home and the config in force in a project.
func ExamineSetUp(home, project string, getenv func(string) string) []Check {
	checks := []Check{examineHome(home)}
	cfg, err := config.Load(config.Where{Home: home, Getenv: getenv, Dir: project})
	if err != nil {
		for line := range strings.Lines(err.Error()) {
			checks = append(checks, Check{"config", Fail, strings.TrimSpace(line), "mend it; until then every call is asked about"})
		}
	}
	for _, file := range cfg.Files {
		if err == nil {
			checks = append(checks, Check{"config", OK, file.Path + " is read", ""})
		}
		if len(file.Unused) > 0 {
			checks = append(checks, Check{"config", Note, file.Path + " has keys that Remit has no use for: " + strings.Join(file.Unused, ", "), ""})
		}
		if len(file.Ignored) > 0 {
			checks = append(checks, Check{"config", Note,
				file.Path + " is not trusted, so these keys are ignored: " + strings.Join(file.Ignored, ", "), "read it, then run `remit trust`"})
		}
	}
	if err == nil && len(cfg.Files) == 0 {
		checks = append(checks, Check{"config", OK, "there is no config file, so the safe defaults apply", ""})
	}
	if cfg.Judge != "sift" {
		checks = append(checks, examineModel(cfg, endpoint.FindKeys(getenv, home, "", project)))
	}
	return checks
}

// examineModel makes no request, which would cost money.
func examineModel(cfg *config.Config, keys endpoint.Keys) Check {
	to, err := endpoint.Resolve(endpoint.Chosen(cfg), keys)
	if err != nil {
		return Check{"judge", Fail, err.Error(), "mend it; until then each call that needs the model is asked about"}
	}
	return Check{"judge", OK, cfg.Judge + " is set to ask " + to.String() + " at " + to.BaseURL, ""}
}

func examineHome(home string) Check {
	info, err := os.Stat(home)
	if errors.Is(err, fs.ErrNotExist) {
		return Check{"home", OK, home + " will be made by the first event", ""}
	}
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(home, ".doctor-"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if err != nil {
		return Check{"home", Fail, fmt.Sprintf("no journal can be kept: %v", err), "mend that, or point REMIT_HOME at a folder of your own"}
	}
	if runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
		return Check{"home", Note, "other users can look into " + home, "run `chmod 700` on it"}
	}
	return Check{"home", OK, home + " is writable, and yours alone", ""}
}

// LastHeard says whether the client itself has called the hook, which a probe
// cannot show. Sessions are the latest first.
func (h *Host) LastHeard(sessions []journal.Summary) Check {
	i := slices.IndexFunc(sessions, func(s journal.Summary) bool { return s.State.Host == h.Name })
	if i < 0 {
		return Check{h.Name, Note, h.Title + " itself has not called the hook yet", "start a new session of it, then look at `remit audit`"}
	}
	began := time.Unix(int64(sessions[i].State.Started), 0).Format("2006-01-02 15:04")
	return Check{h.Name, OK, fmt.Sprintf("%s itself last called the hook in session %s, begun %s", h.Title, sessions[i].ID, began), ""}
}

// ProjectOf gives the nearest folder from dir upward that holds .git or a host's
// hooks, short of the user's home; else dir.
func ProjectOf(dir string, getenv func(string) string) string {
	marks := []string{".git"}
	for _, h := range Hosts() {
		marks = append(marks, h.projectFile)
	}
	for at := dir; at != config.UserHome(getenv) && at != filepath.Dir(at); at = filepath.Dir(at) {
		for _, mark := range marks {
			if _, err := os.Lstat(filepath.Join(at, mark)); err == nil {
				return at
			}
		}
	}
	return dir
}
