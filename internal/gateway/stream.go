package gateway

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"remit/internal/strictjson"
)

// event is a server-sent event.
type event struct {
	name string
	// data is nil for the word that ends a stream of OpenAI's.
	data object
	// raw is the data as it came, or nil if it must be encoded.
	raw []byte
}

const doneWord = "[DONE]"

// typed gives an event whose data repeats its name, as Messages and Responses have.
func typed(name string, pairs ...any) event {
	return event{name: name, data: with(object{"type": name}, pairs...)}
}

func (e event) appendTo(b []byte) []byte {
	if e.name != "" {
		b = append(append(append(b, "event: "...), e.name...), '\n')
	}
	switch b = append(b, "data: "...); {
	case e.raw != nil:
		b = append(b, e.raw...)
	case e.data == nil:
		b = append(b, doneWord...)
	default:
		b = strictjson.Append(b, e.data)
	}
	return append(b, "\n\n"...)
}

var errGarbled = errors.New("an event is not a JSON object")

// readEvents visits a stream's events. Comments and ids are dropped, since nothing
// checks them; so is an event that the stream ends within.
func readEvents(r io.Reader, visit func(event) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, MaxAnswer)
	var e event
	for lines.Scan() {
		field, value, _ := bytes.Cut(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch {
		case string(field) == "event":
			e.name = string(value)
		case string(field) == "data":
			if e.raw != nil {
				e.raw = append(e.raw, ' ') // which to JSON is as good as a line break
			}
			e.raw = append(e.raw, bytes.ReplaceAll(value, []byte("\r"), []byte(" "))...)
		case len(lines.Bytes()) > 0:
		case e.raw == nil:
			e = event{}
		default:
			var err error
			if string(e.raw) != doneWord {
				e.data, err = strictjson.ParseObject(e.raw)
			}
			if err != nil || strings.ContainsAny(e.name, " \r") {
				return errGarbled
			}
			if err := visit(e); err != nil {
				return err
			}
			e = event{}
		}
	}
	return lines.Err()
}

// outlet writes events to the client, and keep-alives while there are none. It
// sends no header until it has to, so that an early error still has its status.
type outlet struct {
	w    http.ResponseWriter
	idle time.Duration

	mu            sync.Mutex
	timer         *time.Timer
	begun, closed bool
}

func newOutlet(w http.ResponseWriter, ping string, idle time.Duration) *outlet {
	o := &outlet{w: w, idle: idle}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.timer = time.AfterFunc(idle, func() { _ = o.write([]byte(ping)) }) // the next event finds the failure
	return o
}

func (o *outlet) send(events ...event) error {
	var b []byte
	for _, e := range events {
		b = e.appendTo(b)
	}
	return o.write(b)
}

// setHeader is in time unless the stream has begun.
func (o *outlet) setHeader(name string, values ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.begun {
		o.w.Header()[name] = values
	}
}

func (o *outlet) write(b []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return nil
	}
	if !o.begun {
		o.begun = true
		o.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		o.w.Header().Set("X-Accel-Buffering", "no")
	}
	o.timer.Reset(o.idle)
	if _, err := o.w.Write(b); err != nil {
		return err
	}
	return http.NewResponseController(o.w).Flush()
}

// end stops the keep-alives, and reports whether anything was written.
func (o *outlet) end() (begun bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.timer.Stop()
	return o.begun
}

// accrue adds a delta to what has come so far: texts are joined, objects merged,
// and the members of lists matched by their index. Until settle, texts are builders.
func accrue(into, delta object) {
	for key, v := range delta {
		switch v := v.(type) {
		case nil:
			if _, ok := into[key]; !ok {
				into[key] = nil
			}
		case string:
			if parts, ok := into[key].([]any); ok { // content that began as parts goes on as text
				into[key] = append(parts, object{"type": "text", "text": v})
				continue
			}
			b, ok := into[key].(*strings.Builder)
			if !ok {
				b = &strings.Builder{}
				b.WriteString(str(into, key))
				into[key] = b
			}
			if repeats := label(key) || key == "name" && b.String() == v; !repeats || b.Len() == 0 {
				b.WriteString(v)
			}
		case object:
			if obj(into, key) == nil {
				into[key] = object{}
			}
			accrue(obj(into, key), v)
		case []any:
			if b, ok := into[key].(*strings.Builder); ok && b.Len() > 0 { // and the other way round
				into[key] = []any{object{"type": "text", "text": b.String()}}
			}
			into[key] = accrueList(list(into, key), v)
		default:
			into[key] = v
		}
	}
}

func accrueList(into, delta []any) []any {
	for _, member := range delta {
		part := obj(member)
		if part == nil {
			into = append(into, member)
			continue
		}
		at := -1
		if index, ok := part["index"].(strictjson.Number); ok {
			at = slices.IndexFunc(into, func(old any) bool { return strictjson.Get[strictjson.Number](old, "index") == index })
		}
		if at < 0 {
			at, into = len(into), append(into, object{})
		}
		accrue(obj(into[at]), part)
	}
	return into
}

func settle(v any) any {
	switch v := v.(type) {
	case *strings.Builder:
		return v.String()
	case object:
		for key, member := range v {
			v[key] = settle(member)
		}
	case []any:
		for i, member := range v {
			v[i] = settle(member)
		}
	}
	return v
}
