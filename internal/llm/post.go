package llm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"remit/internal/strictjson"
	"remit/internal/term"
	"remit/internal/textfile"
)

// Limits on one request.
const (
	MaxTries  = 3
	MaxAnswer = 4 << 20
	// MaxWait is the longest that a server may ask for between tries.
	MaxWait = time.Minute
)

// transport follows no redirect, which would carry the key's header to another host.
var transport = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// failure is a try that went wrong.
type failure struct {
	err   error
	retry bool
	wait  time.Duration // as the server asks
}

func (c Client) post(ctx context.Context, url string, header http.Header, body []byte) ([]byte, error) {
	backoff := cmp.Or(c.Backoff, 500*time.Millisecond)
	for try := 1; ; try, backoff = try+1, backoff*2 {
		answer, f := c.try(ctx, url, header, body)
		switch {
		case f.err == nil:
			return answer, nil
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			return nil, fmt.Errorf("no answer came in time: %w", ctx.Err())
		case !f.retry || ctx.Err() != nil:
			return nil, f.err
		case try == MaxTries:
			return nil, fmt.Errorf("%w (tried %d times)", f.err, try)
		}
		wait := cmp.Or(f.wait, backoff-rand.N(backoff/4+1)) //nolint:gosec // jitter
		// Trying sooner than the server allows would only be refused again.
		if deadline, ok := ctx.Deadline(); wait > MaxWait || ok && time.Until(deadline) < wait {
			return nil, fmt.Errorf("%w (the next try would be in %s, which is too late)", f.err, wait.Round(time.Second/10))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, f.err
		}
	}
}

func (c Client) try(ctx context.Context, url string, header http.Header, body []byte) ([]byte, failure) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, failure{err: err}
	}
	req.Header = header
	res, err := transport.Do(req)
	if err != nil {
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		return nil, failure{err: fmt.Errorf("%s cannot be reached: %w", c.BaseURL, errors.Unwrap(err)), retry: !untrusted}
	}
	defer func() { _ = res.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(res.Body, MaxAnswer+1))
	said, _ := strictjson.Parse(answer) // a proxy's error page says nothing that the status does not
	fault, failed := ReadFault(said, c.Key)
	switch {
	case res.StatusCode != http.StatusOK:
		fault.Status = res.StatusCode
		fallthrough
	case failed: // a router has sent 200 before its provider fails
		return nil, refusal(fault, res.Header, said)
	case err != nil:
		return nil, failure{err: fmt.Errorf("the answer broke off: %w", err), retry: true}
	case len(answer) > MaxAnswer:
		return nil, failure{err: errors.New("the answer is larger than the limit of " + textfile.Size(MaxAnswer))}
	}
	return answer, failure{}
}

// refusal words a fault, and says whether and when to try again.
func refusal(fault Fault, h http.Header, answer any) failure {
	status := fault.Status
	f := failure{
		wait:  retryAfter(h, answer),
		retry: status == http.StatusRequestTimeout || status == http.StatusConflict || status == http.StatusTooManyRequests || status >= 500,
	}
	if advice, err := strconv.ParseBool(h.Get("X-Should-Retry")); err == nil {
		f.retry = advice
	} else if fault.Code == "insufficient_quota" {
		f.retry = false // a 429 that no wait mends
	}
	text := "HTTP " + strconv.Itoa(status)
	if fault.Message != "" {
		text += ": " + strconv.Quote(term.Clip(fault.Message, 200))
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		text += "; check the key"
	case status == http.StatusNotFound:
		text += "; check the model's name and the base URL"
	case status/100 == 3:
		text, f.retry = text+"; redirects are not followed, so give the final address as the base URL", false
	}
	f.err = errors.New(text)
	return f
}

// retryAfter gives the wait that a server asks for, or zero. Gemini puts it in the body.
func retryAfter(h http.Header, answer any) time.Duration {
	spans := []string{h.Get("Retry-After-Ms") + "ms", h.Get("Retry-After") + "s"}
	for _, detail := range strictjson.Get[[]any](answer, "error", "details") {
		spans = append(spans, strictjson.Get[string](detail, "retryDelay"))
	}
	for _, span := range spans {
		if wait, err := time.ParseDuration(span); err == nil && wait > 0 {
			return wait
		}
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
