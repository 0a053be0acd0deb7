package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/internal/integrity"
	"remit/internal/strictjson"
	"remit/internal/textfile"
)

// MaxMessage is the size in bytes of the largest message.
const MaxMessage = 32 << 20

var errTooLarge = fmt.Errorf("a message is larger than the limit of %s", textfile.Size(MaxMessage))

// link is the SDK's Connection, less what a relay has no use for.
type link interface {
	// Read gives a *junkError for input that is no message, and may then be
	// called again. Any other error is final.
	Read(context.Context) (jsonrpc.Message, error)
	Write(context.Context, jsonrpc.Message) error
	Close() error
}

type junkError struct {
	line []byte
	// id is that of a request, as it was written, where the SDK would change it.
	id strictjson.Number
}

func (e *junkError) Error() string {
	if e.id != "" {
		return "a request whose id is not a string or a whole number below 2^53"
	} else if e.line[0] == '[' && bytes.Contains(e.line, []byte(`"jsonrpc"`)) {
		return "a batch, which MCP no longer allows"
	}
	return "a line that is not JSON-RPC"
}

// lines frames messages a line each. The SDK's own framing ends at the first
// stray line, and many servers print a banner.
type lines struct {
	in  *bufio.Reader
	mu  sync.Mutex
	out io.Writer
}

func newLines(in io.Reader, out io.Writer) *lines {
	return &lines{in: bufio.NewReaderSize(in, 64<<10), out: out}
}

func (l *lines) Read(context.Context) (jsonrpc.Message, error) {
	var line []byte
	for {
		part, err := l.in.ReadSlice('\n')
		if line = append(line, part...); len(line) > MaxMessage {
			return nil, errTooLarge
		} else if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\xef\xbb\xbf"))); len(line) > 0 {
			msg, err := jsonrpc.DecodeMessage(line)
			if err != nil {
				return nil, &junkError{line: line}
			} else if id := changedID(msg, line); id != "" {
				return nil, &junkError{line, id}
			}
			return msg, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// changedID gives a request's id as written, if the SDK has rounded it by reading
// it as a float. The answer would otherwise go to another request, or to none.
func changedID(msg jsonrpc.Message, line []byte) strictjson.Number {
	req, ok := msg.(*jsonrpc.Request)
	if !ok {
		return ""
	}
	n, numeric := req.ID.Raw().(int64)
	if !numeric || -1<<53 < n && n < 1<<53 && !bytes.Contains(line, append(strconv.AppendInt(nil, n, 10), '.')) {
		return "" // the usual case, with no second parse
	}
	fields, _ := strictjson.ParseObject(line)
	if id, _ := fields["id"].(strictjson.Number); strings.TrimSuffix(string(id), ".0") != strconv.FormatInt(n, 10) {
		return id
	}
	return ""
}

func (l *lines) Write(_ context.Context, msg jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(msg)
	if err != nil {
		return err
	}
	return l.writeLine(data)
}

func (l *lines) writeLine(data []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, err := l.out.Write(append(data, '\n'))
	return err
}

// grace is how long a server has to leave at each step: once its input has
// ended, and once it has been told to.
const grace = time.Second

// child is a server in a process group of its own.
type child struct {
	*lines
	cmd           *exec.Cmd
	stdin, stdout *os.File
	timeout       time.Duration
	exited        chan struct{}
	closing       sync.Once
}

func start(server integrity.Server, stderr io.Writer, timeout time.Duration) (*child, error) {
	cmd := exec.Command(server.Command[0], server.Command[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env, cmd.WaitDelay = server.Dir, stderr, os.Environ(), grace
	for name, value := range server.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// Not StdoutPipe, which Wait closes before its last lines are read.
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, theirOut, err := os.Pipe()
	if err == nil {
		cmd.Stdin, cmd.Stdout = theirIn, theirOut
		isolate(cmd)
		err = cmd.Start()
	}
	if _, _ = theirIn.Close(), theirOut.Close(); err != nil {
		_, _ = stdin.Close(), stdout.Close()
		return nil, fmt.Errorf("it cannot be started: %w", err)
	}
	c := &child{lines: newLines(stdout, stdin), cmd: cmd, stdin: stdin, stdout: stdout, timeout: timeout, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // Read reports the state
		stop(cmd.Process, true)
		close(c.exited)
		// A helper that left the group may hold the pipe open.
		_ = stdout.SetReadDeadline(time.Now().Add(5 * grace))
	}()
	return c, nil
}

func (c *child) Read(ctx context.Context) (jsonrpc.Message, error) {
	msg, err := c.lines.Read(ctx)
	if !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrDeadlineExceeded) {
		return msg, err
	}
	return nil, c.gone("it closed its output")
}

func (c *child) gone(otherwise string) error {
	if c.leaves() {
		return fmt.Errorf("it exited (%s)", c.cmd.ProcessState)
	}
	return errors.New(otherwise)
}

func (c *child) Write(ctx context.Context, msg jsonrpc.Message) error {
	_ = c.stdin.SetWriteDeadline(time.Now().Add(c.timeout)) // not on every system
	if c.lines.Write(ctx, msg) != nil {
		return c.gone("it has stopped reading its input")
	}
	return nil
}

func (c *child) leaves() bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(grace):
		return false
	}
}

// Close returns once the server and all that it started are gone.
func (c *child) Close() error {
	c.closing.Do(func() {
		if _ = c.stdin.Close(); !c.leaves() {
			if stop(c.cmd.Process, false); !c.leaves() {
				stop(c.cmd.Process, true)
				<-c.exited
			}
		}
		_ = c.stdout.Close()
	})
	return nil
}

func dial(ctx context.Context, server integrity.Server, stderr io.Writer, timeout time.Duration) (link, error) {
	if server.URL != "" {
		return connect(ctx, server)
	}
	return start(server, stderr, timeout)
}
