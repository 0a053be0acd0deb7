package server

import (
	"bytes"
	"cmp"
	"errors"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"remit/internal/textfile"
)

// Limits bound what clients can make the server hold. Zero means the default.
type Limits struct {
	Body     int           // bytes in one request
	BodyTime time.Duration // to send one request
	InFlight int           // requests in hand at once
	Rate     int           // requests a second from one key
}

// The default limits.
const (
	DefaultBody     = 16 << 20
	DefaultBodyTime = 10 * time.Second
	DefaultInFlight = 1024
	DefaultRate     = 10_000
)

const (
	maxHeader      = 64 << 10
	maxConnections = 8192
	maxPublicBody  = 16 << 10
	// heldBodies is how many bodies of the largest size may be in memory at once.
	heldBodies = 8
	// A JSON value costs far more to hold than to send, so those are counted too.
	maxValues, valueSize = 250_000, 128
	maxAnonymous         = 128
	headerTime           = 5 * time.Second
	idleTime             = 2 * time.Minute
	// WriteTime is how long a client may take to read an answer, or one part of a stream.
	WriteTime = 30 * time.Second

	guessRate, guessBurst = 10, 50
)

func (l *Limits) fill() {
	*l = Limits{
		cmp.Or(l.Body, DefaultBody), cmp.Or(l.BodyTime, DefaultBodyTime),
		cmp.Or(l.InFlight, DefaultInFlight), cmp.Or(l.Rate, DefaultRate),
	}
}

// load is what the server has in hand.
type load struct {
	requests, anonymous, bytes atomic.Int64
	// wrongKeys is a fixed table, so that a flood from many addresses costs no memory.
	wrongKeys [1024]struct {
		once  sync.Once
		limit *rate.Limiter
	}
}

func (l *load) guesses(from string) *rate.Limiter {
	host, _, _ := net.SplitHostPort(from)
	slot := &l.wrongKeys[crc32.ChecksumIEEE([]byte(host))%uint32(len(l.wrongKeys))]
	slot.once.Do(func() { slot.limit = rate.NewLimiter(guessRate, guessBurst) })
	return slot.limit
}

var errBusy = Errorf(http.StatusTooManyRequests, "the server has too much in hand; try again in a moment")

// enter counts a request as in hand until leave is called, even if it is refused.
// Those with no caller are counted apart, and one key cannot have every place, so
// that a flood shuts out only its sender.
func (s *Server) enter(c *Caller) (leave func(), err error) {
	all, most, own := &s.load.requests, int64(s.Limits.InFlight), new(atomic.Int64)
	if c == nil {
		all, most = &s.load.anonymous, maxAnonymous
	} else if c.inFlight != nil {
		own = c.inFlight
	}
	if total, mine := all.Add(1), own.Add(1); total > most || mine > most-most/4 {
		err = errBusy
	}
	return func() { all.Add(-1); own.Add(-1) }, err
}

func (s *Server) charge(r *Request, size int) error {
	r.charged += int64(size)
	if s.load.bytes.Add(int64(size)) > heldBodies*int64(max(s.Limits.Body, DefaultBody)) {
		return errBusy
	}
	return nil
}

// countValues gives about how many values a JSON text holds, without holding them.
func countValues(data []byte) (n int) {
	quoted := false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == ',' || c == '[' || c == '{'):
			n++
		}
	}
	return n
}

// readBody fills r.Data. Memory is taken as bytes arrive, not as they are promised.
func (s *Server) readBody(r *Request, limit int) error {
	tooLarge := func() error {
		return Errorf(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %s", textfile.Size(limit))
	}
	switch encoding := r.Header.Get("Content-Encoding"); {
	case r.ContentLength == 0:
		return nil
	case r.ContentLength > int64(limit):
		return tooLarge()
	case encoding != "" && encoding != "identity":
		return Errorf(http.StatusUnsupportedMediaType, "send the request without compressing it")
	}
	most := limit + 1
	if r.ContentLength > 0 {
		most = int(r.ContentLength) + 1
	}
	for {
		if before := cap(r.Data); len(r.Data) == before {
			r.Data = slices.Grow(r.Data, min(max(before, 64<<10), most-before))
			if err := s.charge(r, cap(r.Data)-before); err != nil {
				return err
			}
		}
		n, err := r.Body.Read(r.Data[len(r.Data):cap(r.Data)])
		switch r.Data = r.Data[:len(r.Data)+n]; {
		case len(r.Data) > limit:
			return tooLarge()
		case err == io.EOF:
			values := countValues(r.Data)
			if values > maxValues {
				return Errorf(http.StatusRequestEntityTooLarge, "the request has more than the limit of %d JSON values", maxValues)
			}
			r.Body = io.NopCloser(bytes.NewReader(r.Data))
			return s.charge(r, values*valueSize)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return Errorf(http.StatusRequestTimeout, "the request did not arrive within %s", s.Limits.BodyTime)
		case err != nil:
			return Errorf(http.StatusBadRequest, "the request broke off")
		}
	}
}

// discardBody lets a client finish sending a request that has been refused. Many
// read no answer until then, and would see only a connection that was reset.
func discardBody(w http.ResponseWriter, r *Request) {
	const grace = 2 * time.Second
	r.Data = nil // it is no longer counted
	c := http.NewResponseController(w)
	_ = c.EnableFullDuplex() // HTTP/2 has it anyway
	if c.Flush() == nil && c.SetReadDeadline(time.Now().Add(grace)) == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}
