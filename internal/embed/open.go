package embed

import (
	"errors"
	"os"
	"sync"
)

// opened keeps each mapped file for the life of the process, because heads hold slices of it. A
// server that opens its model on every request therefore maps it once.
var opened struct {
	sync.Mutex
	files []openFile
}

type openFile struct {
	info  os.FileInfo
	model *Model
}

// Open maps the model file at path, or returns Default for an empty path. Replace a file that is
// in use by renaming another over it, never by writing into it.
func Open(path string) (*Model, error) {
	if path == "" {
		return Default(), nil
	}
	m, err := open(path)
	if err != nil {
		return nil, errors.New("model " + path + " " + err.Error() + "; build one with `remit model train`")
	}
	return m, nil
}

func open(path string) (*Model, error) {
	// Opening a named pipe would block, so the kind of file is settled first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(err)
	case !info.Mode().IsRegular() || info.Size() < int64(HeaderSize):
		return nil, errNotModel
	case info.Size() > MaxFileSize:
		return nil, errors.New("is larger than the limit of 1 GiB")
	}
	opened.Lock()
	defer opened.Unlock()
	for _, f := range opened.files {
		if os.SameFile(f.info, info) && f.info.Size() == info.Size() && f.info.ModTime().Equal(info.ModTime()) {
			return f.model, nil
		}
	}
	data, release, err := mapFile(path)
	if err != nil {
		return nil, unreadable(err)
	}
	m, err := Parse(data)
	if err != nil {
		release()
		return nil, err
	}
	opened.files = append(opened.files, openFile{info, m})
	return m, nil
}

func unreadable(err error) error {
	if inner := errors.Unwrap(err); inner != nil {
		err = inner
	}
	return errors.New("cannot be read: " + err.Error())
}
