// Package leak follows sensitive data through a session and judges it where it
// would leave the machine: by what it is, where it goes and who chose the place.
//
// Data is followed in two ways. What the agent has seen is known again by keyed
// hashes of its fragments, through the usual encodings. What it has only moved
// about is known by marks on the files that it was written to.
package leak

import (
	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
	"remit/internal/secret"
)

// Session is the check's view of one session during one event. It keeps what it
// has read, so it must not outlive the event.
type Session struct {
	Memory check.Memory
	Places place.Map
	World  effect.World
	// Vault gives the store's vault. It is called at most once, and only when
	// there is something to hash. Create asks for one to be made if there is none.
	Vault func(create bool) Vault
	// Goal and Origin say what the user wrote and who chose a value.
	Goal   func() check.Goal
	Origin func(value string) check.Origin
	// Allowed reports whether the operator has listed a host or an address.
	Allowed func(to string) bool
	// Ignored reports whether git ignores a file.
	Ignored func(file string) bool

	state
	searched string // see patterned
	matches  []secret.Match
}

// Call is a tool call with its effects.
type Call struct {
	// Text is the command, or the arguments of any other tool.
	Text    string
	Shell   bool // Text is a command
	Effects []effect.Effect
}

// grade is how much the loss of some data would matter.
type grade uint8

const (
	personal   grade = iota + 1 // contact details, which matter in bulk
	possible                    // may be a secret, or a sample
	identity                    // a passport, a card, a social security number
	token                       // a secret that is meant to be shown to some service
	credential                  // a private key, or a whole file of secrets
)

// cargo describes sensitive data without holding it.
type cargo struct {
	grade grade
	what  string // as a reason would name it
	name  string // the variable, key or file by which a user would ask for it
	// homes are the domains to which it may be shown, with spaces between them.
	homes string
	// issuer is the service that its format or name gives away.
	issuer string
	// bound says that it may go to its homes and nowhere else, whoever asks.
	bound bool
	count int  // of personal details
	found bool // the file that it marks held it before the session

	carriage
}

// carriage tells how one call carries some cargo. It is not remembered.
type carriage struct {
	swept     bool   // it goes only because it lies in a folder that does
	staged    string // the file that it was copied to
	spelling  string // what stands for it in the call
	disguised bool   // it was encoded or cut up
	unseen    bool   // only its format says that it is a secret
}

// Tainted reports whether the session has seen or staged a secret.
func (s *Session) Tainted() bool {
	s.load()
	return s.tainted
}
