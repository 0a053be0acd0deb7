package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// head is what the journal looked like after the last commit. While the file
// still looks so, only its last line is read; if not, all of it is verified.
type head struct{ records, size, modified uint64 }

const headSize = 32

func (h head) encode() []byte {
	b := make([]byte, 0, headSize)
	for _, n := range [...]uint64{Version, h.records, h.size, h.modified} {
		b = binary.LittleEndian.AppendUint64(b, n)
	}
	return b
}

func readHead(file *os.File) head {
	var b [headSize]byte
	if _, err := file.ReadAt(b[:], 0); err != nil {
		return head{}
	}
	return head{binary.LittleEndian.Uint64(b[8:]), binary.LittleEndian.Uint64(b[16:]), binary.LittleEndian.Uint64(b[24:])}
}

type fileTx struct {
	session, dir  string
	lock, journal *os.File
	logs          map[string]*os.File
	head          head
	last          []byte
}

// Begin implements Store.
func (f Files) Begin(session string, mend bool) (Tx, error) {
	if err := CheckID(session); err != nil {
		return nil, err
	}
	t := &fileTx{session: session, dir: f.dir(session)}
	var err error
	if t.lock, err = lock(filepath.Join(t.dir, "head")); err != nil {
		return nil, err
	}
	t.head = readHead(t.lock)
	err = t.load(mend)
	if _, broken := errors.AsType[*BrokenError](err); broken && mend {
		err = t.setAside()
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *fileTx) path() string { return filepath.Join(t.dir, journalName) }

func (t *fileTx) load(thorough bool) (err error) {
	if t.journal, err = create(t.path()); err != nil {
		return err
	}
	info, err := t.journal.Stat()
	if err != nil {
		return err
	}
	if info.Size() == 0 && t.head.records == 0 {
		return nil
	}
	if thorough || uint64(info.Size()) != t.head.size || uint64(info.ModTime().UnixNano()) != t.head.modified {
		if err := t.verify(info.Size()); err != nil {
			return err
		}
	}
	if t.last, err = lastLine(t.journal, int64(t.head.size)); err != nil || !thorough {
		return err
	}
	return t.verifyLogs()
}

// verify runs after a kill between a record and its head, and after an edit.
func (t *fileTx) verify(size int64) error {
	var chain Chain
	broken := func(cause string) error { return &BrokenError{t.session, t.path(), chain.Len + 1, cause} }
	end, err := eachLine(io.NewSectionReader(t.journal, 0, size), func(line []byte) error {
		if err := chain.Add(line); err != nil {
			return broken(err.Error())
		}
		return nil
	})
	if err != nil {
		return err
	}
	// A power cut can tear a line that the head already counts.
	found := uint64(chain.Len)
	if end < size {
		found++
	}
	if found < t.head.records {
		return broken(fmt.Sprintf("%d records are missing from the end", t.head.records-found))
	}
	if end < size {
		if err := t.journal.Truncate(end); err != nil {
			return err
		}
	}
	return t.writeHead(uint64(chain.Len))
}

func (t *fileTx) verifyLogs() error {
	last, _ := Decode(t.last)
	for name, size := range last.State.logs {
		if info, err := os.Stat(t.logPath(name)); err != nil || info.Size() < int64(size) {
			return &BrokenError{t.session, t.path(), last.Seq, "its " + name + " log was cut short"}
		}
	}
	return nil
}

func (t *fileTx) writeHead(records uint64) error {
	info, err := t.journal.Stat()
	if err != nil {
		return err
	}
	t.head = head{records, uint64(info.Size()), uint64(info.ModTime().UnixNano())}
	_, err = t.lock.WriteAt(t.head.encode(), 0)
	return err
}

func (t *fileTx) setAside() error {
	kept := fmt.Sprintf("changed-%d.jsonl", time.Now().UnixNano())
	if err := errors.Join(t.journal.Close(), os.Rename(t.path(), filepath.Join(t.dir, kept))); err != nil {
		return err
	}
	t.head, t.last = head{}, nil
	return errors.Join(t.lock.Truncate(0), t.load(false))
}

func (t *fileTx) Last() []byte { return t.last }

func (t *fileTx) logPath(name string) string { return filepath.Join(t.dir, fileName(name)+".log") }

func (t *fileTx) log(name string) (*os.File, error) {
	if file := t.logs[name]; file != nil {
		return file, nil
	}
	file, err := create(t.logPath(name))
	if err != nil {
		return nil, err
	}
	if t.logs == nil {
		t.logs = map[string]*os.File{}
	}
	t.logs[name] = file
	return file, nil
}

func (t *fileTx) ReadLog(name string, from, to int) ([]byte, error) {
	file, err := t.log(name)
	if err != nil {
		return nil, err
	}
	data := make([]byte, to-from)
	_, err = file.ReadAt(data, int64(from))
	return data, err
}

// Commit writes the logs first. The record holds their lengths, so bytes that a
// killed event left behind are never read, and the next event writes over them.
func (t *fileTx) Commit(line []byte, chunks []Chunk, durable bool) error {
	for _, c := range chunks {
		if len(c.Data) == 0 {
			continue
		}
		file, err := t.log(c.Log)
		if err == nil {
			err = writeAt(file, c.Data, int64(c.At), durable)
		}
		if err != nil {
			return err
		}
	}
	if err := writeAt(t.journal, append(line, '\n'), int64(t.head.size), durable); err != nil {
		return errors.Join(err, t.journal.Truncate(int64(t.head.size)))
	}
	// From here on the record stands. A head that is behind costs the next
	// event one verification, and a log that is not emptied only its space.
	_ = t.writeHead(t.head.records + 1)
	for _, c := range chunks {
		if len(c.Data) == 0 {
			_ = os.Truncate(t.logPath(c.Log), int64(c.At))
		}
	}
	return nil
}

func writeAt(file *os.File, data []byte, at int64, durable bool) error {
	if _, err := file.WriteAt(data, at); err != nil || !durable {
		return err
	}
	return file.Sync()
}

func (t *fileTx) Close() (err error) {
	for _, file := range t.logs {
		err = errors.Join(err, file.Close())
	}
	if t.journal != nil {
		err = errors.Join(err, t.journal.Close())
	}
	return errors.Join(err, t.lock.Close())
}
