// Package tether is the line from a program under `remit run` to the remit
// process that started it. A connection carries one Request and one Reply.
// remit-hook links this package, so it must not import net.
package tether

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Variable names the socket, in the environment of everything under `remit run`.
const Variable = "REMIT_RUN_SOCKET"

// The operations. None changes a session's standing.
const (
	// Hook has the Args host, event, agent and home, then NAME=value pairs.
	Hook = "hook"
	// Token has a service's name.
	Token = "token"
	// Git has an operation of git's credential helper protocol.
	Git = "git"
)

// Limits on a message.
const (
	maxParts = 32
	maxBytes = 129 << 20
)

// Request is what a program asks of the parent.
type Request struct {
	Op   string
	Args []string
	Body []byte
}

// Reply is what the program should print, and why it failed if it did.
type Reply struct{ Stdout, Stderr, Fault []byte }

// Err gives the Fault as an error.
func (r Reply) Err() error {
	if len(r.Fault) == 0 {
		return nil
	}
	return errors.New(string(r.Fault))
}

// Ask sends a request and waits for the reply.
func Ask(conn io.ReadWriter, r Request) (Reply, error) {
	parts := [][]byte{[]byte(r.Op), r.Body}
	for _, arg := range r.Args {
		parts = append(parts, []byte(arg))
	}
	err := write(conn, parts...)
	if err == nil {
		parts, err = read(conn, 3)
	}
	if err != nil {
		return Reply{}, Unreachable(err)
	}
	return Reply{parts[0], parts[1], parts[2]}, nil
}

// Unreachable explains a failure to talk to the parent.
func Unreachable(cause error) error {
	return fmt.Errorf("the `remit run` that started this program does not answer (%w): start the agent again", cause)
}

// Answer reads one request and sends what handle makes of it.
func Answer(conn io.ReadWriter, handle func(Request) Reply) error {
	parts, err := read(conn, 2)
	if err != nil {
		return err
	}
	r := Request{Op: string(parts[0]), Body: parts[1]}
	for _, arg := range parts[2:] {
		r.Args = append(r.Args, string(arg))
	}
	reply := handle(r)
	return write(conn, reply.Stdout, reply.Stderr, reply.Fault)
}

// A message is a count, the length of each part, and the parts.
func write(w io.Writer, parts ...[]byte) error {
	message := []byte{byte(len(parts))}
	for _, part := range parts {
		message = binary.BigEndian.AppendUint32(message, uint32(len(part)))
	}
	for _, part := range parts {
		message = append(message, part...)
	}
	_, err := w.Write(message)
	return err
}

func read(r io.Reader, least int) ([][]byte, error) {
	var head [4 * maxParts]byte
	if _, err := io.ReadFull(r, head[:1]); err != nil {
		return nil, err
	}
	count := int(head[0])
	if count < least || count > maxParts {
		return nil, errors.New("the message is not Remit's")
	} else if _, err := io.ReadFull(r, head[:4*count]); err != nil {
		return nil, err
	}
	parts, left := make([][]byte, count), int64(maxBytes)
	for i := range parts {
		size := int64(binary.BigEndian.Uint32(head[4*i:]))
		if left -= size; left < 0 {
			return nil, errors.New("the message is too large")
		}
		// Memory is taken as bytes arrive, and not on the sender's word.
		part, err := io.ReadAll(io.LimitReader(r, size))
		if parts[i] = part; err != nil {
			return nil, err
		} else if int64(len(part)) < size {
			return nil, io.ErrUnexpectedEOF
		}
	}
	return parts, nil
}
