// Package llm calls language models in the wire formats of Anthropic, Gemini and
// OpenAI. An answer that is refused, cut short or malformed is an error.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"remit/internal/llm/endpoint"
	"remit/internal/modeljudge"
)

// Errors for an answer that arrived but is not whole. Asking again would give
// the same, so neither is retried.
var (
	ErrRefused   = errors.New("the model refused to answer")
	ErrTruncated = errors.New("the model's answer was cut short at its limit of tokens")
)

// defaultMaxTokens leaves room for the thinking that counts towards it.
const defaultMaxTokens = 4096

// Request is a conversation so far.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// Schema, if set, is the JSON Schema that the answer must fit.
	Schema json.RawMessage
	// MaxTokens is zero for the default.
	MaxTokens int
}

// Message is the user's Text, the Results of calls, or an answer from Chat.
type Message struct {
	Text    string
	Calls   []Call
	Results []Result
	// native is an answer as it came. It goes back unchanged, since providers
	// sign parts of it.
	native json.RawMessage
}

// Tool is a function that is offered with any object for its arguments.
type Tool struct{ Name, Description string }

// Call is the model's wish to use a tool. Gemini may give it no ID.
type Call struct {
	ID, Name string
	Args     map[string]any
}

// Result is what the model is told of a call.
type Result struct {
	Call   Call
	Text   string
	Failed bool
}

type object = map[string]any

func anyArguments() object {
	return object{"type": "object", "properties": object{}, "additionalProperties": true}
}

// format is one provider's way of writing a request and an answer.
type format interface {
	encode(e endpoint.Endpoint, r Request, h http.Header) (path string, body object)
	// decode gives what there is of the message, even with an error.
	decode(body []byte) (Message, error)
}

// Client calls one model. It is safe for concurrent use.
type Client struct {
	endpoint.Endpoint
	// Backoff is the first wait between tries, where the server names none. Zero
	// means half a second.
	Backoff time.Duration
}

// Chat gives the model's next message. The context bounds all tries together.
// With ErrRefused or ErrTruncated the message holds what did arrive.
func (c Client) Chat(ctx context.Context, r Request) (Message, error) {
	var f format = openAI{}
	switch c.Format {
	case endpoint.Anthropic:
		f = anthropic{}
	case endpoint.Gemini:
		f = gemini{}
	}
	if r.MaxTokens == 0 {
		r.MaxTokens = defaultMaxTokens
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"remit"}}
	endpoint.Authorize(header, c.Format, c.Key)
	path, body := f.encode(c.Endpoint, r, header)
	data, err := json.Marshal(body)
	if err == nil {
		data, err = c.post(ctx, c.BaseURL+path, header, data)
	}
	var m Message
	if err == nil {
		m, err = f.decode(data)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", c.Endpoint, err)
	}
	return m, err
}

// Answer puts a judge's question.
func (c Client) Answer(ctx context.Context, q modeljudge.Question) (string, error) {
	m, err := c.Chat(ctx, Request{System: q.Instructions, Messages: []Message{{Text: q.Case}}, Schema: json.RawMessage(q.Schema)})
	return m.Text, err
}

// errShape does not quote the body, which a wrong server may have filled with anything.
var errShape = errors.New("the answer is not in this provider's format; check the provider and its base URL")

func stoppedFor(err error, reason string) error { return fmt.Errorf("%w (%.60q)", err, reason) }

var errStopped = errors.New("the model stopped before it had finished")
