package journal

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Files is the Store in Remit's home:
//
//	sessions/ID/journal.jsonl   the records
//	sessions/ID/head            the lock, and what the journal looked like last
//	sessions/ID/NAME.log        the checks' logs
//	store/v1/KIND/KEY           documents, under the version of their formats
//	security_audit.jsonl        the security log
type Files string

const journalName = "journal.jsonl"

// fileName spells an id so that every file system takes it, and no two meet.
// The few that are too long once spelt out go by their hash.
func fileName(id string) string {
	var b []byte
	for i := range len(id) {
		c := id[i]
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || c == '-' || c == '_' || c == '.' && i > 0 {
			b = append(b, c)
		} else {
			b = hex.AppendEncode(append(b, '%'), []byte{c})
		}
	}
	if len(b) > 250 {
		sum := sha256.Sum256(b)
		return hex.EncodeToString(sum[:])
	}
	return string(b)
}

func idOf(name string) string {
	parts := strings.Split(name, "%")
	for i, part := range parts[1:] {
		if c, err := hex.DecodeString(part[:min(2, len(part))]); err == nil {
			parts[i+1] = string(c) + part[2*len(c):]
		}
	}
	return strings.Join(parts, "")
}

func (f Files) dir(session string) string {
	return filepath.Join(string(f), "sessions", fileName(session))
}

// create opens a file for reading and writing, making it and its folders,
// owner-only, if need be.
func create(path string) (*os.File, error) {
	file, err := openFile(path, os.O_RDWR|os.O_CREATE)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			file, err = openFile(path, os.O_RDWR|os.O_CREATE)
		}
	}
	return file, err
}

// eachLine visits whole lines, and gives the offset after the last of them.
func eachLine(r io.Reader, visit func(line []byte) error) (end int64, err error) {
	lines := bufio.NewReaderSize(r, 64<<10)
	var long []byte
	for {
		part, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			long = append(long, part...)
			continue
		} else if err == io.EOF {
			return end, nil
		} else if err != nil {
			return end, err
		}
		if long != nil {
			part, long = append(long, part...), nil
		}
		if err := visit(part[:len(part)-1]); err != nil {
			return end, err
		}
		end += int64(len(part))
	}
}

// lastLine gives the last whole line within a file's first size bytes.
func lastLine(file *os.File, size int64) ([]byte, error) {
	for window := int64(2 << 10); size > 0; window *= 8 {
		tail := make([]byte, min(window, size))
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return nil, err
		}
		end := bytes.LastIndexByte(tail, '\n')
		start := bytes.LastIndexByte(tail[:max(end, 0)], '\n')
		if end >= 0 && (start >= 0 || window >= size) {
			return tail[start+1 : end], nil
		} else if window >= size {
			break
		}
	}
	return nil, nil
}

// Lines implements Store.
func (f Files) Lines(session string, visit func([]byte) error) error {
	file, err := os.Open(filepath.Join(f.dir(session), journalName))
	if errors.Is(err, fs.ErrNotExist) {
		return ErrNotFound
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	end, err := eachLine(file, visit)
	if end == 0 && err == nil {
		return ErrNotFound
	}
	return err
}

func names(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	var ids []string
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			ids = append(ids, idOf(entry.Name()))
		}
	}
	slices.Sort(ids)
	return ids, err
}

// Lasts implements Store.
func (f Files) Lasts(visit func(string, []byte) error) error {
	ids, err := names(filepath.Join(string(f), "sessions"))
	for _, id := range ids {
		if line, _ := f.Last(id); line != nil {
			if err := visit(id, line); err != nil {
				return err
			}
		}
	}
	return err
}

// Last implements Store. It takes no lock: whole lines never change.
func (f Files) Last(session string) ([]byte, error) {
	file, err := openFile(filepath.Join(f.dir(session), journalName), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	size, _ := file.Seek(0, io.SeekEnd)
	line, err := lastLine(file, size)
	if line == nil && err == nil {
		err = ErrNotFound
	}
	return line, err
}

// Remove implements Store.
func (f Files) Remove(session string) error {
	if err := CheckID(session); err != nil {
		return err
	}
	return os.RemoveAll(f.dir(session))
}

// Documents gives the folder that holds the documents of a kind.
func (f Files) Documents(kind string) string {
	return filepath.Join(string(f), "store", "v1", fileName(kind))
}

func (f Files) document(kind, key string) (string, error) {
	return filepath.Join(f.Documents(kind), fileName(key)), errors.Join(CheckID(kind), CheckID(key))
}

// Get implements Store.
func (f Files) Get(kind, key string) ([]byte, error) {
	path, err := f.document(kind, key)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// Swap implements Store.
func (f Files) Swap(kind, key string, old, next []byte) error {
	path, err := f.document(kind, key)
	if err != nil {
		return err
	}
	held, err := lock(filepath.Join(filepath.Dir(path), ".lock"))
	if err != nil {
		return err
	}
	defer func() { _ = held.Close() }()
	now, err := f.Get(kind, key)
	switch {
	case err != nil:
		return err
	case (now == nil) != (old == nil) || !bytes.Equal(now, old):
		return ErrChanged
	case next == nil && old == nil:
		return nil
	case next == nil:
		return os.Remove(path)
	}
	draft := filepath.Join(filepath.Dir(path), ".draft")
	if err := os.WriteFile(draft, next, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// Keys implements Store.
func (f Files) Keys(kind string) ([]string, error) {
	return names(f.Documents(kind))
}

func (f Files) securityLog() string { return filepath.Join(string(f), "security_audit.jsonl") }

// Alert implements Store.
func (f Files) Alert(line []byte) error {
	file, err := lock(f.securityLog())
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	// Other programs write here too, so a torn line is ended and not cut off.
	var out []byte
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, max(size-1, 0)); last[0] != '\n' {
		out = append(out, '\n')
	}
	_, err = file.Write(append(append(out, line...), '\n'))
	return errors.Join(err, file.Sync(), file.Close())
}

// Alerts implements Store.
func (f Files) Alerts(cursor int64, visit func([]byte, int64) error) error {
	file, err := os.Open(f.securityLog())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if cursor > size { // the log was rotated
		cursor = 0
	}
	_, err = eachLine(io.NewSectionReader(file, cursor, size-cursor), func(line []byte) error {
		cursor += int64(len(line)) + 1
		return visit(line, cursor)
	})
	return err
}
