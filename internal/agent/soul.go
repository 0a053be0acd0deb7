package agent

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/internal/textfile"
)

const soulVersions = 10

// SoulState is how SOUL.md compares with its recorded hash.
type SoulState struct {
	Intact bool
	Detail string
	// Expected and Actual are hashes; either is empty if there is none.
	Expected, Actual string
}

func (a *Agent) soulRecord(ext string) string {
	return filepath.Join(a.Home, "soul_hashes", a.Name+ext)
}

// rawSoul gives the bytes of SOUL.md as they are, and their hash.
func (a *Agent) rawSoul() (data []byte, hash string, err error) {
	path := filepath.Join(a.Dir, SoulFile)
	if info, err := os.Stat(path); err != nil {
		return nil, "", err
	} else if !info.Mode().IsRegular() || info.Size() > MaxFile {
		return nil, "", fmt.Errorf("%s must be a file of at most %s", path, textfile.Size(MaxFile))
	}
	if data, err = os.ReadFile(path); err != nil {
		return nil, "", err
	}
	sum := sha256.Sum256(data)
	return data, hex.EncodeToString(sum[:]), nil
}

// CheckSoul compares SOUL.md with its baseline, and records one if there has
// never been any.
func (a *Agent) CheckSoul(now time.Time) (SoulState, error) {
	_, actual, err := a.rawSoul()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return SoulState{}, err
	}
	s := SoulState{Actual: actual}
	for _, path := range [...]string{a.soulRecord(".hash"), filepath.Join(a.Dir, ".soul_hash")} {
		data, err := textfile.Read(path, 1<<10)
		if err == nil {
			s.Expected = strings.TrimSpace(string(data))
			break
		} else if !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
	}
	_, err = os.Stat(a.soulRecord(".established"))
	established := err == nil
	accept := "; if that is intended, run `remit agent accept " + a.Name + "`"
	switch {
	case s.Expected == "" && established:
		s.Detail = "the baseline of SOUL.md has been removed" + accept
	case s.Expected == "" && actual == "":
		s.Intact, s.Detail = true, "there is no SOUL.md"
	case s.Expected == "":
		s.Intact, s.Detail = true, "baseline recorded"
		return s, a.recordSoul(actual, now)
	case actual == "":
		s.Detail = "SOUL.md has been removed" + accept
	case actual != s.Expected:
		s.Detail = "SOUL.md has changed since its baseline" + accept
	default:
		s.Intact, s.Detail = true, "SOUL.md matches its baseline"
	}
	return s, nil
}

func (a *Agent) recordSoul(hash string, now time.Time) error {
	if err := os.MkdirAll(filepath.Dir(a.soulRecord(".hash")), 0o700); err != nil {
		return err
	}
	if err := textfile.WriteAtomic(a.soulRecord(".hash"), []byte(hash), 0o600); err != nil {
		return err
	}
	return textfile.WriteAtomic(a.soulRecord(".established"), []byte(now.UTC().Format(time.RFC3339)), 0o600)
}

// AcceptSoul makes SOUL.md as it is now, or its absence, the baseline, and
// keeps a copy among the last few versions.
func (a *Agent) AcceptSoul(now time.Time) error {
	data, hash, err := a.rawSoul()
	if errors.Is(err, fs.ErrNotExist) {
		return removeAll(a.soulRecord(".hash"), a.soulRecord(".established"), filepath.Join(a.Dir, ".soul_hash"))
	} else if err != nil {
		return err
	}
	history := filepath.Join(a.Dir, ".soul_history")
	if err := os.MkdirAll(history, 0o700); err != nil {
		return err
	}
	stamp := strings.Replace(now.UTC().Format("20060102_150405.000"), ".", "_", 1)
	if err := textfile.WriteAtomic(filepath.Join(history, "SOUL_"+stamp+".md"), data, 0o600); err != nil {
		return err
	}
	entries, err := os.ReadDir(history)
	if err != nil {
		return err
	}
	var versions []string
	for _, e := range slices.Backward(entries) {
		if strings.HasPrefix(e.Name(), "SOUL_") {
			versions = append(versions, filepath.Join(history, e.Name()))
		}
	}
	return errors.Join(a.recordSoul(hash, now), removeAll(versions[min(len(versions), soulVersions):]...))
}

func removeAll(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
