package eval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxCases is the most case files that a suite may hold.
const MaxCases = 100_000

// Selection narrows a suite. The zero value takes every case.
type Selection struct {
	Filter      string   // a part of the name
	IDs         []string // file stems
	ExcludeDirs []string // names of folders
}

func isCaseFile(name string) bool { return strings.EqualFold(filepath.Ext(name), ".toml") }

// Find loads the cases at a path, in sorted order. To select none is an error, as
// is an id that no case has.
func Find(path string, s Selection) ([]*Case, error) {
	files, err := caseFiles(path, s.ExcludeDirs)
	if err != nil {
		return nil, err
	}
	var cases []*Case
	byID := map[string]string{}
	for _, file := range files {
		c := Load(file)
		if other, taken := byID[c.ID]; taken {
			return nil, fmt.Errorf("%s and %s have the same id; rename one", other, file)
		}
		byID[c.ID] = file
		// A broken file has no name to go by, so a filter must not hide it.
		if (len(s.IDs) == 0 || slices.Contains(s.IDs, c.ID)) && (strings.Contains(c.Name, s.Filter) || c.Err != nil && c.Prompt == "") {
			cases = append(cases, c)
		}
	}
	for _, id := range s.IDs {
		if byID[id] == "" {
			return nil, fmt.Errorf("no case in %s has the id %q; an id is a file's name without .toml", path, id)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("the filter selects none of the %d cases in %s", len(files), path)
	}
	return cases, nil
}

func caseFiles(path string, exclude []string) (files []string, err error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("there is no %s; write cases there, or run `remit test AGENT --emit-evals %[1]s`", path)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return []string{path}, nil
	}
	// The separator makes the walk enter a suite that is itself a link.
	root := path + string(filepath.Separator)
	err = filepath.WalkDir(root, func(file string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && file != root && slices.Contains(exclude, d.Name()):
			return fs.SkipDir
		case !d.IsDir() && isCaseFile(file):
			if files = append(files, file); len(files) > MaxCases {
				return fmt.Errorf("%s holds more than the limit of %d cases", path, MaxCases)
			}
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no .toml case", path)
	}
	return files, err
}
