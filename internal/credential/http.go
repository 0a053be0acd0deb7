package credential

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"remit/internal/secret"
	"remit/internal/term"
)

// Limits on one exchange with a service.
const (
	timeout   = 20 * time.Second
	maxAnswer = 16 << 20
	// maxSkew is how far off a clock may be before it is blamed for a refusal.
	maxSkew = 50 * time.Second
)

type request struct {
	method, url string
	header      map[string]string
	body        string
	// secrets are kept out of whatever is quoted from the answer.
	secrets []string
}

type answer struct {
	*http.Response
	body    []byte
	secrets []string
	// ahead is how far this machine's clock is ahead of the service's.
	ahead time.Duration
}

// send gives the answer whatever its status, unless the mend is the same for
// every service.
func (b *Broker) send(ctx context.Context, r request) (*answer, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "remit")
	for name, value := range r.header {
		req.Header.Set(name, value)
	}
	// A redirect would carry the secret to an address that nobody configured.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be reached; check the address, the network and this machine's clock: %w", req.URL.Host, err)
	}
	defer res.Body.Close()
	a := &answer{Response: res, secrets: r.secrets}
	if a.body, err = io.ReadAll(io.LimitReader(res.Body, maxAnswer)); err != nil {
		return nil, fmt.Errorf("the answer of %s broke off; try again: %w", req.URL.Host, err)
	}
	if date, err := http.ParseTime(res.Header.Get("Date")); err == nil {
		a.ahead = b.Now().Sub(date)
	}
	switch code := res.StatusCode; {
	case code == http.StatusTooManyRequests,
		code == http.StatusForbidden && (res.Header.Get("X-RateLimit-Remaining") == "0" || res.Header.Get("Retry-After") != ""):
		return nil, fmt.Errorf("%s has hit a rate limit: try again in %s", req.URL.Host, a.wait(b.Now().Add(-a.ahead)))
	case code >= 500:
		return nil, fmt.Errorf("%s is failing (%s): try again later", req.URL.Host, a.said())
	case code/100 == 3:
		return nil, fmt.Errorf("%s redirects, and a secret is not sent on: put the final address in the config", req.URL.Host)
	}
	return a, nil
}

func (a *answer) wait(now time.Time) time.Duration {
	if seconds, err := strconv.Atoi(a.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second
	} else if reset, err := strconv.ParseInt(a.Header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
		return max(time.Unix(reset, 0).Sub(now).Round(time.Second), time.Second)
	}
	return time.Minute
}

// said gives the status and the service's own words, made safe to show.
func (a *answer) said() string {
	var words struct {
		Message       string
		Error         string
		Description   string `json:"error_description"`
		ErrorMessages []string
	}
	_ = json.Unmarshal(a.body, &words) // the status alone will do
	text := strings.Join(append(words.ErrorMessages, words.Message, words.Error, words.Description), " ")
	for _, s := range a.secrets {
		if s != "" {
			text = strings.ReplaceAll(text, s, "<REDACTED>")
		}
	}
	text = strings.Join(strings.Fields(secret.Redact(text)), " ")
	return strings.TrimSpace(strconv.Itoa(a.StatusCode) + " " + term.Safe(term.Clip(text, 200)))
}

func (a *answer) decode(into any) error {
	if a.StatusCode/100 != 2 {
		return fmt.Errorf("%s refused (%s): check the address and the account in the config", a.Request.URL.Host, a.said())
	} else if json.Unmarshal(a.body, into) != nil {
		return a.strange()
	}
	return nil
}

func (a *answer) strange() error {
	return fmt.Errorf("%s did not answer as its API is documented to: check the address in the config", a.Request.URL.Host)
}

// skewed gives an error if the clocks are too far apart for a signed time.
func (a *answer) skewed() error {
	if a.ahead.Abs() <= maxSkew {
		return nil
	}
	way := "ahead of"
	if a.ahead < 0 {
		way = "behind"
	}
	return fmt.Errorf("this machine's clock is %s %s that of %s: set it, or turn on network time", a.ahead.Abs().Round(time.Second), way, a.Request.URL.Host)
}

// wellFormed reports whether a token is safe in a header, a variable and a line.
func wellFormed(token string) bool {
	return token != "" && !strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' })
}

// some names the first few of a service's words.
func some(names []string) string {
	const shown = 5
	text := term.Safe(term.Clip(strings.Join(names[:min(len(names), shown)], ", "), 400))
	if len(names) > shown {
		text += " and others"
	}
	return text
}
