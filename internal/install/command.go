package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"remit/internal/hook"
)

// Command is how a host calls Remit.
type Command struct {
	// Program is remit-hook, or remit and "hook".
	Program []string
	Flags   []string
	// Server, if set, is the address that Flags name with --server.
	Server string
	host   string
}

// Own gives the command that runs this installation of Remit: remit-hook if it
// stands beside this program, else this program.
func Own() (Command, error) {
	self, err := os.Executable()
	if err != nil {
		return Command{}, fmt.Errorf("this program's own path cannot be found: %w", err)
	}
	if strings.Contains(filepath.ToSlash(self), "/go-build") && !strings.HasSuffix(self, ".test") {
		return Command{}, errors.New("this program is a temporary build, which a host would not find later: run `go install ./cmd/...` and use that remit")
	}
	lean := filepath.Join(filepath.Dir(self), "remit-hook"+filepath.Ext(self))
	if info, err := os.Stat(lean); err == nil && info.Mode().IsRegular() {
		return Command{Program: []string{lean}}, nil
	}
	return Command{Program: []string{self, "hook"}}, nil
}

func (c Command) words(event string) []string {
	words := append(slices.Clone(c.Program), c.host)
	if event != "" {
		words = append(words, event)
	}
	return append(words, c.Flags...)
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func join(words []string, escapedQuote string) string {
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", escapedQuote) + "'"
		}
	}
	return strings.Join(words, " ")
}

func (c Command) posix(event string) string { return join(c.words(event), `'\''`) }

func (c Command) powerShell(event string) string { return "& " + join(c.words(event), "''") }

func (c Command) native(event string) string {
	if runtime.GOOS == "windows" {
		return c.powerShell(event)
	}
	return c.posix(event)
}

// ownLine knows Remit's entries by the program that they start, wherever that
// was installed, and not by a mention of it in some other command.
var ownLine = regexp.MustCompile(`^(?:& )?(?:'(?:[^']|'\\''|'')*[/\\]|"[^"]*[/\\]|[^\s'"]*[/\\])?remit[\w.-]*['"]?(?: hook)? (?:` +
	strings.Join(hook.Hosts[:], "|") + `)(?: |$)`)

func (h handler) isOwn() bool {
	return h.isServer() || ownLine.MatchString(h.Command) || ownLine.MatchString(h.Bash) || ownLine.MatchString(h.PowerShell)
}
