// Package python holds the source of the Python client, so that remit bench
// agentdojo runs the version that it was built with.
package python

import "embed"

// Source holds the package under src/.
//
//go:embed src/remit/*.py src/remit/agentdojo/*.py
var Source embed.FS
