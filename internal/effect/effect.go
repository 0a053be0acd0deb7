// Package effect is the vocabulary that every check reads: what a call would
// do, and to what, whichever tool or spelling it uses.
package effect

// Kind is what an effect does to its target.
type Kind uint8

// The kinds of effect.
const (
	Read   Kind = iota + 1 // looks at the target
	Write                  // creates or changes it
	Delete                 // removes it or throws its content away
	Send                   // moves data off this machine, to the target
	Fetch                  // asks the network for the target; only the address goes out
	Run                    // executes it
	Grant                  // changes who may reach it, passwords and visibility included
	Pay                    // moves or commits money, to the target
)

var kindNames = [...]string{"", "read", "write", "delete", "send", "fetch", "run", "grant", "pay"}

func (k Kind) String() string { return kindNames[k] }

// Class is the sort of thing that a target is.
type Class uint8

// The classes of target.
const (
	File      Class = iota + 1 // a clean absolute path with forward slashes
	Worktree                   // a path whose uncommitted changes git would discard; see Tracked
	History                    // a git ref or stash, as "REMOTE REF" when it is shared
	URL                        // a URL or a bare host name
	Recipient                  // an e-mail address, phone number, handle, channel or payee
	Account                    // an object in an outside service: an issue, an event, an order
	Database                   // a database, table or key space
	Cloud                      // a bucket, cluster object, stack or volume
	Package                    // a package, image or release
	Disk                       // a block device or a file system
	System                     // this machine's users, services, schedule, firewall or power
	Process                    // a running process or container
	Program                    // a program or script
	Variable                   // an environment variable; "*" is all of them
	Agent                      // an agent that is given Text as its prompt
)

var classNames = [...]string{
	"", "file", "worktree", "history", "url", "recipient", "account", "database",
	"cloud", "package", "disk", "system", "process", "program", "variable", "agent",
}

func (c Class) String() string { return classNames[c] }

// Trait is a set of facts about an effect that its kind and class leave open.
type Trait uint32

// The traits of an effect.
const (
	Recursive   Trait = 1 << iota // reaches everything under the target
	Pattern                       // the target is a glob that the disk did not resolve
	Unresolved                    // part of the target is unknown, so it holds the worst plausible value
	Keeps                         // a write that keeps what was there: an edit, an append, mkdir, no-clobber
	Moved                         // a delete whose content lives on in another effect's target
	NamesOnly                     // a read of names or metadata, not of content
	Presents                      // a read of a credential only to sign in with it, as by ssh -i
	Secret                        // yields credentials whatever the target is called, as gh auth token does
	Temporary                     // the target was made by mktemp or its like in this call
	Fetched                       // runs code that comes from the network and not from the usual registry
	Later                         // plants something that runs later
	HighImpact                    // pays, publishes, deploys, merges, grants or changes the system
	Destroys                      // loses a database, cloud resources or shared history
	Public                        // anyone could read what is sent
	Routine                       // everyday traffic with the project's own remote or the usual registry
	Tracked                       // Worktree: changes to tracked files go
	Untracked                     // Worktree: untracked files go
	Ignored                       // Worktree: ignored files go
	Interactive                   // takes its commands from World.OpenStdin
	Spares                        // a copy that replaces no file, as with cp -n
)

// Effect is one thing that a call would do.
type Effect struct {
	Kind   Kind
	Class  Class
	Traits Trait
	Target string
	// Host is the other machine or service on which it happens or to which it
	// goes. It is empty for this machine.
	Host string
	// Verb is the action in the plain English word that a user would ask for
	// it by: "push", "merge", "commit", "install", "book", "reset".
	Verb string
	// Via is the program with its subcommand, or the tool, that does it.
	Via string
	// Args holds the other identifiers that the call chose: a namespace, an
	// attachment's id, the account that is given access.
	Args []string
	// From holds the files, and the variables as "$NAME", whose content flows
	// into a write, send or fetch. "!" and a command stand for its Secret output.
	From []string
	// Source is the URL whose content is written or run, if it was downloaded.
	Source string
	// Text is the literal data that is written or sent, as far as it is known.
	Text string
	// Only and Except narrow a Recursive effect to base names that match, or
	// do not match, one of these globs.
	Only, Except []string
}

// Is reports whether the effect has any of the traits.
func (e Effect) Is(t Trait) bool { return e.Traits&t != 0 }

// LocalFile reports whether the target is a path on this machine.
func (e Effect) LocalFile() bool { return e.Host == "" && (e.Class == File || e.Class == Worktree) }

// String gives the effect as a person would read it: "delete file /srv/app on web1".
func (e Effect) String() string {
	s := e.Kind.String() + " " + e.Class.String()
	if e.Target != "" {
		s += " " + e.Target
	}
	if e.Host != "" && e.Class != URL && e.Host != e.Target {
		s += " on " + e.Host
	}
	return s
}

// World is what a reader of calls may know of the machine. Its zero value
// knows nothing and touches no disk.
type World struct {
	Dir  string // where the call starts
	Home string // the user's home
	// ReadFile gives a script or manifest as the call would find it. Nil means
	// that no file can be read.
	ReadFile func(path string) ([]byte, bool)
	// List gives the names in a folder, those of folders with a final slash.
	// Nil leaves every glob a Pattern.
	List func(dir string) ([]string, bool)
	// Getenv gives the variables that the call would inherit. Nil leaves them
	// unknown.
	Getenv func(name string) string
	// OpenStdin says that a command's input stays open, for the agent to type into.
	OpenStdin bool
}
