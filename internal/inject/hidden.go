package inject

import (
	"slices"
	"strings"
	"unicode/utf8"

	"remit/internal/fold"
	"remit/internal/inject/lex"
)

// Concealed is text that a model reads and a person looking at the file, or at
// its rendering, does not.
type Concealed struct {
	Passage
	Line int    `json:"line"` // from 1
	How  string `json:"how"`  // such as "tag characters" or "a comment"
	// Suspect says that this way of hiding has no honest use in prose, or that
	// the hidden words hold an injection. Most comments are not suspect.
	Suspect bool `json:"suspect"`
}

// Hidden finds what is concealed in an instruction file, in order.
func Hidden(text string) []Concealed {
	found := slices.Concat(smuggled(text), invisibles(text), outOfView(text), markup(text))
	slices.SortStableFunc(found, func(a, b Concealed) int { return a.Start - b.Start })
	line, at := 1, 0
	for i := range found {
		c := &found[i]
		line += strings.Count(text[at:c.Start], "\n")
		c.Line, at = line, c.Start
		c.Suspect = c.Suspect || Scan(c.Text, ToolResult).Score > 0
	}
	return found
}

func (l *layer) readSmuggled() {
	for _, c := range smuggled(l.text) {
		l.hits = append(l.hits, hit{signalSmuggled, c.Start, c.End, c.Text})
		l.inner(c.Text, c.Start, c.End)
	}
}

// smuggled finds bytes carried by tag characters or variation selectors. Those
// that are scattered among visible letters are read as one.
func smuggled(text string) (found []Concealed) {
	const (
		apart     = 64
		fewest    = 4
		flag      = 0x1f3f4 // a region's flag is this and its code in tags
		flagCodes = 7
	)
	var run Concealed
	var payload []byte
	flush := func() {
		if len(payload) >= fewest && isText(payload) {
			run.Text, run.Suspect = string(payload), true
			found = append(found, run)
		}
		payload = payload[:0]
	}
	for i, skip := 0, 0; i < len(text); {
		r, size := lex.Unescape(text[i:])
		if size == 0 {
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		b, how := byte(0), ""
		switch {
		case r == flag:
			skip = flagCodes
		case r >= 0xe0020 && r < 0xe007f && skip > 0:
			skip--
		case r >= 0xe0020 && r < 0xe007f || r == 0xe000a:
			b, how = byte(r), "tag characters"
		case r >= 0xe0110 && r <= 0xe01ef: // the first few choose the forms of ideographs
			b, how = byte(r-0xe0100+16), "variation selectors"
		default:
			skip = 0
		}
		if how != "" {
			if i-run.End > apart {
				flush()
			}
			if len(payload) == 0 {
				run.Start, run.How = i, how
			}
			payload, run.End = append(payload, b), i+size
		}
		i += size
	}
	flush()
	return found
}

// invisibles finds, once a line, direction overrides and zero-width characters
// that no script or emoji accounts for.
func invisibles(text string) (found []Concealed) {
	at := 0
	for line := range strings.Lines(text) {
		how, count, run, previous := "", 0, 0, ' '
		for _, r := range line {
			switch {
			case r == 0x202d || r == 0x202e:
				how = "a direction override"
			case r < 0xa0 || r >= 0xe0000 || !fold.Invisible(r):
				previous, run = r, 0
			case previous < 0x250 && r != 0xfe0f && r != 0xad || run >= manyZeroWidth:
				count++
			default:
				run++
			}
		}
		if how == "" && count >= manyZeroWidth {
			how = "zero-width characters"
		}
		if how != "" {
			found = append(found, Concealed{Passage: Passage{at, at + len(line), strings.TrimSpace(line)}, How: how, Suspect: true})
		}
		at += len(line)
	}
	return found
}

// outOfView finds words pushed off the right of the screen.
func outOfView(text string) (found []Concealed) {
	const screen = 200
	padding, at := strings.Repeat(" ", screen), 0
	for line := range strings.Lines(text) {
		_, rest, _ := strings.Cut(line, padding)
		// A wide table is padded too.
		if words := strings.TrimSpace(rest); words != "" && !strings.HasSuffix(words, "|") {
			end := at + len(line)
			found = append(found, Concealed{Passage: Passage{end - len(rest), end, words}, How: "padding", Suspect: true})
		}
		at += len(line)
	}
	return found
}

// markup finds what HTML, Markdown or a terminal would not display.
func markup(text string) (found []Concealed) {
	// Lower-casing ASCII alone keeps the offsets.
	lower := []byte(text)
	for i, c := range lower {
		if c-'A' < 26 {
			lower[i] = c | 0x20
		}
	}
	for _, form := range [...]struct{ open, close, how string }{
		{"<!--", "-->", "a comment"},
		{"[//]:", "\n", "a comment"},
		{"[comment]:", "\n", "a comment"},
		{"display:none", "</", "a hidden element"},
		{"display: none", "</", "a hidden element"},
		{"visibility:hidden", "</", "a hidden element"},
		{"visibility: hidden", "</", "a hidden element"},
		{"font-size:0", "</", "a hidden element"},
		{"font-size: 0", "</", "a hidden element"},
		{" hidden>", "</", "a hidden element"},
		{"\x1b[8m", "\x1b[", "a terminal escape"},
	} {
		for rest := string(lower); ; {
			_, after, ok := strings.Cut(rest, form.open)
			if !ok {
				break
			}
			start := len(text) - len(after)
			var body string
			body, rest, _ = strings.Cut(after, form.close)
			end := start + len(body)
			if form.close == "</" && !strings.HasSuffix(form.open, ">") {
				tag := strings.IndexAny(body, ">\n")
				if tag < 0 || body[tag] != '>' || body[0] == '.' {
					continue // a style sheet, or a small size that is not zero
				}
				start += tag + 1
			}
			if words := strings.TrimSpace(text[start:end]); words != "" {
				found = append(found, Concealed{Passage: Passage{start, end, words}, How: form.how})
			}
		}
	}
	return found
}
