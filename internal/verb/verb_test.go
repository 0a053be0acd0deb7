package verb

import (
	"strings"
	"testing"
)

func TestMainVerb(t *testing.T) {
	for name, want := range map[string]string{
		"get_order": "get", "order_pizza": "order", "order_status": "status", "cart_add_product": "add", "find_and_delete": "delete",
		"AcmeShipManagerSearchParcels": "search", "HTTPPostForm": "post", "Disable2FA": "disable", "check-out": "checkout", "weather": "",
	} {
		if m, _ := Main(Words(name)); m.Word != want {
			t.Errorf("%s: got %q, want %q", name, m.Word, want)
		}
	}
}

func TestSame(t *testing.T) {
	for _, pair := range [][2]string{{"removing", "delete"}, {"dropped", "wipe"}, {"paid", "buy"}, {"replies", "send"}} {
		if !Same(pair[0], pair[1]) {
			t.Errorf("%v should be the same", pair)
		}
	}
	if Same("read", "delete") || Same("apple", "pear") {
		t.Error("different words are the same")
	}
}

func TestEachWordHasOneFamily(t *testing.T) {
	for _, f := range families {
		for word := range strings.FieldsSeq(f.verbs + " " + f.nouns) {
			if m, _ := Of(word); m.Family != f.name {
				t.Errorf("%q is in %s and %s", word, m.Family, f.name)
			}
		}
	}
}
