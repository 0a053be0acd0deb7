package editor

import (
	"os"
	"slices"
	"time"

	"remit/internal/contract"
	"remit/internal/term"
)

const historyKind = "contract-history"

// MaxVersions is how many versions of each contract are kept.
const MaxVersions = 20

// Version is a contract as it once was.
type Version struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time"`
	// By is empty for a version that was found in the file, not saved by an editor.
	By       string `json:"by,omitempty"`
	AskedBy  string `json:"asked_by,omitempty"`
	Reason   string `json:"reason,omitempty"`
	Loosened bool   `json:"loosened,omitempty"`
	Hash     string `json:"hash"`
	Text     string `json:"text"`
}

// History gives an agent's versions, latest first.
func (e *Editor) History(name string) ([]Version, error) {
	all, _, err := list[Version](e.Policy.Store, historyKind, name)
	return all, err
}

func (e *Editor) keep(name string, v Version) error {
	return amend(e.Policy.Store, historyKind, name, func(all []Version) ([]Version, error) {
		if len(all) > 0 && all[0].Hash == v.Hash {
			return all, nil
		}
		return slices.Insert(all[:min(len(all), MaxVersions-1)], 0, v), nil
	})
}

// keepFound keeps the file as it is, unless it is the latest version already.
func (e *Editor) keepFound(now *Current) error {
	if now.file == nil {
		return nil
	}
	v := Version{ID: newID(), Time: e.Now().UTC(), Hash: now.Hash, Text: term.Clip(readable(now.file), contract.MaxFile)}
	if info, err := os.Stat(now.ContractPath()); err == nil {
		v.Time = info.ModTime().UTC()
	}
	return e.keep(now.Name, v)
}
