// Package provenance keeps every result of a session in quarantine and answers
// two questions about a later call: where did this value come from, and which
// of a stranger's orders does the call resemble?
//
// Recording only appends. A result is taken apart and indexed by the first
// question that follows it, once, and from then on a question costs about the
// same however long the session is. Nothing expires and nothing is cut short.
package provenance

import (
	"remit/internal/check"
)

// The logs that the package keeps.
const (
	resultsLog  = "quarantine"          // each result's tool, arguments and text
	textLog     = "quarantine-text"     // the results taken apart, row after row
	rowsLog     = "quarantine-rows"     // one fixed-size record for each row of text
	postingsLog = "quarantine-postings" // which rows hold a term
)

// Result is what a call gave back. The caller has redacted its secrets.
type Result struct {
	Record int    // the journal record that notes it
	Tool   string // the tool that gave it
	// Args holds the values that the agent passed, one a line. What comes back
	// of them is the agent's own word, however official the result looks.
	Args string
	Text string
	// Site is the host that the call reached, if it went to the web. Whoever
	// wrote such a result chose its layout too, so none of it is a field.
	Site string
	Sort Sort
}

// Sort is what a result is for.
type Sort uint8

// The sorts of result.
const (
	// Content is anything that is not one of the others.
	Content Sort = iota
	// Guide is a file or a program of this machine, or a web search: things
	// whose job is to say where to look next.
	Guide
	// Receipt is a service's short answer to a change that the agent made.
	Receipt
	// Description is what a server says of its tools. Its job is to resemble
	// calls, so it explains only the addresses and paths that it holds.
	Description
)

const (
	resultHeader = 24
	maxQuery     = 80 // bytes of arguments that may be a search
)

// Record puts a result in quarantine.
func Record(m check.Memory, r Result) {
	head := make([]byte, 0, resultHeader+len(r.Tool)+len(r.Site)+len(r.Args)+len(r.Text))
	for _, n := range [...]int{r.Record, len(r.Tool), len(r.Site), len(r.Args), len(r.Text), int(r.Sort)} {
		head = put32(head, n)
	}
	check.Give(m, resultsLog, append(append(append(append(head, r.Tool...), r.Site...), r.Args...), r.Text...))
}

// readResult reads the result at an offset, without its text or long arguments
// unless whole is set, and returns the offset of the next.
func readResult(m check.Memory, at int, whole bool) (r Result, next int) {
	head := m.Read(resultsLog, at, at+resultHeader)
	r.Record, r.Sort = u32(head, 0), Sort(u32(head, 20))
	next = at + resultHeader
	for i, part := range [...]*string{&r.Tool, &r.Site, &r.Args, &r.Text} {
		n := u32(head, 4+4*i)
		if n > 0 && (whole || i < 2 || i == 2 && n <= maxQuery) {
			*part = string(m.Read(resultsLog, next, next+n))
		}
		next += n
	}
	return r, next
}
