// Package servertest runs a server on loopback for a test, in its process or as
// the released program.
package servertest

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"remit/internal/apikey"
	"remit/internal/journal"
	"remit/internal/server"
	"remit/internal/strictjson"
	"remit/internal/testkit"
)

// Home gives a home with files in it. Each agent that they name gets an agent.toml.
func Home(t testing.TB, files map[string]string) string {
	home := t.TempDir()
	for name := range files {
		if parts := strings.Split(name, "/"); parts[0] == "agents" {
			testkit.Files(t, home, map[string]string{"agents/" + parts[1] + "/agent.toml": ""})
		}
	}
	testkit.Files(t, home, files)
	return home
}

// Start serves until the test ends, and gives the URL. The options need only a
// Home; the server sees no variables unless they say so.
func Start(t testing.TB, opts server.Options, mount ...func(*server.Server) error) (*server.Server, string) {
	t.Helper()
	if opts.Store == nil {
		opts.Store = journal.Files(opts.Home)
	}
	if opts.Getenv == nil {
		opts.Getenv = func(string) string { return "" }
	}
	s, err := server.New(opts)
	for i := 0; err == nil && i < len(mount); i++ {
		err = mount[i](s)
	}
	if err != nil {
		t.Fatal(err)
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Serve(ctx, l, nil) }()
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		if stop(); <-done != nil {
			t.Error("the server did not stop cleanly")
		}
	})
	return s, "http://" + l.Addr().String()
}

// Process is a running `remit serve`.
type Process struct {
	*exec.Cmd
	URL string
	// Log gives all that it wrote, once it has ended.
	Log func() string
}

// Launch starts `remit serve` with only the given variables, until the test ends.
func Launch(t testing.TB, program string, env []string, args ...string) *Process {
	t.Helper()
	p := &Process{Cmd: exec.Command(program, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)}
	p.Env = env
	stderr, err := p.StderrPipe()
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	listening, log := make(chan string, 1), make(chan string, 1)
	go func() {
		var all strings.Builder
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			all.WriteString(lines.Text() + "\n")
			if line, _ := strictjson.Parse(lines.Bytes()); strictjson.Get[string](line, "msg") == "listening" {
				listening <- strictjson.Get[string](line, "url")
			}
		}
		close(listening)
		_ = p.Wait() // the test may have killed it
		log <- all.String()
	}()
	p.Log = sync.OnceValue(func() string { return <-log })
	t.Cleanup(func() {
		_ = p.Process.Kill()
		p.Log()
	})
	if p.URL = <-listening; p.URL == "" {
		t.Fatalf("the server did not start:\n%s", p.Log())
	}
	return p
}

// Key makes a key for an agent, or for the role viewer or admin.
func Key(t testing.TB, store journal.Store, who string) string {
	t.Helper()
	k := &apikey.Key{Role: apikey.Agent, Agent: who}
	if who == apikey.Viewer || who == apikey.Admin {
		k = &apikey.Key{Role: who}
	}
	token, err := apikey.New(store, k)
	if err != nil {
		t.Fatal(err)
	}
	return token
}

// Client talks to a server with a key.
type Client struct{ URL, Key string }

// Answer is what came back. Its Status is 0 if nothing did.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// JSON gives the body, decoded.
func (a Answer) JSON() any {
	v, _ := strictjson.Parse([]byte(a.Body))
	return v
}

// Str gives the string at a path of keys.
func (a Answer) Str(keys ...string) string { return strictjson.Get[string](a.JSON(), keys...) }

var transport = &http.Transport{MaxIdleConnsPerHost: 256, WriteBufferSize: 16 << 10}

// Do sends "METHOD /path". Headers are name, value.
func (c Client) Do(route, body string, headers ...string) Answer {
	method, path, _ := strings.Cut(route, " ")
	req, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Answer{Body: err.Error()}
	}
	if c.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return Answer{Body: err.Error()}
	}
	return Answer{resp.StatusCode, resp.Header, string(data)}
}

// Call asks for the verdict on a call.
func (c Client) Call(session, tool string, args map[string]any) Answer {
	return c.Do("POST /v1/call", string(strictjson.Append(nil, map[string]any{"session_id": session, "tool": tool, "args": args})))
}
