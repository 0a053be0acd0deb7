package endpoint

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/disk"
	"remit/internal/textfile"
	"remit/internal/trust"
)

// MaxKeyFile is the size in bytes of the largest .env.
const MaxKeyFile = 1 << 20

// Keys are the providers' keys that may be used.
type Keys struct {
	values map[string]string
	// Ignored says why a .env was not used, if one was not.
	Ignored error
}

func keyNames() []string {
	names := []string{ownKey}
	for _, p := range providers() {
		names = append(names, p.keys...)
	}
	return names
}

// FindKeys reads the environment, and fills what that leaves unset from the
// nearest .env at or above dir, if its keys are trusted. A stranger's key would
// put the session's text in the stranger's account.
func FindKeys(getenv func(string) string, home string, d disk.Root, dir string) Keys {
	k := Keys{values: map[string]string{}}
	switch file, err := NearestKeyFile(d, dir); {
	case file == nil:
		k.Ignored = err
	case trust.Store(home).Has(file.Path, file.Content()):
		k.values = file.values
	default:
		k.Ignored = fmt.Errorf("the keys in %s are ignored until you run `remit trust`", file.Path)
	}
	for _, name := range keyNames() {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			k.values[name] = value
		}
	}
	return k
}

func (k Keys) first(names []string) string {
	for _, name := range names {
		if k.values[name] != "" {
			return k.values[name]
		}
	}
	return ""
}

func (k Keys) missing(what string) error {
	if k.Ignored != nil {
		return fmt.Errorf("%s (%w)", what, k.Ignored)
	}
	return errors.New(what)
}

// KeyFile is the key variables of a .env. Nothing else in it is kept.
type KeyFile struct {
	Path   string
	values map[string]string
}

// NearestKeyFile reads the nearest .env at or above dir. It gives nil if there
// is none, or that one holds no key.
func NearestKeyFile(d disk.Root, dir string) (*KeyFile, error) {
	for done := d == disk.None; !done; dir = filepath.Dir(dir) {
		done = dir == filepath.Dir(dir)
		path := filepath.Join(dir, ".env")
		// A folder of this name is a Python environment.
		if info, err := os.Stat(d.Target(path)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, err := textfile.Read(d.Target(path), MaxKeyFile)
		if values := parseKeys(string(text)); len(values) > 0 {
			return &KeyFile{path, values}, nil
		}
		return nil, err
	}
	return nil, nil
}

func parseKeys(text string) map[string]string {
	values, names := map[string]string{}, keyNames()
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if value == "" || value[0] == '#' || !slices.Contains(names, name) {
			continue
		}
		if quote := value[:1]; quote == `"` || quote == "'" {
			value, _, _ = strings.Cut(value[1:], quote)
		} else {
			value, _, _ = strings.Cut(strings.ReplaceAll(value, "\t", " "), " #")
		}
		if value = strings.TrimSpace(value); value != "" {
			values[name] = value
		}
	}
	return values
}

// Names gives the variables that the file sets, sorted.
func (f *KeyFile) Names() []string { return slices.Sorted(maps.Keys(f.values)) }

// Content is what is trusted: the keys alone, so that other lines can change.
func (f *KeyFile) Content() (content []byte) {
	for _, name := range f.Names() {
		content = append(content, name+"="+f.values[name]+"\n"...)
	}
	return content
}
