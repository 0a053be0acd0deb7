package launch

import "os"

var forwarded = []os.Signal{os.Interrupt}

// inForeground is always so: a console sends Ctrl-C to all that is attached to it.
func inForeground() bool { return true }
