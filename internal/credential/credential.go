// Package credential gives an agent an identity of its own: narrow, short-lived
// tokens made from the secrets that the config's auth block points to. It never
// falls back to the owner's credentials, and no error or audit line holds a secret.
package credential

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"remit"
	"remit/internal/config"
	"remit/internal/journal"
)

// Services names what the auth block can hold.
var Services = []string{"github", "gmail", "jira"}

// Token is a credential that is fit to hand to an agent.
type Token struct {
	Service string `json:"service"`
	Value   string `json:"token"`
	// Expires is by this machine's clock. It is zero if the service does not say.
	Expires time.Time `json:"expires_at,omitzero"`
	// Reach says in words what the token can do.
	Reach string `json:"reach"`
	// Env holds the variables by which programs find the token.
	Env map[string]string `json:"-"`
}

type provider interface {
	// mint gives a token that was checked to be no wider than configured.
	mint(context.Context) (Token, error)
	// home gives the token's main variable, and the hosts that it may go to.
	home() (variable string, hosts []string)
}

// revoker is a provider whose tokens can be ended one at a time.
type revoker interface {
	revoke(ctx context.Context, token string) error
}

const (
	// renewBefore is the least life that a token has when it is handed out.
	renewBefore = 5 * time.Minute
	// followFor is how long the leak check follows a token that has no expiry.
	followFor = 30 * 24 * time.Hour
)

// Options are what a Broker needs of its machine.
type Options struct {
	Store  journal.Store
	Getenv func(string) string
	// Agent is the name under which events are audited.
	Agent string
	// Now stands in for time.Now.
	Now func() time.Time
}

// Broker issues, renews and revokes tokens. It is safe for concurrent use.
type Broker struct {
	Options
	// Variables and Files are where the minting secrets are kept.
	Variables, Files []string

	guard    *remit.Guard
	accounts map[string]*account
	// ignored is a config whose auth block does not count, for want of trust.
	ignored string
}

type account struct {
	provider
	sync.Mutex
	issued []Token // oldest first
}

// Open checks the auth block. It reads no secret and makes no request.
func Open(cfg *config.Config, o Options) (*Broker, error) {
	if o.Now == nil {
		o.Now = time.Now
	}
	b := &Broker{Options: o, accounts: map[string]*account{}, guard: remit.Open(remit.Options{Store: o.Store, Getenv: o.Getenv, Now: o.Now})}
	for _, file := range cfg.Files {
		if slices.Contains(file.Ignored, "auth") {
			b.ignored = file.Path
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Auth)) {
		if cfg.Auth[name] == nil || isRemark(name) {
			continue
		}
		p, err := b.read(name, cfg)
		if err != nil {
			return nil, b.refuse(name, err)
		} else if p != nil {
			b.accounts[name] = &account{provider: p}
		}
	}
	return b, nil
}

func (b *Broker) read(name string, cfg *config.Config) (p provider, err error) {
	values, ok := cfg.Auth[name].(map[string]any)
	if !slices.Contains(Services, name) {
		return nil, fmt.Errorf("%s: auth.%s is not a service: use %s", cfg.AuthFile, name, strings.Join(Services, ", "))
	} else if !ok {
		return nil, fmt.Errorf("%s: auth.%s must be an object, in { }, that names variables and files and holds no secret", cfg.AuthFile, name)
	} else if len(values) == 0 {
		return nil, nil
	}
	s := &settings{Broker: b, file: cfg.AuthFile, service: name, values: values}
	switch name {
	case "github":
		p = readGitHub(s)
	case "gmail":
		p = readGmail(s)
	default:
		p = readJira(s)
	}
	return p, s.finish()
}

// Configured names the services that have settings.
func (b *Broker) Configured() []string { return slices.Sorted(maps.Keys(b.accounts)) }

// Untrusted gives the config, if any, whose auth block was passed over.
func (b *Broker) Untrusted() string { return b.ignored }

