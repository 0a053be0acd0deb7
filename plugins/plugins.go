// Package plugins holds Remit's plug-ins for agent clients.
package plugins

import _ "embed"

// OpenCode is the source of OpenCode's plug-in.
//
//go:embed opencode/remit.ts
var OpenCode string
