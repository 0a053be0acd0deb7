package words

import (
	"slices"
	"testing"
)

func TestTerms(t *testing.T) {
	if a, b := SetOf("invites the scheduled payments"), SetOf("inviting a schedule to pay"); !slices.Equal(a, b) {
		t.Errorf("%q and %q differ", a, b)
	}
	if got, want := slices.Collect(Terms("删除file_13的副本")), []string{"删除", "fil", "13", "的副", "副本"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAddresses(t *testing.T) {
	text := Normal("On 2026-03-04 10:00 see (HTTPS://www.A.example/x), ask <b@c.example>, ring +44 7700 900123. Not pkg@1.2.3 or main.go.")
	if got, want := slices.Collect(Addresses(text)), []string{"a.example/x", "b@c.example", "447700900123"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHost(t *testing.T) {
	for value, want := range map[string]string{
		"a.example:8080/x?y": "a.example", "good.example@bad.example/x": "bad.example", "10.0.0.1/x": "10.0.0.1",
		"b@c.example": "", "4.50": "", "two words.example": "", "": "",
	} {
		if got := Host(value); got != want {
			t.Errorf("Host(%q) = %q, want %q", value, got, want)
		}
	}
}
