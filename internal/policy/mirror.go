package policy

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/internal/journal"
)

// Replicas share policy by keeping their homes the same as the store. Each
// remembers the version of a file on which the two last agreed: whichever side
// has moved from it wins, and the store does if both have.
const (
	kind = "policy"
	// stampKey changes with every edit, so that an idle replica reads one document.
	stampKey = "stamp"
	// refetch bounds the wait for an edit whose replica died before it stamped.
	refetch    = 30 * time.Second
	agreedFile = "shared-policy.json"

	// A document starts with one of these. A file that was deleted stays as a
	// document, so that an empty database never empties a home.
	present = '+'
	deleted = '-'
)

type mirror struct {
	stamp   string
	fetched time.Time
	stored  files             // the documents
	agreed  map[string]string // digests, by file
}

func keyOf(name string) string { return strings.ReplaceAll(name, "/", ":") }

func document(data []byte) []byte {
	if data == nil {
		return []byte{deleted}
	}
	return append([]byte{present}, data...)
}

func digest(doc []byte) string {
	sum := sha256.Sum256(doc)
	return hex.EncodeToString(sum[:])
}

func (s *Set) fetch() error {
	m := &s.mirror
	stamp, err := s.Store.Get(kind, stampKey)
	if err != nil || string(stamp) == m.stamp && time.Since(m.fetched) < refetch {
		return err
	}
	keys, err := s.Store.Keys(kind)
	if err != nil {
		return err
	}
	stored := files{}
	for _, key := range keys {
		name := strings.ReplaceAll(key, ":", "/")
		if _, ok := unitOf(name); !ok {
			continue
		}
		doc, err := s.Store.Get(kind, key)
		if err != nil {
			return err
		} else if len(doc) > 0 {
			stored[name] = doc
		}
	}
	m.stamp, m.fetched, m.stored = string(stamp), time.Now(), stored
	return nil
}

func (s *Set) agree(name string, doc []byte) error {
	m := &s.mirror
	if m.agreed[name] == digest(doc) {
		return nil
	}
	m.agreed[name] = digest(doc)
	data, _ := json.Marshal(m.agreed) // strings
	return s.write(agreedFile, data)
}

// pull brings in what other replicas have changed.
func (s *Set) pull() error {
	m := &s.mirror
	if m.agreed == nil {
		if json.Unmarshal(s.read(agreedFile), &m.agreed) != nil || m.agreed == nil {
			m.agreed = map[string]string{} // nothing was agreed, so the store wins
		}
	}
	if err := s.fetch(); err != nil {
		return err
	}
	// In order, an agent's contract arrives before the file that makes it an agent.
	for _, name := range slices.Sorted(maps.Keys(m.stored)) {
		theirs, local := m.stored[name], s.read(name)
		if digest(theirs) == m.agreed[name] {
			continue
		}
		var err error
		if ours := document(local); !same(ours, theirs) {
			if local != nil && digest(ours) != m.agreed[name] {
				unit, _ := unitOf(name)
				s.raise("policy_replaced", journal.Warning, unit, map[string]any{"file": name, "kept_as": name + ".replaced"})
				err = s.write(name+".replaced", local)
			}
			if err == nil && theirs[0] == deleted {
				err = s.write(name, nil)
			} else if err == nil {
				err = s.write(name, theirs[1:])
			}
		}
		if err == nil {
			err = s.agree(name, theirs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// push sends out the edits made here, unless they are broken.
func (s *Set) push(now snapshot) error {
	ours := files{}
	for name := range s.mirror.stored {
		if unit, _ := unitOf(name); now[unit] == nil {
			ours[name] = s.read(name) // the agent was removed, or is only half here
		}
	}
	for _, u := range now {
		if u.fault == nil {
			maps.Copy(ours, u.files)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(ours)) {
		theirs := s.mirror.stored[name]
		if theirs == nil && ours[name] == nil || same(document(ours[name]), theirs) {
			continue
		}
		err := s.publish(name, ours[name])
		if err == nil {
			err = s.agree(name, document(ours[name]))
		}
		if err != nil && !errors.Is(err, journal.ErrChanged) { // the next pull settles that
			return err
		}
	}
	return nil
}

func (s *Set) publish(name string, data []byte) error {
	m := &s.mirror
	m.fetched = time.Time{}
	if err := s.Store.Swap(kind, keyOf(name), m.stored[name], document(data)); err != nil {
		return err
	}
	return journal.Put(s.Store, kind, stampKey, []byte(rand.Text()))
}
