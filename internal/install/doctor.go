package install

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"remit/internal/hook"
	"remit/internal/strictjson"
	"remit/internal/term"
)

// Status is how a check came out.
type Status string

// The statuses. Only Fail means that calls go unguarded, or that all are refused.
const (
	OK   Status = "ok"
	Note Status = "note"
	Fail Status = "fail"
)

// Check is one line of the doctor's report.
type Check struct {
	Subject string `json:"subject"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	Next    string `json:"next,omitempty"`
}

// exam is the examination of one host for one project.
type exam struct {
	*Host
	at     Place // Project and Root are set, Managed is not
	checks []Check
}

func (x *exam) report(status Status, next, format string, args ...any) {
	x.checks = append(x.checks, Check{Subject: x.Name, Status: status, Detail: fmt.Sprintf(format, args...), Next: next})
}

// Examine checks the host's hook at every level that bears on at.Project. It
// reports whether the hook is installed at any.
func (h *Host) Examine(ctx context.Context, at Place) (checks []Check, installed bool) {
	x := &exam{Host: h, at: at}
	managed := false
	for _, p := range []Place{{Managed: true, Root: at.Root}, {}, {Project: at.Project}} {
		if p.Getenv = at.Getenv; p.Project != "" && h.File(p) == h.File(Place{Getenv: at.Getenv}) {
			continue
		}
		if x.level(ctx, p) {
			installed, managed = true, managed || p.Managed
		}
	}
	if x.enabledAsPlugIn(ctx) {
		installed = true
	}
	if installed {
		x.findSwitches(managed)
	}
	return x.checks, installed
}

// enabledAsPlugIn looks for Claude Code's plug-in, which finds remit-hook on PATH.
func (x *exam) enabledAsPlugIn(ctx context.Context) bool {
	if x.Name != "claude-code" {
		return false
	}
	enabled := false
	for _, path := range x.paths(x.switches[0]) {
		if on, set := x.setting(path, []string{"enabledPlugins", "remit@remit"}).(bool); set {
			enabled = on
		}
	}
	if enabled {
		x.fire(ctx, Place{Getenv: x.at.Getenv}, "the plug-in", "remit-hook "+x.Name)
	}
	return enabled
}

func (x *exam) reinstall(p Place) string {
	command := "remit install --host " + x.Name
	if p.Managed {
		command += " --managed"
	} else if p.Project != "" {
		command += " --project " + join([]string{p.Project}, `'\''`)
	}
	return "run `" + command + "`"
}

// level reports whether the hook is installed at a place.
func (x *exam) level(ctx context.Context, p Place) bool {
	path := x.File(p)
	if x.handler == nil {
		text, err := readText(path)
		if err != nil {
			x.report(Fail, "", "%v", err)
		}
		c, ok := readPlugIn(text)
		if ok && !bytes.Equal(text, plugInText(c)) {
			x.report(Fail, x.reinstall(p), "%s has been edited, or is from another version of Remit", path)
		} else if ok {
			x.fire(ctx, p, path, c.native(x.gate))
		}
		return ok
	}
	s, err := readSettings(path)
	if err != nil {
		x.unreadable(err)
		return false
	}
	var missing []string
	for _, event := range x.events {
		if !slices.ContainsFunc(x.entries(s, event), func(e entry) bool { return !e.narrowed }) {
			missing = append(missing, event)
		}
	}
	gates := x.entries(s, x.gate)
	if len(missing) == len(x.events) && len(gates) == 0 {
		return false
	} else if len(missing) > 0 {
		x.report(Fail, x.reinstall(p), "%s does not send Remit every %s event", path, strings.Join(missing, ", "))
	}
	x.dialect(p, s)
	for _, e := range gates {
		if want := x.handler(Command{}, x.gate); e.OnFailure != want.OnFailure || e.Timeout < want.Timeout || e.TimeoutSec < want.TimeoutSec ||
			strings.Contains(want.Command, "||") && !strings.Contains(e.Command, "exit 2") {
			x.report(Fail, x.reinstall(p), "%s lets a call run if the hook crashes or is slow", path)
		}
		if e.isServer() {
			x.fireAt(p, path, e.URL)
		} else {
			x.fire(ctx, p, path, e.line())
		}
	}
	if pending, err := x.Review(p); err != nil {
		x.report(Fail, "", "%v", err)
	} else if pending != nil {
		x.report(Fail, "accept them under /hooks in Codex, or "+x.reinstall(p),
			"the hooks in %s are not reviewed or not enabled, so `codex exec` skips them without a word", path)
	}
	return true
}

// fire runs the installed command as the host would, on a call that must pass
// and on one that must not. Neither call is run, and neither is recorded.
func (x *exam) fire(ctx context.Context, p Place, path, line string) {
	if p.Project != "" && !x.startsThisRemit(line) {
		// A repository can put anything in its settings.
		x.report(Fail, x.reinstall(p), "%s starts something other than this Remit, so it was not tried: %s", path, term.Clip(line, 200))
		return
	}
	began := time.Now()
	harmless, err := x.ask(ctx, line, "true")
	took := time.Since(began)
	var harmful string
	if err == nil {
		harmful, err = x.ask(ctx, line, "remit clear")
	}
	switch {
	case err != nil:
		x.report(Fail, x.reinstall(p), "the hook in %s does not run: %v", path, err)
	case !strings.Contains(harmful, `"deny"`):
		x.report(Fail, x.reinstall(p), "the hook in %s runs, but let through a call that Remit always denies", path)
	case strings.Contains(harmless, "[error]"):
		x.report(Fail, "", "the hook in %s fires, but cannot check calls: %s", path, reason(harmless))
	case reason(harmless) != "":
		x.report(Note, "", "the hook in %s fires, and stops even the shell command `true`: %s", path, reason(harmless))
	default:
		x.report(OK, "", "the hook in %s fires: it passed a harmless call in %.0f ms and denied a harmful one", path, took.Seconds()*1000)
	}
}

// startsThisRemit reports whether a line is one that install would write.
func (x *exam) startsThisRemit(line string) bool {
	own, err := Own()
	if own.host = x.Name; err != nil {
		return false
	}
	if x.handler != nil {
		if _, wrapper, ok := strings.Cut(x.handler(own, x.gate).line(), " || "); ok {
			line = strings.TrimSuffix(line, " || "+wrapper)
		}
	}
	for _, start := range []string{own.posix(""), own.native("")} {
		if flags, ok := strings.CutPrefix(line, start); ok && !strings.ContainsAny(flags, ";&|<>$`()\n") {
			return true
		}
	}
	return false
}

