// Package webhook sends the security log's critical events to other systems, as
// Standard Webhooks describes: signed, in order, and at least once. How far each
// receiver has got is kept in the store, so a restart or another replica goes on
// from there.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"remit/internal/journal"
	"remit/internal/strictjson"
	"remit/internal/term"
)

const (
	kind = "webhooks"
	// Interval is how often Deliver should be called.
	Interval = 500 * time.Millisecond
	timeout  = 10 * time.Second
	// lease is how long a replica has to send one event before another may.
	lease              = timeout + 5*time.Second
	firstWait, maxWait = time.Second, 5 * time.Minute
	// maxRejections is how often an event is offered to a receiver that calls it
	// malformed. Then it is skipped, lest it hold up all the others.
	maxRejections = 5
	minSecret     = 24
)

// Hook is one receiver.
type Hook struct {
	// Report, if set, is told of each attempt: delivered, failed or skipped.
	Report func(outcome string, err error)

	store  journal.Store
	url    *url.URL
	secret []byte
	slack  bool
	key    string
	client *http.Client
	now    func() time.Time
}

// progress is a receiver's document.
type progress struct {
	Cursor   int64     `json:"cursor"`
	Failures int       `json:"failures,omitempty"`
	Until    time.Time `json:"until,omitzero"` // nobody sends before this
	Claim    string    `json:"claim,omitempty"`
}

// New gives a receiver. One that is new to the store gets only later events. A
// Slack receiver needs no secret. No error holds the address, which may be one.
func New(store journal.Store, address, secret string, slack bool) (*Hook, error) {
	h := &Hook{store: store, slack: slack, now: time.Now, client: &http.Client{
		Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	var err error
	if h.url, err = url.Parse(address); err != nil || h.url.Host == "" || h.url.Scheme != "http" && h.url.Scheme != "https" {
		return nil, errors.New("a webhook's address must be an http or https URL")
	}
	h.secret, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(h.secret) < minSecret && (secret != "" || !slack) {
		return nil, fmt.Errorf("REMIT_WEBHOOK_SECRET must be whsec_ and at least %d random bytes in base64, as from: echo whsec_$(openssl rand -base64 32)", minSecret)
	}
	h.key = digest(address, strconv.FormatBool(slack))
	if doc, err := store.Get(kind, h.key); doc != nil || err != nil {
		return h, err
	}
	var start progress
	if err := store.Alerts(0, func(_ []byte, next int64) error { start.Cursor = next; return nil }); err != nil {
		return nil, err
	}
	var none []byte
	if err := h.save(&none, start); !errors.Is(err, journal.ErrChanged) {
		return h, err
	}
	return h, nil
}

// Host names the receiver, for logs.
func (h *Hook) Host() string { return h.url.Host }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return hex.EncodeToString(sum[:16])
}

// save replaces the document that *doc holds, if nobody else has.
func (h *Hook) save(doc *[]byte, p progress) error {
	next, err := json.Marshal(p)
	if err == nil {
		err = h.store.Swap(kind, h.key, *doc, next)
	}
	*doc = next
	return err
}

var errLater = errors.New("the receiver is to be tried later")

// Deliver sends what is due. Its error is the store's.
func (h *Hook) Deliver(ctx context.Context) error {
	doc, err := h.store.Get(kind, h.key)
	if err != nil {
		return err
	}
	var p progress
	_ = json.Unmarshal(doc, &p) // a lost place means sending again, which is allowed
	if h.now().Before(p.Until) {
		return nil
	}
	saved := p.Cursor
	err = h.store.Alerts(p.Cursor, func(line []byte, next int64) error {
		event, err := strictjson.ParseObject(line)
		if err != nil || event["severity"] != journal.Critical {
			p.Cursor = next
			return nil
		}
		p.Until, p.Claim = h.now().Add(lease), rand.Text()
		if err := h.save(&doc, p); err != nil {
			return err
		}
		status, failed := h.send(ctx, "msg_"+digest(strconv.FormatInt(next, 10), string(line)), event)
		outcome := "delivered"
		switch {
		case failed == nil:
			p = progress{Cursor: next}
		case ctx.Err() != nil:
			p.Until = time.Time{}
			return errors.Join(errLater, h.save(&doc, p))
		case rejects(status) && p.Failures+1 >= maxRejections:
			p, outcome = progress{Cursor: next}, "skipped"
		default:
			p.Until, outcome = h.now().Add(min(firstWait<<min(p.Failures, 16), maxWait)), "failed"
			p.Failures++
		}
		if h.Report != nil {
			h.Report(outcome, failed)
		}
		if saved, err = p.Cursor, h.save(&doc, p); err == nil && outcome == "failed" {
			return errLater
		}
		return err
	})
	if err == nil && p.Cursor != saved {
		err = h.save(&doc, p)
	}
	if errors.Is(err, errLater) || errors.Is(err, journal.ErrChanged) {
		return nil
	}
	return err
}

func rejects(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

func (h *Hook) send(ctx context.Context, id string, event map[string]any) (status int, err error) {
	body := strictjson.Append(nil, map[string]any{"type": event["event_type"], "timestamp": event["timestamp"], "data": event})
	if h.slack {
		body = slackBody(event)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url.String(), bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("the request cannot be made")
	}
	sent := strconv.FormatInt(h.now().Unix(), 10)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Webhook-Id", id)
	req.Header.Set("Webhook-Timestamp", sent)
	if len(h.secret) > 0 {
		req.Header.Set("Webhook-Signature", sign(h.secret, id, sent, body))
	}
	resp, err := h.client.Do(req)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return 0, wrapped.Err // without the address
	} else if err != nil {
		return 0, err
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // so that the connection can be used again
	_ = resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return resp.StatusCode, fmt.Errorf("the receiver answered %d", resp.StatusCode)
	}
	return resp.StatusCode, nil
}

func sign(secret []byte, id, sent string, body []byte) string {
	mac := hmac.New(sha256.New, secret)
	mac.Write([]byte(id + "." + sent + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// slackBody gives text that can neither mention anyone nor make Slack fetch a link.
func slackBody(event map[string]any) []byte {
	const maxText = 2900
	text := fmt.Sprintf("Remit: %v for agent %v at %v\n%s", event["event_type"], event["agent_id"], event["timestamp"], strictjson.Append(nil, event["details"]))
	text = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(term.Clip(text, maxText))
	return strictjson.Append(nil, map[string]any{"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
}
