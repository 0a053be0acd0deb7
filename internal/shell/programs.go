package shell

// program gives the reader of a program, or nil if it is not known. It is a
// switch so that it costs nothing at start-up.
func program(name string) func(*call) {
	switch name {
	case "rm", "unlink", "shred":
		return (*call).rm
	case "mkdir", "touch", "rmdir":
		return (*call).create
	case "cp", "mv", "ln", "install":
		return (*call).copyFiles
	case "tee":
		return (*call).tee
	case "ls":
		return (*call).ls
	case "find":
		return (*call).find
	case "xargs":
		return (*call).xargs
	case "cd":
		return (*call).cd
	case "echo":
		return (*call).echo
	case "eval":
		return (*call).eval
	case "mktemp":
		return (*call).mktemp
	case "remit", "remit-hook":
		return (*call).remit
	case "cat", "head", "tail":
		return func(c *call) { c.out = c.input(c.parse("-n -c").args) }
	case "curl", "wget":
		return (*call).curl
	}
	return nil
}
