package hook

import (
	"io"

	"remit/internal/tether"
)

// HostVariables are what the adapters read from a hook's environment, and all of
// it that `remit run` takes on the hook's word.
var HostVariables = [...]string{"CLAUDE_PROJECT_DIR", "CLAUDE_CODE_SESSION_ATTENDED", "GEMINI_PROJECT_DIR", "COPILOT_PROJECT_DIR"}

// tethered makes the `remit run` above this process, if there is one, answer the
// event: Remit's state lies outside its sandbox.
func (d *Door) tethered(stderr io.Writer) bool {
	if !tether.Hooks || d.Open != nil || d.Options.Store != nil || d.Options.Getenv == nil {
		return false
	}
	socket := d.Options.Getenv(tether.Variable)
	if socket == "" {
		return false
	}
	d.HandOver = func(payload []byte) ([]byte, error) {
		conn, err := tether.Dial(socket)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		args := []string{d.Host, d.Event, d.Options.Agent, d.Options.Home}
		for _, name := range HostVariables {
			args = append(args, name+"="+d.Options.Getenv(name))
		}
		reply, err := tether.Ask(conn, tether.Request{Op: tether.Hook, Args: args, Body: payload})
		if err != nil {
			return nil, err
		}
		_, _ = stderr.Write(reply.Stderr)
		return reply.Stdout, reply.Err()
	}
	return true
}
