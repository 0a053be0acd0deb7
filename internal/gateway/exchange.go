package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"remit"
	"remit/internal/agent"
	"remit/internal/llm"
	"remit/internal/llm/endpoint"
	"remit/internal/server"
	"remit/internal/strictjson"
)

// VerdictHeader gives the severest verdict on an answer, unless its stream had begun.
const VerdictHeader = "X-Remit-Verdict"

// exchange is one request and its answer.
type exchange struct {
	*gateway
	dialect dialect
	w       http.ResponseWriter
	r       *server.Request
	path    string
	agent   *agent.Agent
	up      upstream
	out     *outlet // nil unless the client asked for a stream

	request object
	history []item
	session string
	guard   *server.Guard
	// trail is set if the session was found from the conversation.
	trail *trail
	// before is the link of the response that this one follows.
	before link
	// aside marks a request that the client made for itself, not for its user.
	aside bool
	// held says that the reply has rules to meet.
	held    bool
	verdict remit.Verdict
	dropped []string // the ids of calls
}

// converse relays one turn of a conversation.
func (x *exchange) converse() (err error) {
	if x.request, err = x.r.Object(); err != nil {
		return err
	}
	// An upstream might take "true" or 1 for true, and answer with a stream.
	if _, ok := x.request["stream"].(bool); !ok && x.request["stream"] != nil {
		return badRequest(`"stream" must be true or false`)
	}
	if x.history, err = x.dialect.history(x.request); err != nil {
		return err
	}
	if err := x.findSession(); err != nil {
		return err
	}
	x.w.Header().Set(SessionHeader, x.session)
	at := x.r.Site()
	at.Host, at.CannotAsk, at.Resends = remit.GatewayHost, true, true
	x.guard = x.server.Guard(x.r.Caller, at)
	edits, refusal, err := x.take()
	if err != nil {
		return err
	}
	// Checking a whole reply costs no more than finding out whether to.
	if x.held = true; x.request["stream"] == true {
		x.held, x.out = x.guard.ChecksReplies(x.session), newOutlet(x.w, x.dialect.ping(), x.KeepAlive)
		defer x.out.end()
	}
	if refusal != "" {
		answer := x.dialect.blank(x.request)
		x.dialect.turns(answer)[0].mend(mend{wipe: true, add: refusal})
		x.verdict = remit.Deny
		return x.deliver(answer, nil, nil, nil)
	}

	body, err := x.body(append(edits, x.resume()...))
	if err != nil {
		return err
	}
	resp, err := x.send(body)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if x.out != nil && !strings.Contains(resp.Header.Get("Content-Type"), "json") {
		return x.readStream(resp.Body)
	}
	return x.readWhole(resp.Body)
}

// body adds the contract last, since that may move the messages.
func (x *exchange) body(edits []edit) ([]byte, error) {
	if section := x.agent.Contract.Prompt(); section != "" {
		edits = append(edits, x.dialect.instruct(x.request, section))
	}
	return patch(bytes.TrimPrefix(x.r.Data, []byte("\uFEFF")), edits)
}

func (x *exchange) setHeader(name string, values ...string) {
	if x.out != nil {
		x.out.setHeader(name, values...)
	} else {
		x.w.Header()[name] = values
	}
}

// send gives only an answer that succeeded.
func (x *exchange) send(body []byte) (*http.Response, error) {
	format := endpoint.OpenAI
	if _, ok := x.dialect.(messages); ok {
		format = endpoint.Anthropic
	}
	resp, err := x.ask(x.r, x.up, x.path, body, format)
	if err != nil {
		return nil, err
	}
	for name, values := range resp.Header {
		if passedBack(name) {
			x.setHeader(name, values...)
		}
	}
	if resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	const maxError = 64 << 10
	data, _ := io.ReadAll(io.LimitReader(resp.Body, maxError)) // the status is enough
	_ = resp.Body.Close()
	said, _ := strictjson.Parse(data)
	fault, _ := llm.ReadFault(said, x.up.key)
	fault.Status = resp.StatusCode
	return nil, x.upstreamError(fault, fmt.Sprintf("the upstream answered %d", resp.StatusCode))
}

// faultIn gives the error that an answer or an event holds, though its status was 200.
func (x *exchange) faultIn(data object) error {
	if fault, is := llm.ReadFault(data, x.up.key); is {
		return x.upstreamError(fault, "the upstream sent an error in place of its answer")
	}
	return nil
}