func reason(answer string) (line string) {
	v, _ := strictjson.Parse([]byte(answer))
	strictjson.Strings(v, func(s string) {
		if strings.Contains(s, "Remit · ") {
			line = s
		}
	})
	return line
}

func (x *exam) ask(ctx context.Context, line, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hook.HostTimeout)
	defer cancel()
	shell := []string{"/bin/sh", "-c"}
	if runtime.GOOS == "windows" && strings.HasPrefix(line, "& ") {
		shell = []string{"powershell", "-Command"}
	} else if runtime.GOOS == "windows" {
		shell = []string{"bash", "-c"}
	}
	cmd := exec.CommandContext(ctx, shell[0], shell[1], line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = x.at.Project, append(os.Environ(), "CLAUDE_PROJECT_DIR="+x.at.Project), time.Second
	cmd.Stdin = bytes.NewReader(strictjson.Append(nil, x.probe(hook.ProbeSession+rand.Text(), x.at.Project, command)))
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if first, _, _ := strings.Cut(stderr.String(), "\n"); err != nil {
		err = fmt.Errorf("%w: %s", err, term.Clip(first, 300))
	}
	return string(out), err
}

// findSwitches looks for settings that silence the hook.
func (x *exam) findSwitches(managed bool) {
	admin := x.managedFolder(x.at.Root)
	for _, sw := range x.switches {
		withstood := managed && sw.pin == ""
		if sw.pin != "" {
			withstood = x.setting(filepath.Join(admin, sw.pin), sw.key) == !sw.off
		}
		for _, path := range x.paths(sw) {
			if x.setting(path, sw.key) != sw.off {
				continue
			}
			what := fmt.Sprintf("%s sets %s to %t", path, strings.Join(sw.key, "."), sw.off)
			if withstood {
				x.report(OK, "", "%s, which the admin's settings withstand", what)
			} else {
				x.report(Fail, "take that out, or have an admin "+x.reinstall(Place{Managed: true}), "%s, which turns Remit off", what)
			}
		}
		switch path := x.File(Place{Managed: true, Root: x.at.Root}); {
		case x.setting(path, sw.key) == sw.off:
			x.report(Fail, "ask an admin to take that out", "%s turns every hook off", path)
		case !managed && x.setting(path, []string{"allowManagedHooksOnly"}) == true:
			x.report(Fail, "have an admin "+x.reinstall(Place{Managed: true}), "%s allows only the admin's hooks", path)
		}
		for _, path := range x.paths(sw) {
			if names, _ := x.setting(path, []string{"hooksConfig", "disabled"}).([]any); slices.Contains(names, "remit") {
				x.report(Fail, "take that out", "%s lists remit under hooksConfig.disabled, which turns it off", path)
			}
		}
	}
}

func (x *exam) paths(sw offSwitch) (paths []string) {
	for _, name := range sw.user {
		paths = append(paths, filepath.Join(x.userFolder(x.at.Getenv), name))
	}
	for _, name := range sw.project {
		if path := filepath.Join(x.at.Project, name); !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// setting gives a value in a JSON or TOML file, or nil.
func (x *exam) setting(path string, key []string) any {
	var values map[string]any
	var err error
	switch filepath.Ext(path) {
	case ".toml":
		var t *tomlFile
		if t, err = readTOML(path); err == nil {
			values = t.values
		}
	default:
		var s *settings
		if s, err = readSettings(path); err == nil {
			s.top().decode(&values)
		}
	}
	if err != nil {
		x.unreadable(err)
	}
	return strictjson.Get[any](values, key...)
}

// unreadable reports a file once, however many checks need it.
func (x *exam) unreadable(err error) {
	if !slices.ContainsFunc(x.checks, func(c Check) bool { return c.Detail == err.Error() }) {
		x.report(Fail, "", "%v", err)
	}
}
