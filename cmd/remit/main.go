// Remit keeps an AI agent within its remit. Run "remit --help" for its commands.
package main

import (
	"os"

	"remit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