// upstreamError passes on the upstream's words only about the client's own request,
// since clients act on those, and only once they are checked like any reply.
func (x *exchange) upstreamError(f llm.Fault, otherwise string) error {
	x.failures.WithLabelValues(x.agent.Name).Inc()
	r := &refusal{Status: f.Status, Message: otherwise}
	switch {
	case f.Status == http.StatusUnauthorized, f.Status == http.StatusForbidden:
		r.Status, r.Message = http.StatusBadGateway, otherwise+" to the server's own key; the operator should check "+x.up.keyFrom
		x.setHeader("X-Should-Retry", "false")
	case f.Status < http.StatusBadRequest:
		r.Status = http.StatusBadGateway
	case f.Status < http.StatusInternalServerError && x.guard != nil && f.Message != "":
		if d := x.guard.Reply(remit.Reply{Session: x.session, Text: f.Code + "\n" + f.Message, Partial: true}); d.Verdict == remit.Pass && d.Text == "" {
			r.Message, r.code = f.Message, f.Code
		}
	}
	return r
}

var (
	errBrokeOff = errors.New("the answer broke off")
	errNoAnswer = errors.New("the answer is not in this API's shape")
)

func (x *exchange) readWhole(body io.Reader) error {
	raw, err := io.ReadAll(body)
	var answer object
	if err == nil {
		if answer, err = strictjson.ParseObject(raw); err != nil {
			err = errNoAnswer // the parser's own words may quote the text
		}
	}
	if err != nil {
		return x.broke(x.r, err)
	} else if err := x.faultIn(answer); err != nil {
		return err
	}
	if unecho(answer, x.request) {
		raw = nil
	}
	return x.finish(answer, raw, nil, nil)
}

// readStream passes events on until one has to wait, and holds all from there.
func (x *exchange) readStream(body io.Reader) error {
	var sent, waiting []byte
	var failed error
	parts, waits := x.dialect.assembler(), x.held
	err := readEvents(body, func(e event) error {
		if failed = x.faultIn(e.data); failed != nil {
			return failed
		}
		if unecho(obj(e.data, "response"), x.request) {
			e.raw = nil
		}
		if waits = parts.add(e) || waits; waits {
			waiting = e.appendTo(waiting)
			return nil
		}
		from := len(sent)
		sent = e.appendTo(sent)
		return x.out.write(sent[from:])
	})
	answer, faithful := parts.whole()
	switch {
	case failed != nil:
		return failed
	case err != nil || answer == nil:
		return x.broke(x.r, cmp.Or(err, errBrokeOff))
	case !faithful:
		waiting = nil
	}
	return x.finish(answer, nil, sent, waiting)
}

// finish judges an answer. Raw and waiting are the upstream's own bytes, whole or
// as events, which go out if nothing changes. Sent is what has gone already.
func (x *exchange) finish(answer object, raw, sent, waiting []byte) error {
	turns := x.dialect.turns(answer)
	if turns == nil || answer["error"] != nil {
		return x.broke(x.r, errNoAnswer)
	}
	changed, err := x.judge(turns)
	if err != nil {
		return err
	} else if x.trimEnvelope(answer, changed) || changed {
		raw, waiting = nil, nil
	}
	return x.deliver(answer, raw, sent, waiting)
}

func (x *exchange) deliver(answer object, raw, sent, waiting []byte) error {
	if err := x.remember(answer); err != nil {
		return err
	}
	x.setHeader(VerdictHeader, x.verdict.String())
	switch {
	case x.out == nil && raw == nil:
		server.Send(x.w, http.StatusOK, strictjson.Append(nil, answer))
	case x.out == nil:
		server.Send(x.w, http.StatusOK, raw)
	case waiting == nil:
		var gone []event // they parsed once already
		_ = readEvents(bytes.NewReader(sent), func(e event) error { gone = append(gone, e); return nil })
		return x.out.send(x.dialect.render(answer, gone)...)
	default:
		return x.out.write(waiting)
	}
	return nil
}

// fail tells the client of an error where the frame cannot: in a stream that has
// begun, or with the upstream's own code. It gives the error back for the log.
func (x *exchange) fail(err error) error {
	r, own := errors.AsType[*refusal](err)
	if !own {
		e, ok := errors.AsType[*server.Error](err)
		if !ok {
			e = errUnchecked
		}
		r = &refusal{Status: e.Status, Message: e.Message}
	}
	switch {
	case err == nil:
	case x.out != nil && x.out.end():
		_, _ = x.w.Write(x.dialect.failure(r).appendTo(nil)) // there is nobody else to tell
	case own:
		server.Send(x.w, r.Status, strictjson.Append(nil, x.dialect.failure(r).data))
	}
	return err
}