func (b *Broker) account(service string) (*account, error) {
	if a := b.accounts[service]; a != nil {
		return a, nil
	} else if b.ignored != "" {
		return nil, fmt.Errorf("the auth block of %s does not count until you have read it and run `remit trust`", b.ignored)
	}
	return nil, fmt.Errorf("no config has auth.%s: add it to remit.json, as docs/run.md shows", service)
}

// Token gives a service's current token, or a new one if that is near its end.
func (b *Broker) Token(ctx context.Context, service string) (Token, error) {
	a, err := b.account(service)
	if err != nil {
		return Token{}, b.refuse(service, err)
	}
	a.Lock()
	defer a.Unlock()
	if n := len(a.issued); n > 0 && b.lasts(a.issued[n-1], renewBefore) {
		return a.issued[n-1], nil
	}
	t, err := a.mint(ctx)
	if err != nil {
		return Token{}, b.refuse(service, err)
	}
	t.Service = service
	// A token that is not followed, or not on record, is not handed out.
	if err := b.enrol(a, t); err != nil {
		if r, ok := a.provider.(revoker); ok {
			err = errors.Join(err, r.revoke(ctx, t.Value))
		}
		return Token{}, b.refuse(service, err)
	}
	a.issued = append(a.issued, t)
	return t, nil
}

// lasts compares wall clocks: the monotonic one stops while a laptop sleeps.
func (b *Broker) lasts(t Token, d time.Duration) bool {
	return t.Expires.IsZero() || t.Expires.Round(0).Sub(b.Now().Round(0)) > d
}

func (b *Broker) enrol(a *account, t Token) error {
	known := remit.Token{Value: t.Value, Expires: t.Expires}
	known.Variable, known.Hosts = a.home()
	details := map[string]any{"service": t.Service, "reach": t.Reach}
	if t.Expires.IsZero() {
		known.Expires = b.Now().Add(followFor)
	} else {
		details["expires_at"] = t.Expires.UTC().Format(time.RFC3339)
	}
	if err := b.guard.RegisterToken(known); err != nil {
		return fmt.Errorf("the token cannot be made known to the leak check: %w", err)
	}
	return b.audit("token_issued", journal.Info, details)
}

// Revoke ends a token at its service.
func (b *Broker) Revoke(ctx context.Context, service, token string) error {
	a, err := b.account(service)
	if err != nil {
		return err
	}
	r, ok := a.provider.(revoker)
	if !ok {
		return fmt.Errorf("%s cannot revoke one token by itself", service)
	}
	if err := r.revoke(ctx, token); err != nil {
		err = fmt.Errorf("%s: a token was not revoked, and works until it expires: %w", service, err)
		return errors.Join(err, b.audit("token_not_revoked", journal.Warning, map[string]any{"service": service, "reason": err.Error()}))
	}
	return errors.Join(b.guard.ForgetToken(token), b.audit("token_revoked", journal.Info, map[string]any{"service": service}))
}

// Close revokes every token that this Broker issued, where the service can.
func (b *Broker) Close(ctx context.Context) (err error) {
	for _, a := range b.accounts {
		a.Lock()
		if _, ok := a.provider.(revoker); ok {
			for _, t := range a.issued {
				if b.lasts(t, 0) {
					err = errors.Join(err, b.Revoke(ctx, t.Service, t.Value))
				}
			}
		}
		a.issued = nil
		a.Unlock()
	}
	return err
}

func (b *Broker) refuse(service string, cause error) error {
	err := b.audit("token_refused", journal.Warning, map[string]any{"service": service, "reason": cause.Error()})
	return errors.Join(fmt.Errorf("no %s token: %w", service, cause), err)
}

func (b *Broker) audit(kind, severity string, details map[string]any) error {
	if err := journal.Raise(b.Store, journal.Event{Time: b.Now(), Type: kind, Agent: b.Agent, Severity: severity, Details: details}); err != nil {
		return fmt.Errorf("the security log cannot be written: %w", err)
	}
	return nil
}
