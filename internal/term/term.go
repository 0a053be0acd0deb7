// Package term makes outside text safe to show, and colours Remit's own.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	xterm "golang.org/x/term"
)

// Safe gives text as one line that cannot steer a terminal or hide anything:
// control, direction and invisible characters are spelt out.
func Safe(s string) string { return safe(s, false) }

// SafeLines is Safe for text that keeps its line breaks and tabs.
func SafeLines(s string) string { return safe(s, true) }

func safe(s string, lines bool) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		switch {
		case r >= ' ' && r < 0x7f, lines && (r == '\n' || r == '\t'):
			b.WriteRune(r)
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\t':
			b.WriteByte(' ')
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Clip cuts s to at most n bytes, between characters, and marks the cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	n = max(n-len("…"), 0)
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// Is reports whether a reader or writer is a terminal.
func Is(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && xterm.IsTerminal(int(f.Fd()))
}

// Colour is an SGR parameter.
type Colour string

// The colours of Remit's output.
const (
	Green Colour = "32"
	Lime  Colour = "92"
	Amber Colour = "33"
	Red   Colour = "31"
	Dim   Colour = "2"
	Bold  Colour = "1"
)

// Paint colours text if it is true.
type Paint bool

// For gives the Paint that suits w: colour on a terminal, unless NO_COLOR is set.
func For(w io.Writer) Paint { return Paint(os.Getenv("NO_COLOR") == "" && Is(w)) }

// In gives text in a colour.
func (p Paint) In(c Colour, text string) string {
	if !p {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}
