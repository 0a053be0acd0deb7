package mcp

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"remit/internal/integrity"
	"remit/internal/testkit"
)

func TestUnwrapUndoesWrap(t *testing.T) {
	for name, text := range map[string]string{
		"local.json":    "{\r\n  // kept\r\n  \"mcpServers\": {\"a\": {\"command\": \"npx\", \"args\": [\"-y\", \"${X}\", \"--\"], \"env\": {\"K\": \"v\"}}, \"b\": {\"command\": \"b\"}}\r\n}",
		"remote.json":   `{"servers": {"a": {"type": "http", "url": "https://example.com/mcp", "headers": {"Key": "k"}}}} // kept`,
		"gemini.json":   `{"mcpServers": {"a": {"httpUrl": "https://example.com/mcp", "timeout": 5}}} // kept`,
		"opencode.json": `{"mcp": {"a": {"type": "local", "command": ["a", "b"]}, "r": {"type": "remote", "url": "https://example.com"}}} // kept`,
		"config.toml":   "[mcp_servers.a]\nargs = [\n  \"-y\",\n  'b',\n] # kept\ncommand = \"npx\"\n\n[mcp_servers.b]\ncommand = 'b' # too\n[mcp_servers]\nc = {command = \"c\"}\n",
	} {
		dir := t.TempDir()
		testkit.Files(t, dir, map[string]string{name: text})
		file := filepath.Join(dir, name)
		rewrite := func(program string) (object, []integrity.Server) {
			change, _, err := Rewrite(file, dir, program, []string{"a", "b", "c", "r"})
			if err == nil {
				err = change.Apply()
			}
			now, _ := os.ReadFile(file)
			value, failed := integrity.Decode(now, file)
			if err != nil || failed != nil || !strings.Contains(string(now), "kept") {
				t.Fatalf("%s: %v %v\n%s", name, err, failed, now)
			}
			return value, integrity.Servers(file, value, dir, os.Getenv)
		}
		before, servers := rewrite("")
		rewrite("remit")
		_, wrapped := rewrite("remit")
		for i, server := range wrapped {
			if !server.Wrapped || server.ID() != servers[i].ID() || !reflect.DeepEqual(server.Headers, servers[i].Headers) {
				t.Errorf("%s: %+v", name, server)
			}
		}
		if after, _ := rewrite(""); !reflect.DeepEqual(before, after) || len(wrapped) != len(servers) {
			t.Errorf("%s: %v became %v", name, before, after)
		}
	}
}

func TestName(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @modelcontextprotocol/server-filesystem@1.2 /tmp": "filesystem",
		"uvx mcp-server-git":             "git",
		"python3 tools/notes.py":         "notes",
		"https://mcp.example.com/v1/mcp": "example",
		"https://notes:8443/mcp":         "notes",
		"https://127.0.0.1/mcp":          "unnamed",
	} {
		server := integrity.Server{Command: strings.Fields(line)}
		if strings.HasPrefix(line, "https:") {
			server = integrity.Server{URL: line}
		}
		if got := Name(server); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
}
