package journal

import (
	"bytes"
	"io"
	"maps"
	"slices"
	"sync"
)

// Memory is a Store that leaves nothing behind, for dry runs. Its zero value is
// ready to use.
type Memory struct {
	mu        sync.Mutex
	sessions  map[string]*memorySession
	documents map[[2]string][]byte
	alerts    [][]byte
}

type memorySession struct {
	store *Memory
	turn  sync.Mutex
	lines [][]byte // written under both locks
	logs  map[string][]byte
}

// Begin implements Store.
func (m *Memory) Begin(session string, _ bool) (Tx, error) {
	if err := CheckID(session); err != nil {
		return nil, err
	}
	m.mu.Lock()
	s := m.sessions[session]
	if s == nil {
		if m.sessions == nil {
			m.sessions = map[string]*memorySession{}
		}
		s = &memorySession{store: m, logs: map[string][]byte{}}
		m.sessions[session] = s
	}
	m.mu.Unlock()
	s.turn.Lock()
	return s, nil
}

func (s *memorySession) Last() []byte {
	if len(s.lines) == 0 {
		return nil
	}
	return s.lines[len(s.lines)-1]
}

func (s *memorySession) ReadLog(name string, from, to int) ([]byte, error) {
	if to > len(s.logs[name]) {
		return nil, io.ErrUnexpectedEOF
	}
	return s.logs[name][from:to:to], nil
}

func (s *memorySession) Commit(line []byte, chunks []Chunk, _ bool) error {
	for _, c := range chunks {
		s.logs[c.Log] = append(s.logs[c.Log][:c.At], c.Data...)
	}
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.lines = append(s.lines, line)
	return nil
}

func (s *memorySession) Close() error {
	s.turn.Unlock()
	return nil
}

func (m *Memory) snapshot() map[string][][]byte {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := map[string][][]byte{}
	for id, s := range m.sessions {
		if len(s.lines) > 0 {
			all[id] = s.lines
		}
	}
	return all
}

// Lines implements Store.
func (m *Memory) Lines(session string, visit func([]byte) error) error {
	lines := m.snapshot()[session]
	if lines == nil {
		return ErrNotFound
	}
	for _, line := range lines {
		if err := visit(line); err != nil {
			return err
		}
	}
	return nil
}

// Last implements Store.
func (m *Memory) Last(session string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.sessions[session]; s != nil && s.Last() != nil {
		return s.Last(), nil
	}
	return nil, ErrNotFound
}

// Lasts implements Store.
func (m *Memory) Lasts(visit func(string, []byte) error) error {
	for id, lines := range m.snapshot() {
		if err := visit(id, lines[len(lines)-1]); err != nil {
			return err
		}
	}
	return nil
}

// Remove implements Store.
func (m *Memory) Remove(session string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.sessions, session)
	return nil
}

// Get implements Store.
func (m *Memory) Get(kind, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return bytes.Clone(m.documents[[2]string{kind, key}]), CheckID(key)
}

// Swap implements Store.
func (m *Memory) Swap(kind, key string, old, next []byte) error {
	if err := CheckID(key); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	name := [2]string{kind, key}
	if now := m.documents[name]; (now == nil) != (old == nil) || !bytes.Equal(now, old) {
		return ErrChanged
	}
	if m.documents == nil {
		m.documents = map[[2]string][]byte{}
	}
	if m.documents[name] = bytes.Clone(next); next == nil {
		delete(m.documents, name)
	}
	return nil
}

// Keys implements Store.
func (m *Memory) Keys(kind string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var keys []string
	for name := range maps.Keys(m.documents) {
		if name[0] == kind {
			keys = append(keys, name[1])
		}
	}
	slices.Sort(keys)
	return keys, nil
}

// Alert implements Store.
func (m *Memory) Alert(line []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.alerts = append(m.alerts, bytes.Clone(line))
	return nil
}

// Alerts implements Store.
func (m *Memory) Alerts(cursor int64, visit func([]byte, int64) error) error {
	m.mu.Lock()
	alerts := m.alerts
	m.mu.Unlock()
	for ; cursor < int64(len(alerts)); cursor++ {
		if err := visit(alerts[cursor], cursor+1); err != nil {
			return err
		}
	}
	return nil
}
