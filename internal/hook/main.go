package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"remit"
)

const usage = `Usage: remit-hook HOST [EVENT] [--agent NAME] [--home DIR]

Answers one hook event, read from stdin. "remit install" wires it into a host.
HOST is claude-code, codex, gemini, copilot or opencode.
`

// Main is remit-hook. It gives the exit code, which is 2 for misuse: every host
// takes that as a refusal.
func Main(args []string) int {
	growStack(len(args))
	d := &Door{Options: remit.Options{Getenv: os.Getenv, Program: os.Args[0]}, Caller: os.Getppid(), Exit: os.Exit}
	d.HandOver = func(payload []byte) ([]byte, error) {
		var answer bytes.Buffer
		err := runFull(args, bytes.NewReader(payload), &answer)
		return answer.Bytes(), err
	}
	err := d.parse(args)
	switch {
	case errors.Is(err, errHelp):
		fmt.Print(usage)
		return 0
	case errors.Is(err, errFullOnly):
		err = runFull(args, os.Stdin, os.Stdout)
	case err == nil:
		err = d.Run(os.Stdin, os.Stdout, os.Stderr)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "remit-hook: %v\nSee 'remit-hook --help'.\n", err)
		return 2
	}
	return 0
}

// growStack has the runtime make the stack once, while it is shallow. Doubling it
// several times on the way down would read the tables of every function on it,
// which in a fresh process are not paged in.
//
//go:noinline
func growStack(n int) byte {
	if n >= 0 {
		return 0
	}
	var room [40 << 10]byte // reserved on entry, and never touched
	room[-n] = 1
	return room[n*n]
}

type signal string

func (s signal) Error() string { return string(s) }

const (
	errHelp = signal("help was asked for")
	// errFullOnly leaves a flag such as --server to `remit hook`.
	errFullOnly = signal("only remit hook knows this flag")
)

func (d *Door) parse(args []string) error {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-h", arg == "--help":
			return errHelp
		case arg == "--agent" && i+1 < len(args):
			i++
			d.Options.Agent = args[i]
		case arg == "--home" && i+1 < len(args):
			i++
			d.Options.Home = args[i]
		case strings.HasPrefix(arg, "--agent="):
			d.Options.Agent = arg[len("--agent="):]
		case strings.HasPrefix(arg, "-"):
			return errFullOnly
		case d.Host == "":
			d.Host = arg
		case d.Event == "":
			d.Event = arg
		default:
			return fmt.Errorf("%q is one argument too many", arg)
		}
	}
	if d.Host == "" {
		return errors.New("name the host, as in `remit-hook claude-code`")
	}
	return nil
}

// runFull runs `remit hook` from this program's own folder. PATH is not
// searched, since an agent can often write to a folder on it.
func runFull(args []string, stdin io.Reader, stdout io.Writer) error {
	self, err := os.Executable()
	if err == nil {
		full := exec.Command(filepath.Join(filepath.Dir(self), "remit"), append([]string{"hook"}, args...)...)
		full.Stdin, full.Stdout, full.Stderr = stdin, stdout, os.Stderr
		err = full.Run()
	}
	if err != nil {
		return fmt.Errorf("this event needs `remit hook`, from the folder of remit-hook, and that failed: %w", err)
	}
	return nil
}
