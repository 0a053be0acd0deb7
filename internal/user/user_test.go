package user

import (
	"errors"
	"strings"
	"testing"

	"remit/internal/journal"
)

func TestCheck(t *testing.T) {
	store, u := &journal.Memory{}, &User{Name: "desk", Role: Member}
	if err := errors.Join(u.SetPassword("caf\u00e9 on the corner"), Add(store, u)); err != nil {
		t.Fatal(err)
	}
	if doc, _ := store.Get(kind, "desk"); strings.Contains(string(doc), "corner") || !strings.Contains(string(doc), "$argon2id$") {
		t.Errorf("stored as %s", doc)
	}
	for _, c := range []struct {
		name, password string
		want           error
	}{
		{"desk", "caf\u00e9 on the corner", nil},
		{"desk", "cafe\u0301 on the corner", nil}, // as another keyboard spells it
		{"desk", "cafe on the corner", ErrPassword},
		{"desk", "", ErrPassword},
		{"desk", strings.Repeat("x", MaxPassword+1), ErrPassword},
		{"other", "caf\u00e9 on the corner", ErrPassword},
		{"../desk", "caf\u00e9 on the corner", ErrPassword},
	} {
		if _, err := Check(store, c.name, c.password); !errors.Is(err, c.want) {
			t.Errorf("%s with %.30q: %v", c.name, c.password, err)
		}
	}
}

func TestABrokenRecordAdmitsNobodyAndCanBeRemoved(t *testing.T) {
	store := &journal.Memory{}
	for _, doc := range []string{`{"name":`, `{"name":"desk","role":"admin"}`} {
		if err := journal.Put(store, kind, "desk", []byte(doc)); err != nil {
			t.Fatal(err)
		}
		if _, err := Check(store, "desk", ""); err == nil {
			t.Errorf("%s admits", doc)
		}
		if err := Remove(store, "desk"); err != nil {
			t.Error(err)
		}
	}
}
