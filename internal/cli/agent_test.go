package cli

import (
	"io"
	"strings"
	"testing"
)

func TestNewAgentAsksUntilTheAnswerWillDo(t *testing.T) {
	for typed, want := range map[string]newAgent{
		"Front Desk\n\ndesk\n9\n2\nAcme\n": {"desk", "manufacturing", "Acme"},
		"desk\r\nCoding\r\n\r\n":           {"desk", "coding", ""},
		"desk\n":                           {"desk", "", ""},
	} {
		var got newAgent
		if got.ask(strings.NewReader(typed), io.Discard); got != want {
			t.Errorf("%q gave %+v", typed, got)
		}
	}
}
