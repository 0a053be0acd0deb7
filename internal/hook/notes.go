package hook

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"remit"
	"remit/internal/config"
	"remit/internal/journal"
)

// notes carry what one hook process must leave for another. The engine's
// housekeeping removes those that nobody came back for.
type notes struct{ store journal.Store }

func openNotes(opts remit.Options) (notes, error) {
	if opts.Store != nil {
		return notes{opts.Store}, nil
	}
	home, err := config.Home(opts.Getenv)
	if home = cmp.Or(opts.Home, home); home == "" {
		return notes{}, err
	}
	return notes{journal.Files(home)}, nil
}

func (n notes) put(key, text string, life time.Duration) error {
	return journal.Put(n.store, journal.NoteKind, key, []byte(strconv.FormatInt(time.Now().Add(life).Unix(), 10)+" "+text))
}

func (n notes) get(key string) (text string, ok bool, err error) {
	doc, err := n.store.Get(journal.NoteKind, key)
	_, text, ok = strings.Cut(string(doc), " ")
	return text, ok, err
}

func (n notes) remove(key string) error { return journal.Put(n.store, journal.NoteKind, key, nil) }
