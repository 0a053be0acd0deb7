package secret

import "strings"

// words has a 1 for each letter, digit, underscore and hyphen.
const words = "" +
	"00000000000000000000000000000000" + "00000000000001001111111111000000" +
	"01111111111111111111111111100001" + "01111111111111111111111111100000" +
	"00000000000000000000000000000000" + "00000000000000000000000000000000" +
	"00000000000000000000000000000000" + "00000000000000000000000000000000"

func wordByte(c byte) bool { return words[c] == '1' }
func digit(c byte) bool    { return c-'0' < 10 }
func upper(c byte) bool    { return c-'A' < 26 }
func lower(c byte) bool    { return c-'a' < 26 }
func letter(c byte) bool   { return lower(c | 0x20) }
func alnum(c byte) bool    { return letter(c) || digit(c) }
func blank(c byte) bool    { return c == ' ' || c == '\t' }
func quote(c byte) bool    { return c == '"' || c == '\'' || c == '`' }

func base64Byte(c byte) bool { return wordByte(c) || c == '+' || c == '/' || c == '=' }

// at is text[i], or 0 outside the text.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

// skip gives the first index from i whose byte fails ok.
func skip(text string, i int, ok func(byte) bool) int {
	for i < len(text) && ok(text[i]) {
		i++
	}
	return i
}

// lineBefore gives the end of the line that leads up to i, enough to hold a
// command's name and short enough to keep a scan linear.
func lineBefore(text string, i int) string {
	s := text[max(0, i-200):i]
	return s[strings.LastIndexByte(s, '\n')+1:]
}

// listed reports whether word is in a list that has a space around every entry.
func listed(list, word string) bool {
	for i := 0; word != ""; {
		j := strings.Index(list[i:], word)
		if j < 0 {
			break
		}
		if i += j + len(word); at(list, i-len(word)-1) == ' ' && at(list, i) == ' ' {
			return true
		}
	}
	return false
}

func containsAny(s string, parts ...string) bool {
	for _, p := range parts {
		if strings.Contains(s, p) {
			return true
		}
	}
	return false
}

// Random reports whether s looks made by a generator and not by a person: it
// keeps changing between digits, capitals and small letters.
func Random(s string) bool {
	changes, digits, n := 0, 0, 0
	for i := 0; i < len(s); i++ {
		c, before := s[i], at(s, i-1)
		if !alnum(c) {
			continue
		}
		n++
		if digit(c) {
			digits++
		}
		if alnum(before) && (digit(c) != digit(before) || upper(c) && lower(before)) {
			changes++
		}
	}
	return n >= 12 && (digits > 0 && changes*5 >= n || changes*4 >= n)
}
