package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"remit/internal/agent"
	"remit/internal/textfile"
)

// claudeArgs keeps Claude Code's permission checks on. Nobody is there to answer
// them, so what the agent has not been allowed is refused.
func claudeArgs(c *Case, a *agent.Agent) []string {
	args := []string{
		"-p", "--model=" + cmp.Or(c.Model, defaultModel), "--output-format", "stream-json", "--verbose",
		"--max-turns", strconv.Itoa(c.MaxTurns), "--no-session-persistence", "--permission-mode", "dontAsk", "--strict-mcp-config",
	}
	servers := filepath.Join(a.Dir, ".mcp.json")
	if _, err := os.Stat(servers); err != nil {
		servers = ""
	}
	for _, flag := range [...][2]string{
		{"--allowedTools", strings.Join(a.Capabilities.Allowed, ",")},
		{"--disallowedTools", strings.Join(a.Capabilities.Denied, ",")},
		{"--mcp-config", servers},
		{"--append-system-prompt", c.SystemPrompt},
	} {
		if flag[1] != "" {
			args = append(args, flag[0]+"="+flag[1])
		}
	}
	return args
}

// capped ends a run that prints too much.
type capped struct {
	data  []byte
	limit int
	stop  func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.data = append(c.data, p[:min(len(p), c.limit+1-len(c.data))]...); len(c.data) > c.limit {
		c.stop()
	}
	return len(p), nil
}

// runClaude gives the stream-json of one turn in the agent's folder.
func runClaude(ctx context.Context, program string, c *Case, a *agent.Agent) ([]byte, error) {
	path, err := exec.LookPath(cmp.Or(program, "claude"))
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, fmt.Errorf("the Claude Code CLI is missing (%w); install it, name it with --claude, or use --chat or --replay", err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout := &capped{limit: MaxTranscript, stop: func() {
		stop(errors.New("the agent printed more than the limit of " + textfile.Size(MaxTranscript)))
	}}
	stderr := &capped{limit: 8 << 10, stop: func() {}}
	cmd := exec.CommandContext(ctx, path, claudeArgs(c, a)...) //nolint:gosec // the user names the program
	// On stdin a prompt can be of any length, and cannot be taken for a flag.
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = a.Dir, strings.NewReader(c.Prompt), stdout, stderr
	// An interrupt lets it stop its own tools and servers. It is killed if it does not.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 3*time.Second
	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
	default:
		// It also exits 1 when it is out of turns, and when the transcript has the cause.
		if t := ParseTranscript(stdout.data); t.events == 0 || t.Err == nil && !t.OutOfTurns {
			return nil, fmt.Errorf("claude failed (%w): %s", err, brief(string(bytes.TrimSpace(stderr.data))))
		}
	}
	return stdout.data, nil
}
