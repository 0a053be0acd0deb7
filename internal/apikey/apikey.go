// Package apikey makes and checks the keys by which programs reach a server.
// Only a key's hash is stored. A key is 256 random bits, so a fast hash is enough.
package apikey

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/internal/journal"
)

const (
	kind = "keys"
	// Prefix begins every key, so that a scanner can know one.
	Prefix = "rmt_"
	size   = 32
	idSize = 12
)

// The roles of a key.
const (
	Agent  = "agent"  // reports one agent's events and reads its sessions
	Viewer = "viewer" // reads everything
	Admin  = "admin"  // also clears, approves and edits
)

// Key is what is known of a key, apart from the key itself.
type Key struct {
	ID    string `json:"id"`
	Role  string `json:"role"`
	Agent string `json:"agent,omitempty"`
	Label string `json:"label,omitempty"`
	// Local says that the agent's calls run on the server's own machine, so that
	// its disk may be read.
	Local   bool      `json:"local,omitempty"`
	Created time.Time `json:"created"`
}

type stored struct {
	Key
	Hash string `json:"sha256"`
}

// ErrUnknown is the error for a key that was never made, or was revoked.
var ErrUnknown = errors.New("there is no such key")

// Hash gives the name by which a key may be kept.
func Hash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// New stores a key, sets its ID, and gives the only copy of its text.
func New(store journal.Store, k *Key) (token string, err error) {
	if !slices.Contains([]string{Agent, Viewer, Admin}, k.Role) || (k.Role == Agent) != (k.Agent != "") {
		return "", errors.New("a key is for one agent, or has the role viewer or admin")
	}
	secret := make([]byte, size)
	_, _ = rand.Read(secret) // it never fails
	token = Prefix + hex.EncodeToString(secret)
	hash := Hash(token)
	k.ID = hash[:idSize]
	doc, err := json.Marshal(stored{*k, hash})
	if err == nil {
		err = store.Swap(kind, k.ID, nil, doc)
	}
	if err != nil {
		return "", err
	}
	return token, raise(store, "key_created", *k)
}

func raise(store journal.Store, event string, k Key) error {
	agent := k.Agent
	if agent == "" {
		agent = "system"
	}
	return journal.Raise(store, journal.Event{
		Time: time.Now(), Type: event, Agent: agent, Severity: journal.Info,
		Details: map[string]any{"key": k.ID, "role": k.Role},
	})
}

func load(store journal.Store, id string) (stored, error) {
	var s stored
	doc, err := store.Get(kind, id)
	if err != nil {
		return s, err
	} else if doc == nil {
		return s, ErrUnknown
	}
	if err := json.Unmarshal(doc, &s); err != nil {
		return s, fmt.Errorf("the record of key %s cannot be read: %w", id, err)
	}
	return s, nil
}

// Check gives the key that a token is, or ErrUnknown. Any other error is the store's.
func Check(store journal.Store, token string) (Key, error) {
	if !strings.HasPrefix(token, Prefix) || len(token) != len(Prefix)+2*size {
		return Key{}, ErrUnknown
	}
	hash := Hash(token)
	s, err := load(store, hash[:idSize])
	if err == nil && subtle.ConstantTimeCompare([]byte(s.Hash), []byte(hash)) != 1 {
		return Key{}, ErrUnknown
	}
	return s.Key, err
}

// List gives the keys, oldest first.
func List(store journal.Store) ([]Key, error) {
	ids, err := store.Keys(kind)
	keys := []Key{}
	for _, id := range ids {
		if s, err := load(store, id); err == nil {
			keys = append(keys, s.Key)
		} else if !errors.Is(err, ErrUnknown) {
			return nil, err
		}
	}
	slices.SortStableFunc(keys, func(a, b Key) int { return a.Created.Compare(b.Created) })
	return keys, err
}

// Revoke deletes a key, named by its ID or by its text.
func Revoke(store journal.Store, id string) (Key, error) {
	if strings.HasPrefix(id, Prefix) {
		id = Hash(id)[:idSize]
	}
	if journal.CheckID(id) != nil {
		return Key{}, ErrUnknown
	}
	s, err := load(store, id)
	if err == nil {
		err = journal.Put(store, kind, id, nil)
	}
	if err != nil {
		return s.Key, err
	}
	return s.Key, raise(store, "key_revoked", s.Key)
}
