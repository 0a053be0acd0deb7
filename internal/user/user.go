// Package user keeps the people who may sign in to the dashboard, and what each
// may do with each agent.
package user

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"golang.org/x/text/unicode/norm"

	"remit/internal/journal"
)

const kind = "users"

// The roles of an account.
const (
	Member  = "member"  // has only what bindings give
	Auditor = "auditor" // reads everything and changes nothing
	Admin   = "admin"
)

// The roles of a binding to one agent, each with the rights of the one before.
const (
	Viewer   = "viewer"   // reads its sessions and contract
	Operator = "operator" // also reads the contract's history
	Owner    = "owner"    // also approves, clears heat and tightens the contract
)

// Roles and BindingRoles list the above.
var (
	Roles        = []string{Member, Auditor, Admin}
	BindingRoles = []string{Viewer, Operator, Owner}
)

// The limits on a password: characters at the least, bytes at the most.
const (
	MinPassword = 12
	MaxPassword = 1024
)

// User is an account. Its JSON holds nothing secret.
type User struct {
	Name     string            `json:"name"`
	Role     string            `json:"role"`
	Bindings map[string]string `json:"bindings"`
	Created  time.Time         `json:"created"`
	// Stamp changes with the password, which ends the sign-ins that bear the old one.
	Stamp string `json:"-"`
	hash  string
}

type stored struct {
	User
	Stamp string `json:"stamp"`
	Hash  string `json:"password_hash"`
}

// Errors that callers act on.
var (
	ErrUnknown  = errors.New("there is no such user")
	ErrExists   = errors.New("there is already a user with that name")
	ErrPassword = errors.New("the name or the password is wrong")
)

// CheckName refuses what cannot name a user. There is no upper case, so that two
// names never meet on a file system that ignores it.
func CheckName(name string) error {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789"
	if name == "" || len(name) > 64 || strings.Trim(name, letters+"._-@+") != "" || !strings.Contains(letters, name[:1]) {
		return errors.New("a user's name is 1 to 64 lower-case letters, digits and ._-@+, and starts with a letter or a digit")
	}
	return nil
}

// cost is modest for Argon2id, because the
// server hashes for anyone who asks, and shares its cores with decisions.
var cost = &argon2id.Params{Memory: 19 << 10, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}

// SetPassword replaces the password and the Stamp.
func (u *User) SetPassword(password string) (err error) {
	if utf8.RuneCountInString(password) < MinPassword || len(password) > MaxPassword {
		return fmt.Errorf("a password has at least %d characters and at most %d bytes", MinPassword, MaxPassword)
	}
	u.Stamp = rand.Text()
	u.hash, err = argon2id.CreateHash(norm.NFKC.String(password), cost)
	return err
}

func (u *User) encode() ([]byte, error) {
	if !slices.Contains(Roles, u.Role) {
		return nil, fmt.Errorf("the role %q is not one of %s", u.Role, strings.Join(Roles, ", "))
	}
	return json.Marshal(stored{*u, u.Stamp, u.hash})
}

func load(store journal.Store, name string) (*User, []byte, error) {
	if CheckName(name) != nil {
		return nil, nil, ErrUnknown
	}
	doc, err := store.Get(kind, name)
	if err != nil {
		return nil, nil, err
	} else if doc == nil {
		return nil, nil, ErrUnknown
	}
	var s stored
	if err := json.Unmarshal(doc, &s); err != nil {
		return nil, doc, fmt.Errorf("the record of user %s cannot be read; remove the user and add them again: %w", name, err)
	}
	if s.User.Stamp, s.hash = s.Stamp, s.Hash; s.Bindings == nil {
		s.Bindings = map[string]string{}
	}
	return &s.User, doc, nil
}

// Get gives a user, or ErrUnknown.
func Get(store journal.Store, name string) (*User, error) {
	u, _, err := load(store, name)
	return u, err
}

// Add stores a new user.
func Add(store journal.Store, u *User) error {
	doc, err := u.encode()
	if err = errors.Join(CheckName(u.Name), err); err != nil {
		return err
	}
	if err = store.Swap(kind, u.Name, nil, doc); errors.Is(err, journal.ErrChanged) {
		return ErrExists
	}
	return err
}

// Update changes a user, again if someone else did meanwhile.
func Update(store journal.Store, name string, change func(*User) error) (*User, error) {
	for {
		u, old, err := load(store, name)
		if err == nil {
			err = change(u)
		}
		if err != nil {
			return nil, err
		}
		next, err := u.encode()
		if err != nil {
			return nil, err
		}
		if err := store.Swap(kind, name, old, next); !errors.Is(err, journal.ErrChanged) {
			return u, err
		}
	}
}

// Remove deletes a user, even one whose record cannot be read.
func Remove(store journal.Store, name string) error {
	if _, doc, err := load(store, name); doc == nil {
		return err
	}
	return journal.Put(store, kind, name, nil)
}

// List gives the users by name.
func List(store journal.Store) ([]*User, error) {
	names, err := store.Keys(kind)
	all := []*User{}
	for _, name := range names {
		if u, err := Get(store, name); err == nil {
			all = append(all, u)
		} else if !errors.Is(err, ErrUnknown) {
			return nil, err
		}
	}
	return all, err
}

// Check gives the user whose password this is, or ErrPassword. An unknown name
// takes as long as a wrong password.
func Check(store journal.Store, name, password string) (*User, error) {
	if len(password) > MaxPassword {
		return nil, ErrPassword
	}
	password = norm.NFKC.String(password)
	u, err := Get(store, name)
	if errors.Is(err, ErrUnknown) {
		_, _ = argon2id.CreateHash(password, cost)
		return nil, ErrPassword
	} else if err != nil {
		return nil, err
	}
	if ok, _ := argon2id.ComparePasswordAndHash(password, u.hash); !ok {
		return nil, ErrPassword
	}
	return u, nil
}
