// Remit keeps an AI agent within its remit. Run "remit --help" for its commands.
package main

import (
	"os"

	"remit/internal/cli"
	_ "remit/llm" // the model providers, which remit-hook leaves out
)

func main() { os.Exit(cli.Main()) }
