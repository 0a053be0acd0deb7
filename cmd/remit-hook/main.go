// Remit-hook answers one hook event of an agent client. It is "remit hook" with
// nothing else linked, since a host starts it for every event.
package main

import (
	"os"

	"remit/internal/hook"
)

func main() { os.Exit(hook.Main(os.Args[1:])) }
