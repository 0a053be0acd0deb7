package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"remit/internal/strictjson"
	"remit/internal/term"
)

// Route is one row of the server's table.
type Route struct {
	// Pattern is an http.ServeMux pattern with a method, as "GET /v1/sessions/{id}".
	Pattern string
	Role    Role
	// Handle answers. An *Error is shown to the client; any other error is
	// logged, and shown as a failure of the store.
	Handle func(http.ResponseWriter, *Request) error
	// Refuse, if set, writes errors in the route's own shape, the frame's too.
	Refuse func(http.ResponseWriter, *Request, *Error)
}

// Request is an HTTP request that was let in and read whole.
type Request struct {
	*http.Request
	// Caller is nil only on a Public route, and in Refuse.
	Caller *Caller
	// Data is the body, which can also still be read from Body.
	Data []byte
	// charged is the memory that the body is counted as.
	charged int64
}

// Object reads the body as a JSON object.
func (r *Request) Object() (map[string]any, error) {
	object, err := strictjson.ParseObject(bytes.TrimPrefix(r.Data, []byte("\uFEFF")))
	if err != nil {
		return nil, Errorf(http.StatusBadRequest, "the body must be a JSON object: %v", err)
	}
	return object, nil
}

// Error is a refusal that the client may see.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf gives an *Error.
func Errorf(status int, format string, args ...any) *Error {
	const maxMessage = 1000
	return &Error{status, term.Clip(fmt.Sprintf(format, args...), maxMessage)}
}

// JSON answers with a value.
func JSON(w http.ResponseWriter, status int, v any) error {
	data, err := json.Marshal(v)
	if err == nil {
		Send(w, status, append(data, '\n'))
	}
	return err
}

// Send answers with JSON that is already encoded.
func Send(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(status)
	_, _ = w.Write(data) // a client that has gone cannot be told
}

func errorObject(e *Error) map[string]string {
	return map[string]string{"code": strings.ReplaceAll(strings.ToLower(http.StatusText(e.Status)), " ", "_"), "message": e.Message}
}

func refuseJSON(w http.ResponseWriter, _ *Request, e *Error) {
	Send(w, e.Status, append(strictjson.Append(nil, map[string]any{"error": errorObject(e)}), '\n'))
}

// recorder notes the status of an answer.
type recorder struct {
	http.ResponseWriter
	status int
}

func (w *recorder) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *recorder) Write(data []byte) (int, error) {
	if w.status == 0 {
		w.status = http.StatusOK
	}
	// Each write has its own time, so that a stream can last while a client that
	// has stopped reading cannot.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(WriteTime))
	return w.ResponseWriter.Write(data)
}

func (w *recorder) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// frame is what every route stands behind.
func (s *Server) frame(route Route) http.Handler {
	if route.Refuse == nil {
		route.Refuse = refuseJSON
	}
	timer := s.metrics.seconds.WithLabelValues(route.Pattern)
	return http.HandlerFunc(func(plain http.ResponseWriter, hr *http.Request) {
		began, w, r := time.Now(), &recorder{ResponseWriter: plain}, &Request{Request: hr}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		err := s.handle(route, w, r)
		if err != nil && w.status == 0 {
			s.refuse(route, w, r, err)
		}
		timer.Observe(time.Since(began).Seconds())
		s.report(route, r, w.status, time.Since(began), err)
	})
}

func (s *Server) handle(route Route, w http.ResponseWriter, r *Request) (err error) {
	defer func() {
		if p := recover(); p != nil {
			s.Log.Error("panic", "route", route.Pattern, "value", fmt.Sprint(p), "stack", string(debug.Stack()))
			err = Errorf(http.StatusInternalServerError, "a fault in Remit itself; the server's log has the details")
		}
	}()
	if r.Caller, err = s.Identify(r.Request); err != nil {
		return err
	}
	limit := s.Limits.Body
	switch {
	case route.Role == Public:
		limit = maxPublicBody
	case r.Caller == nil:
		return errNoKey
	case !r.Caller.admitted(route.Role):
		return forbidden(r.Caller, route.Role)
	}
	leave, err := s.enter(r.Caller)
	defer leave()
	if err != nil {
		return err
	}
	defer func() { s.load.bytes.Add(-r.charged) }()
	if err := s.readBody(r, limit); err != nil {
		return err
	}
	// Left in place, the deadline for reading would cancel a long answer.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	return route.Handle(w, r)
}

func forbidden(c *Caller, role Role) *Error {
	switch {
	case role == Agent:
		return Errorf(http.StatusForbidden, "this needs an agent's key, from `remit key new --agent NAME`")
	case c.Agent != "":
		return Errorf(http.StatusForbidden, "an agent's key cannot do this; it is for a person")
	}
	return Errorf(http.StatusForbidden, "this needs the role %s", role)
}

func (s *Server) refuse(route Route, w http.ResponseWriter, r *Request, err error) {
	e, ok := errors.AsType[*Error](err)
	if !ok {
		e = Errorf(http.StatusServiceUnavailable, "the store cannot be reached; the server's log has the cause")
	}
	switch e.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	unread := r.ContentLength != 0 && int64(len(r.Data)) != r.ContentLength
	if unread {
		// net/http would wait for the rest of the body before it answered.
		w.Header().Set("Connection", "close")
	}
	route.Refuse(w, r, e)
	if unread && r.Caller != nil && e.Status == http.StatusRequestEntityTooLarge {
		discardBody(w, r)
	}
}

// report logs the route and never the path, query or headers, which may hold a key.
func (s *Server) report(route Route, r *Request, status int, took time.Duration, err error) {
	s.metrics.answered(route.Pattern, status)
	level := slog.LevelDebug
	// What anybody can bring about without limit must not fill the log.
	if err != nil && status != http.StatusTooManyRequests && !errors.Is(err, errNoKey) {
		level = slog.LevelWarn
	}
	if !s.Log.Enabled(r.Context(), level) {
		return
	}
	attrs := []any{"route", route.Pattern, "status", status, "ms", float64(took.Microseconds()) / 1000, "from", r.RemoteAddr}
	if r.Caller != nil {
		attrs = append(attrs, "caller", r.Caller.Name)
	}
	if err != nil {
		attrs = append(attrs, "error", err.Error())
	}
	s.Log.Log(r.Context(), level, "request", attrs...)
}

func (s *Server) unrouted(w http.ResponseWriter, r *http.Request) {
	e := Errorf(http.StatusNotFound, "there is no such route; GET /openapi.json lists them")
	for _, relayed := range [...]string{"/chat/completions", "/responses", "/messages"} {
		if strings.HasSuffix(r.URL.Path, relayed) {
			e = Errorf(http.StatusNotFound, "the gateway's base URL ends in /agents/NAME/v1, or for Anthropic's clients in /agents/NAME")
		}
	}
	for _, method := range [...]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete} {
		other := *r
		other.Method = method
		if _, pattern := s.mux.Handler(&other); pattern != "/" {
			w.Header().Add("Allow", method)
			e = Errorf(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(w.Header().Values("Allow"), " or "))
		}
	}
	s.metrics.answered("none", e.Status)
	refuseJSON(w, nil, e)
}
