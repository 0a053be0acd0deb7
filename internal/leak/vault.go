package leak

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// Vault is the document that all sessions of a store share: the key of their
// hashes, and then the tokens that were minted for them. It is kept apart from
// the sessions, so that a copy of one gives nothing to guess against.
type Vault []byte

const keySize = 32

// NewVault gives a vault with a fresh key.
func NewVault() Vault {
	var w writer
	// The runtime's generator is ChaCha8, seeded by the operating system, and
	// unlike crypto/rand it costs nothing when a program starts.
	for len(w) < keySize {
		w = w.hash(rand.Uint64())
	}
	return Vault(w)
}

// Check gives an error for a vault that was cut short.
func (v Vault) Check() error {
	if len(v) < keySize {
		return errors.New("the key of the leak check is damaged; delete it and start a new session")
	}
	return nil
}

// Token is a credential that was made for an agent.
type Token struct {
	Value string
	// Variable is the environment variable that holds it, if any.
	Variable string
	// Hosts are the only places that it may go to. Each covers its subdomains.
	Hosts []string
	// Expires is when it may be forgotten.
	Expires time.Time
}

// With gives the vault with a token added, and without those that have expired.
func (v Vault) With(t Token, now time.Time) (Vault, error) {
	c := cargo{grade: token, what: "a token minted for this run", name: t.Variable, bound: true}
	c.homes = strings.ToLower(strings.Join(t.Hosts, " "))
	k, ok := v.key().fingerprint(t.Value, c)
	switch {
	case !ok:
		return nil, fmt.Errorf("a token needs at least %d letters and digits to be followed", shortest)
	case len(t.Hosts) == 0 || strings.ContainsAny(c.homes, "/*@"):
		return nil, errors.New("a token needs the hosts that it may go to, as plain names such as api.github.com")
	case !t.Expires.After(now):
		return nil, errors.New("a token needs a time of expiry in the future")
	}
	w := writer(v.Without(t.Value, now))
	return Vault(w.number(int(t.Expires.Unix())).known(k)), nil
}

// Without gives the vault without a token, and without those that have expired.
func (v Vault) Without(value string, now time.Time) Vault {
	gone, _ := v.key().fingerprint(value, cargo{})
	w := writer(v[:keySize:keySize])
	for expires, k := range v.tokens {
		if int64(expires) >= now.Unix() && k.whole != gone.whole {
			w = w.number(expires).known(k)
		}
	}
	return Vault(w)
}

func (v Vault) tokens(yield func(expires int, k known) bool) {
	for r := reader(v[keySize:]); len(r) > 0 && yield(r.number(), r.known()); {
	}
}

func (v Vault) key() key {
	r := reader(v)
	return key{r.hash(), r.hash(), r.hash(), r.hash()}
}

// index gives the values that the session knows, minted tokens included.
func (s *Session) index(create bool) *index {
	s.load()
	if s.vault == nil && (create || !s.vaultAsked) {
		s.vaultAsked = true
		if s.vault = s.Vault(create || len(s.known.values) > 0); s.vault != nil {
			s.known.key = s.vault.key()
			for _, k := range s.vault.tokens {
				s.known.add(k)
			}
		}
	}
	return &s.known
}
