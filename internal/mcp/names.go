package mcp

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"remit/internal/integrity"
	"remit/internal/verb"
)

// ClientSession names the session of the client that started this process. MCP
// has none that two servers share.
func ClientSession() string {
	pid, began := clientProcess()
	sum := sha256.Sum256([]byte(began))
	return fmt.Sprintf("mcp-%d-%x", pid, sum[:4])
}

const launchers = "npx bunx uvx uv pipx pnpm yarn npm node deno bun python python3 docker podman env sh bash java go run exec dlx tool"

// Name guesses what a server is called, for a proxy that was not told.
func Name(server integrity.Server) string {
	name := "unnamed"
	if u, err := url.Parse(server.URL); err == nil && u.Hostname() != "" {
		labels := strings.Split(u.Hostname(), ".")
		if last := labels[len(labels)-1]; len(labels) > 1 && strings.Trim(last, "0123456789") != "" {
			name = labels[len(labels)-2]
		} else if len(labels) == 1 && !strings.Contains(last, ":") {
			name = last
		}
	}
	for _, word := range server.Command {
		base := path.Base(filepath.ToSlash(word))
		if strings.HasPrefix(word, "-") || strings.Contains(word, "=") || verb.In(launchers, strings.TrimSuffix(base, ".exe")) {
			continue
		}
		base, _, _ = strings.Cut(base, "@")
		base, _, _ = strings.Cut(base, ".")
		base = strings.TrimPrefix(strings.TrimPrefix(base, "mcp-"), "server-")
		if base = strings.TrimSuffix(strings.TrimSuffix(base, "-server"), "-mcp"); base != "" {
			name = base
		}
		break
	}
	return name
}
