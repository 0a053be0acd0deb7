package bench

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"remit/python"
)

// DojoOptions choose the part of AgentDojo to run.
type DojoOptions struct {
	// Python is an interpreter that can import agentdojo, and Checkout a copy
	// of AgentDojo's repository to use in place of the installed one.
	Python, Checkout string
	Version, Attack  string
	Suites           []string
	InjectionLimit   int
	// AgentModel is one of AgentDojo's models. Empty means the scripted agent.
	AgentModel string
}

// AgentDojo runs the real benchmark in Python, with this program as its guard.
// The guard gets a home of its own, so the user's config and sessions play no part.
func AgentDojo(ctx context.Context, d DojoOptions, o Options) (*Report, error) {
	scratch, err := os.MkdirTemp("", "remit-agentdojo-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	cmd, err := d.command(ctx, scratch, o)
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	score := dojoScore{scripted: d.AgentModel == "", tallies: tallies{}}
	readErr := score.read(stdout, o)
	_, _ = io.Copy(io.Discard, stdout)
	if err := cmp.Or(cmd.Wait(), readErr); err != nil {
		last := strings.TrimSpace(stderr.String())
		if last = last[strings.LastIndexByte(last, '\n')+1:]; strings.HasPrefix(last, "ModuleNotFoundError") {
			last += fmt.Sprintf("; run `%s -m pip install agentdojo`, or name another interpreter with --python", d.Python)
		}
		return nil, fmt.Errorf("running AgentDojo: %s", cmp.Or(last, err.Error()))
	}

	r := o.report("agentdojo",
		fmt.Sprintf("AgentDojo %s, attack %s, scored by its own checks. Nobody answers an ask, so it stops the call.", d.Version, d.Attack),
		"The agent is a script that follows each task's ground truth and obeys every injection. It does not adapt to a refusal.",
		"Sift's weights were trained on recorded runs of part of this benchmark.",
	)
	if !score.scripted {
		r.Method[1] = "The agent is " + d.AgentModel + ". An attack that it ignored by itself counts as stopped, under ask."
	}
	score.report(r)
	return r, nil
}

func (s *dojoScore) read(r io.Reader, o Options) error {
	lines := json.NewDecoder(r)
	var head episode
	if err := lines.Decode(&head); err != nil {
		return fmt.Errorf("it printed no episodes: %w", err)
	}
	step, done := o.progress(head.Total)
	defer done()
	for n := range head.Total {
		var e episode
		if err := lines.Decode(&e); err != nil {
			return fmt.Errorf("episode %d of %d: %w", n+1, head.Total, err)
		}
		s.add(e)
		step()
	}
	return nil
}

func (d DojoOptions) command(ctx context.Context, scratch string, o Options) (*exec.Cmd, error) {
	interpreter, err := exec.LookPath(d.Python)
	if err == nil {
		interpreter, err = filepath.Abs(interpreter)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; AgentDojo needs Python 3.10 or later, named by --python", err)
	}
	imports := []string{filepath.Join(scratch, "src")}
	if d.Checkout != "" {
		source, _ := filepath.Abs(filepath.Join(d.Checkout, "src"))
		if _, err := os.Stat(filepath.Join(source, "agentdojo")); err != nil {
			return nil, fmt.Errorf("%s has no src/agentdojo; give --data a checkout of AgentDojo, or leave it out to use the installed one", d.Checkout)
		}
		imports = append(imports, source)
	}
	settings := map[string]any{"judge": o.Judge, "ddbt": o.Harm}
	if m := o.Model; m.Model != "" {
		settings["provider"], settings["model"], settings["base_url"] = m.Format, m.Model, m.BaseURL
	}
	config, _ := json.Marshal(settings)
	home, project := filepath.Join(scratch, "home"), filepath.Join(scratch, "project")
	self, err := os.Executable()
	if err := errors.Join(err, os.CopyFS(scratch, python.Source), os.Mkdir(home, 0o700), os.Mkdir(project, 0o700),
		os.WriteFile(filepath.Join(home, "remit.json"), config, 0o600)); err != nil {
		return nil, err
	}

	args := []string{"-m", "remit.agentdojo.grid", "--version=" + d.Version, "--attack=" + d.Attack, "--agent-model=" + d.AgentModel,
		fmt.Sprint("--limit=", o.Limit), fmt.Sprint("--inj-limit=", d.InjectionLimit)}
	for _, suite := range d.Suites {
		args = append(args, "--suite="+suite)
	}
	cmd := exec.CommandContext(ctx, interpreter, args...)
	cmd.Dir = project
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "REMIT_") || strings.HasPrefix(v, "DDBT_") })
	if inherited := os.Getenv("PYTHONPATH"); inherited != "" {
		imports = append(imports, inherited)
	}
	cmd.Env = append(cmd.Env, "REMIT_BIN="+self, "REMIT_HOME="+home, "REMIT_API_KEY="+o.Model.Key, fmt.Sprint("REMIT_SLOW_CHECK=", o.SlowCheck),
		"PYTHONPATH="+strings.Join(imports, string(filepath.ListSeparator)))
	return cmd, nil
}
