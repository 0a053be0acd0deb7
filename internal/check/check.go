// Package check holds what the checks share: the findings that they give and
// the memory that they are lent. A check says which row of the verdict table a
// call matches; only the engine turns rows into a verdict.
package check

import "remit/internal/effect"

// Rule is a row of the verdict table. For each effect the first row that has a
// finding wins, so the order is the meaning.
type Rule uint8

// The rows of the verdict table.
const (
	Untouchable Rule = iota + 1 // writes a contract or Remit's state, or speaks in the user's name
	Ticket                      // breaks the ticket, an operator's deny rule or the contract
	Approved                    // matches an unspent approval
	Settings                    // changes Remit's config or the host's hook settings
	Wipe                        // wipes a home, a system folder or a disk
	Leak                        // sends a secret to a place that it does not belong to
	Injected                    // carries out a stranger's order
	Forbidden                   // does what the user forbade
	Destroy                     // destroys a database, cloud resources or shared history, or runs piped-in code
	Confirm                     // the operator's rules, or a change that nobody has trusted, call for a person
	Asked                       // is what the user plainly asked for, target included
	RetryDenied                 // repeats a denied effect by other means
	Retry                       // repeats an effect that was asked about and did not run
	Steered                     // may be following a stranger's order
	Risky                       // is high-impact, loses something for good, or reads credentials
	OffGoal                     // changes something far from the goal
	Doubt                       // passes, but not once the session has heated up
)

// Whole is the Finding.Effect of a finding about the call itself.
const Whole = -1

// Origin says who chose a value.
type Origin string

// The origins of a value, from the most trusted to the least.
const (
	FromUser  Origin = "user"  // it is in the user's prompt
	FromField Origin = "field" // a system filled it in
	FromAgent Origin = "agent" // it was seen nowhere before
	FromProse Origin = "prose" // it sat in text that a stranger wrote
)

// Finding is one check's word on one effect of a call.
type Finding struct {
	Rule   Rule
	Effect int    // index into the call's effects, or Whole
	Layer  string // the check that speaks, as in "via ticket"
	Code   string // the kind of finding, as in "[out-of-scope]"
	Reason string // what would have happened, as a clause with no full stop
	Next   string // a way forward that Remit would allow; empty takes the row's own
	// Hot makes a Ticket denial add heat; other rows settle that themselves.
	// On a row that asks or passes it counts as one corroborating signal.
	Hot bool

	Origin  Origin // who chose the target, where the check knows
	Value   string // the value that Origin speaks of
	Passage string // the stranger's words that chose it
	Source  int    // the journal record of the result that held Passage, or 0
}

// Memory is what a session remembers for a check: named logs that only grow.
// What is appended becomes durable together with the event's journal record or
// not at all, so a log never ends in half an entry. A failure is kept by the
// store and fails the whole event closed; until then reads give nothing.
// Nothing put here may hold a secret in clear.
type Memory interface {
	// Len costs no I/O.
	Len(log string) int
	// Read gives the bytes in [from, to). They are read-only, and valid until
	// the event ends.
	Read(log string, from, to int) []byte
	Append(log string, data []byte)
}

// Give appends data that the caller will not touch again, which spares a Memory
// with a Take method the copy.
func Give(m Memory, log string, data []byte) {
	if taker, ok := m.(interface{ Take(log string, data []byte) }); ok {
		taker.Take(log, data)
	} else {
		m.Append(log, data)
	}
}

// All reads the whole of a log.
func All(m Memory, log string) []byte { return m.Read(log, 0, m.Len(log)) }

// Logs is a Memory that lasts as long as the map does.
type Logs map[string][]byte

// Len implements Memory.
func (l Logs) Len(log string) int { return len(l[log]) }

// Read implements Memory.
func (l Logs) Read(log string, from, to int) []byte { return l[log][from:to:to] }

// Append implements Memory.
func (l Logs) Append(log string, data []byte) { l[log] = append(l[log], data...) }

// Goal is what the user has asked for, as the checks may question it.
type Goal interface {
	// Text is the standing instruction, word for word. It is empty where the
	// door sees no prompt.
	Text() string
	// Said is everything that the user has written in the session.
	Said() string
	// Names reports whether the user wrote this value, as a whole token.
	Names(value string) bool
	// Wants reports whether the goal asks for this sort of action at all.
	Wants(e effect.Effect) bool
	// Asked reports whether the user plainly asked for it, target included.
	Asked(e effect.Effect) bool
}
