package server_test

import (
	"testing"

	"remit/internal/server"
	"remit/internal/server/servertest"
)

// BenchmarkHook has client and server in one process, for profiling. The figures
// in the manual come from e2e/fleet.
func BenchmarkHook(b *testing.B) {
	s, url := servertest.Start(b, server.Options{Home: servertest.Home(b, files), Limits: server.Limits{Rate: 1e6}})
	c := servertest.Client{URL: url, Key: servertest.Key(b, s.Store, "shop")}
	for b.Loop() {
		const event = `{"hook_event_name":"PreToolUse","session_id":"s","cwd":"/home/ann/app","tool_name":"Bash","tool_input":{"command":"go test ./..."}}`
		if a := c.Do("POST /v1/hooks/claude-code", event); a.Body != "{}" {
			b.Fatal(a.Body)
		}
	}
}
