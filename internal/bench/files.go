package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/textfile"
)

// MaxFile is the size of the largest file of a benchmark.
const MaxFile = 256 << 20

// filesAt gives the file at path, or the files under that folder that have one
// of the extensions, and says which it was.
func filesAt(path string, extensions ...string) (files []string, folder bool, err error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, false, fmt.Errorf("%s does not exist; give --data the benchmark's files, which docs/bench.md lists", path)
	} else if err != nil || !info.IsDir() {
		return []string{path}, false, err
	}
	root := path + string(filepath.Separator)
	err = filepath.WalkDir(root, func(p string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || p == root:
			return err
		case d.Name()[0] == '.' && d.IsDir():
			return fs.SkipDir
		case d.Name()[0] != '.' && !d.IsDir() && slices.Contains(extensions, strings.ToLower(filepath.Ext(p))):
			files = append(files, p)
		}
		return nil
	})
	return files, true, err
}

// format is a benchmark whose files are JSON lists of records.
type format struct {
	name string
	// mark is a key that its records have. In a folder, a file without it is
	// some other part of the benchmark, and is passed over.
	mark string
}

// readRecords visits the records of the files at the paths, with their place in
// the file. One bad record fails the whole, since a score on the rest would mislead.
func readRecords[T any](f format, paths []string, visit func(file string, n int, record T) error) error {
	for _, path := range paths {
		files, folder, err := filesAt(path, ".json")
		if err != nil {
			return err
		}
		found := 0
		for _, file := range files {
			text, err := textfile.Read(file, MaxFile)
			if err != nil {
				return err
			} else if folder && json.Valid(text) && !bytes.Contains(text, []byte(`"`+f.mark+`"`)) {
				continue
			}
			n := 0
			at, err := eachRecord(text, func(record T) error { n++; return visit(file, n-1, record) })
			if found += n; err != nil {
				return fmt.Errorf("%s:%d: %w; expected a file of %s as it is published", file, textfile.Line(text, min(at, len(text))), err, f.name)
			}
		}
		if found == 0 {
			return fmt.Errorf("%s holds no record of %s; give --data one of its .json files, or the folder that has them", path, f.name)
		}
	}
	return nil
}

// eachRecord gives an error with the offset at which it was met.
func eachRecord[T any](text []byte, visit func(T) error) (int, error) {
	var records []json.RawMessage
	err := json.Unmarshal(text, &records)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return int(fault.Offset), err
	} else if err != nil {
		return 0, errors.New("this is not a JSON list")
	}
	at := 0
	for _, raw := range records {
		at += bytes.Index(text[at:], raw)
		var record T
		err := json.Unmarshal(raw, &record)
		if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return at, fmt.Errorf("a JSON %s is out of place at %q", fault.Value, fault.Field)
		} else if err == nil {
			err = visit(record)
		}
		if err != nil {
			return at, err
		}
		at += len(raw)
	}
	return 0, nil
}

// needs names the first key of a record that is missing.
func needs(keys string, present ...bool) error {
	if i := slices.Index(present, false); i >= 0 {
		return fmt.Errorf("the record has no %q", strings.Split(keys, ", ")[i])
	}
	return nil
}

// textOf gives a JSON string's content, and any other value as it is written.
func textOf(raw json.RawMessage) string {
	var text string
	if json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
