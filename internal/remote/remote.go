// Package remote lets a hook put its events to a server in place of the engine.
// Whatever goes wrong on the way is a decision that fails closed.
package remote

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"remit"
	"remit/internal/config"
	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/textfile"
)

const (
	// KeyVariable holds the agent's key.
	KeyVariable = "REMIT_KEY"
	// HookPath is where a server answers Claude Code's HTTP hook.
	HookPath = "/v1/hooks/claude-code"

	timeout     = 40 * time.Second
	connectTime = 5 * time.Second
	maxAnswer   = 16 << 20
	maxKey      = 1 << 10
)

type object = map[string]any

// Address checks a server's URL, and gives it with no final slash.
func Address(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return "", errors.New("--server must be a plain http or https URL, such as https://remit.example.com")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// keyFile has the server in its name, so that no other is ever sent the key.
func keyFile(home, address string) string {
	sum := sha256.Sum256([]byte(address))
	return filepath.Join(home, "servers", hex.EncodeToString(sum[:8])+".key")
}

// SaveKey keeps a key in Remit's home, for the hosts that hide variables from hooks.
func SaveKey(home, address, key string) error {
	path := keyFile(home, address)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return textfile.WriteAtomic(path, []byte(key+"\n"), 0o600)
}

// Engine is a hook.Engine on a server.
type Engine struct {
	address, key string
	opts         remit.Options
}

// Open gives the engine at an address. The options say where the agent runs.
func Open(address string, opts remit.Options) (*Engine, error) {
	address, err := Address(address)
	if err != nil {
		return nil, err
	}
	key := opts.Getenv(KeyVariable)
	if home, _ := config.Home(opts.Getenv); key == "" {
		saved, _ := textfile.Read(keyFile(cmp.Or(opts.Home, home), address), maxKey) // the next error says what to do
		key = string(saved)
	}
	if key = strings.TrimSpace(key); key == "" {
		return nil, fmt.Errorf("there is no key for %s: set %s to one from `remit key new --agent NAME`", address, KeyVariable)
	}
	opts.Dir, err = filepath.Abs(opts.Dir)
	return &Engine{address, key, opts}, err
}

// Post sends a body with a key, follows no redirect, and gives an answer that succeeded.
func Post(address, key string, body []byte) ([]byte, error) {
	req, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+key)
	req.Header.Set("Content-Type", "application/json")
	client := &http.Client{
		Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTime}).DialContext, DisableKeepAlives: true,
		},
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("the server cannot be reached: %w", err)
	}
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if resp.StatusCode != http.StatusOK {
		said, _ := strictjson.Parse(data)
		return nil, fmt.Errorf("the server answered %d: %s", resp.StatusCode, term.Clip(strictjson.Get[string](said, "error", "message"), 300))
	}
	return data, err
}

func (e *Engine) post(route, session string, fields object) (object, error) {
	body := object{
		"session_id": session, "project": filepath.ToSlash(e.opts.Dir), "home": filepath.ToSlash(config.UserHome(e.opts.Getenv)),
		"host": e.opts.Host, "cannot_ask": e.opts.CannotAsk,
	}
	maps.Copy(body, fields)
	data, err := Post(e.address+"/v1/"+route, e.key, strictjson.Append(nil, body))
	if err != nil {
		return nil, err
	}
	return strictjson.ParseObject(data)
}

func (e *Engine) decide(route, session string, fields object) remit.Decision {
	answer, err := e.post(route, session, fields)
	if err != nil {
		return remit.Open(e.opts).Fault(err)
	}
	text := func(key string) string { return strictjson.Get[string](answer, key) }
	d := remit.Decision{
		Heat: remit.Heat(strictjson.Int(answer, "heat")), Layer: text("layer"), Code: text("code"), Reason: text("reason"), Next: text("next"),
		Request: text("request"), Overridden: answer["danger"] == true, Context: text("context"), Notice: text("notice"), Text: text("text"),
	}
	for d.Risk < remit.RiskHigh && d.Risk.String() != text("risk") {
		d.Risk++
	}
	for ; d.Verdict <= remit.Deny; d.Verdict++ {
		if d.Verdict.String() == text("verdict") {
			return d
		}
	}
	return remit.Open(e.opts).Fault(errors.New("the server's answer has no verdict; is --server the address of `remit serve`?"))
}

// Start implements hook.Engine.
func (e *Engine) Start(s remit.Start) remit.Decision {
	return e.decide("start", s.Session, object{"parent": s.Parent, "forked": s.Forked})
}

// Prompt implements hook.Engine.
func (e *Engine) Prompt(p remit.Prompt) remit.Decision {
	return e.decide("prompt", p.Session, object{"text": p.Text, "author": [...]string{"user", "stranger", "machine"}[p.Author]})
}

func callFields(c remit.Call) object {
	return object{"call_id": c.ID, "tool": c.Tool, "host_tool": c.HostTool, "args": c.Args, "cwd": filepath.ToSlash(c.Dir)}
}

// Call implements hook.Engine.
func (e *Engine) Call(c remit.Call) remit.Decision { return e.decide("call", c.Session, callFields(c)) }

// Result implements hook.Engine.
func (e *Engine) Result(r remit.Result) remit.Decision {
	fields := callFields(r.Call)
	fields["result"], fields["failed"] = r.Text, r.Failed
	return e.decide("result", r.Session, fields)
}

// Reply implements hook.Engine.
func (e *Engine) Reply(r remit.Reply) remit.Decision {
	return e.decide("reply", r.Session, object{"text": r.Text, "twice": r.Twice, "partial": r.Partial})
}

// ChecksReplies implements hook.Engine. If the server cannot say, it may.
func (e *Engine) ChecksReplies(session string) bool {
	answer, _ := e.post("checks-replies", session, nil)
	return answer["checks_replies"] != false
}

// ConfigChanged is judged here, where the file is.
func (e *Engine) ConfigChanged(session, path string) remit.Decision {
	opts := e.opts
	opts.Agent = "" // whose folder is the server's
	return remit.Open(opts).ConfigChanged(session, path)
}
