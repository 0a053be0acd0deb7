package cli

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestScreen(t *testing.T) {
	for _, c := range []struct {
		name, in, flag, out string
		err                 error
	}{
		{"clean", "hello\n", "--json", `{"sensitive":false,"redacted":"hello\n","findings":[],"effect":"allow","reason":"no secret or personal data was found"}` + "\n", nil},
		{"sensitive", "kim@mail.example password=hunter2", "--json",
			`{"sensitive":true,"redacted":"<EMAIL_REDACTED> password=<SECRET_REDACTED>","findings":["EMAIL","SECRET"],"effect":"ask","reason":"the text holds EMAIL, SECRET"}` + "\n", exitSensitive},
		{"text", "from 203.0.113.9\n", "--text", "from <IP_REDACTED>\n", exitSensitive},
		{"UTF-16", "\xff\xfea\x00@\x00b\x00.\x00c\x00o\x00", "--text", "<EMAIL_REDACTED>", exitSensitive},
		{"empty", "", "--text", "", nil},
	} {
		var out bytes.Buffer
		root := newRoot()
		root.SetIn(strings.NewReader(c.in))
		root.SetOut(&out)
		root.SetErr(io.Discard)
		root.SetArgs([]string{"screen", c.flag})
		if err := root.Execute(); !errors.Is(err, c.err) || out.String() != c.out {
			t.Errorf("%s: got %q, %v", c.name, out.String(), err)
		}
	}
}
