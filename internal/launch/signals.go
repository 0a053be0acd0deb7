package launch

import (
	"os"
	"os/signal"
	"syscall"
)

// signalled is what a shell adds to a signal's number to make an exit code.
const signalled = 128

type signals chan os.Signal

func catchSignals() signals {
	s := make(signals, 16)
	s.catch()
	return s
}

func (s signals) catch() { signal.Notify(s, forwarded...) }

func (s signals) stop() {
	signal.Stop(s)
	close(s)
}

func (s signals) pending() syscall.Signal {
	select {
	case sig := <-s:
		return sig.(syscall.Signal)
	default:
		return 0
	}
}

// forward passes on all but what the terminal has already sent the command:
// many agents take a second Ctrl-C as the order to quit.
func (s signals) forward(to *os.Process) {
	for sig := range s {
		if sig != syscall.SIGINT && sig != syscall.SIGQUIT || !inForeground() {
			_ = to.Signal(sig) // it may just have ended
		}
	}
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalled + int(status.Signal())
	}
	return state.ExitCode()
}
