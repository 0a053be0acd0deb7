package secret

import (
	"slices"
	"strings"
)

// Personal gives the personal data in text, in order and without overlap.
func Personal(text string) []Match { return personal(text, true) }

func personal(text string, contacts bool) []Match {
	var found []Match
	done := 0
	for i := 0; i < len(text); i++ {
		var m Match
		switch c := text[i]; {
		case c == '@' && contacts:
			m = email(text, done, i)
		case digit(c):
			start := i
			for start > done && alnum(text[start-1]) {
				start--
			}
			if m = number(text, start, contacts); m.End == 0 {
				i = skip(text, i, alnum) - 1
			}
		case c == ':' && contacts && i-done >= 4 && (at(text, i+1) == ':' || hex(at(text, i+1))):
			m = ipv6(text, i-4)
		}
		if m.End != 0 {
			m.Start = max(m.Start, done)
			found = append(found, m)
			done, i = m.End, m.End-1
		}
	}
	return found
}

// Documents gives the part of Personal that lets somebody pose as a person:
// the numbers of cards and identity documents.
func Documents(text string) []Match {
	return slices.DeleteFunc(personal(text, false), func(m Match) bool { return m.Kind != Card && m.Kind != SSN && m.Kind != Identity })
}

func hex(c byte) bool { return digit(c) || (c|0x20)-'a' < 6 }

func email(text string, floor, sign int) Match {
	start := sign
	for start > floor && (wordByte(text[start-1]) || strings.IndexByte(".+%", text[start-1]) >= 0) {
		start--
	}
	if at(text, start-1) == '\\' && start < sign {
		start++
	}
	domain := strings.TrimRight(text[sign+1:skip(text, sign+1, func(c byte) bool { return wordByte(c) || c == '.' })], ".-")
	dot := strings.LastIndexByte(domain, '.')
	top := domain[dot+1:]
	if start == sign || dot < 1 || len(top) < 2 || skip(top, 0, letter) < len(top) ||
		text[start:sign] == "git" || listed(" png jpg jpeg svg gif webp js css service ", top) {
		return Match{}
	}
	return Match{Start: start, End: sign + 1 + len(domain), Kind: Email, Sure: true}
}

// number recognises what starts with the word at start, which holds a digit.
func number(text string, start int, contacts bool) Match {
	end := skip(text, start, alnum)
	before := at(text, start-1)
	if before == '.' && digit(at(text, start-2)) || before == '_' {
		return Match{}
	}
	// Most numbers are too short to start anything.
	if next := at(text, end); end-start < 6 && (!digit(at(text, end+1)) && next != ')' && at(text, end+1) != '(' ||
		end-start < 3 && next != '-' && (!contacts || next != '.' && before != '+')) && !upper(text[start]) {
		return Match{}
	}
	if digit(text[start]) {
		if m := grouped(text, start); m.End != 0 {
			return m
		}
	} else if stop := iban(text, start); stop != 0 {
		return Match{Start: start, End: stop, Kind: IBAN, Sure: true}
	}
	if residentID(text[start:end]) {
		return Match{Start: start, End: end, Kind: Identity, Sure: true}
	}
	if stop := skip(text[:min(len(text), start+21)], start, func(c byte) bool { return upper(c) || digit(c) || c == '-' }); stop >= end && stop-start >= 6 && stop-start <= 20 && labelled(text, start) {
		return Match{Start: start, End: stop, Kind: Identity}
	}
	return Match{}
}

// grouped recognises digits in groups by the shape of the groups, which it
// writes as in "3-2-4".
func grouped(text string, start int) Match {
	var digitBuf [40]byte
	var shapeBuf [16]byte
	digits, shape := digitBuf[:0], shapeBuf[:0]
	before := at(text, start-1)
	var best Match
	for i := start; len(shape) < len(shapeBuf)-2; {
		end := skip(text[:min(len(text), i+20)], i, digit)
		if len(digits)+end-i > 19 || alnum(at(text, end)) {
			break
		}
		digits = append(digits, text[i:end]...)
		shape = append(shape, "0123456789abcdefghij"[end-i])
		next := at(text, end)
		if (next != '.' && next != '-') || !alnum(at(text, end+1)) {
			m := Match{Start: start, End: end, Sure: true}
			switch s := string(shape); {
			case before == '+' && len(digits) >= 10 && len(digits) <= 15 && !alnum(at(text, start-2)) && strings.Count(s, ".") != 1:
				m.Kind, m.Start = Phone, start-1
			case before == '-' && alnum(at(text, start-2)):
			case s == "3-2-4" && ssn(digits):
				m.Kind = SSN
			case s == "3-3-4" || s == "3.3.4" || s == "3-4-4" && digits[0] <= '1' || s == "4-3-3" && digits[0] == '0':
				m.Kind = Phone
			case s == "3)3-4" && before == '(':
				m.Kind, m.Start = Phone, start-1
			case len(s) == 7 && strings.Count(s, ".") == 3 && ipv4(text[start:end]):
				m.Kind = IP
			case len(digits) >= 14 && (len(s) == 1 || s[0] == '4' && s[1] != '.' && s[2] >= '4') && card(digits):
				m.Kind = Card
			}
			if m.Kind != "" {
				if best = m; m.Kind != Phone || before != '+' {
					break
				}
			}
		}
		i = end + 1
		if next == ')' && at(text, i) == ' ' || next == ' ' && at(text, i) == '(' {
			i++
		}
		if strings.IndexByte(" -.)", next) < 0 || !digit(at(text, i)) {
			break
		}
		shape = append(shape, next)
	}
	return best
}

func ssn(d []byte) bool {
	return string(d[:3]) != "000" && string(d[:3]) != "666" && string(d[3:5]) != "00" && string(d[5:]) != "0000"
}

// card checks the issuer's digit and the Luhn sum.
func card(d []byte) bool {
	if d[0] < '2' || d[0] > '6' || d[0] == '2' && (d[1] < '2' || d[1] > '7') || len(d) < 16 && d[0] != '3' || len(d) > 16 && d[0] != '6' {
		return false
	}
	sum := 0
	for i := range d {
		n := int(d[len(d)-1-i] - '0')
		if i%2 == 1 {
			n = n*2%10 + n*2/10
		}
		sum += n
	}
	return sum%10 == 0
}

// ipv4 accepts four numbers that could be somebody's address.
func ipv4(s string) bool {
	for part := range strings.SplitSeq(s, ".") {
		if len(part) > 3 || len(part) == 3 && part > "255" || len(part) > 1 && part[0] == '0' {
			return false
		}
	}
	return !strings.HasPrefix(s, "127.") && s[0] != '0'
}

func ipv6(text string, start int) Match {
	if skip(text, start, hex) != start+4 || alnum(at(text, start-1)) || at(text, start-1) == ':' {
		return Match{}
	}
	s := text[start:skip(text[:min(len(text), start+40)], start, func(c byte) bool { return hex(c) || c == ':' })]
	colons := strings.Count(s, ":")
	if alnum(at(text, start+len(s))) || !hex(s[len(s)-1]) || colons != 7 && (colons < 3 || strings.Count(s, "::") != 1) {
		return Match{}
	}
	return Match{Start: start, End: start + len(s), Kind: IP, Sure: true}
}

// iban gives the end of the account number at start whose check digits hold, or 0.
func iban(text string, start int) int {
	if !upper(text[start]) || !upper(at(text, start+1)) || !digit(at(text, start+2)) || !digit(at(text, start+3)) {
		return 0
	}
	add := func(rest int, c byte) int {
		if digit(c) {
			return (rest*10 + int(c-'0')) % 97
		}
		return (rest*100 + int(c-'A') + 10) % 97
	}
	for i, n, rest := start+4, 4, 0; n < 34; i, n = i+1, n+1 {
		if n%4 == 0 && at(text, i) == ' ' {
			i++
		}
		if c := at(text, i); !upper(c) && !digit(c) {
			break
		}
		rest = add(rest, text[i])
		if n >= 14 && !alnum(at(text, i+1)) && add(add(add(add(rest, text[start]), text[start+1]), text[start+2]), text[start+3]) == 1 {
			return i + 1
		}
	}
	return 0
}

// residentID recognises, by their check digits, the identity numbers of
// mainland China and of Taiwan.
func residentID(s string) bool {
	switch {
	case len(s) == 18 && skip(s, 0, digit) >= 17 && (s[6:8] == "19" || s[6:8] == "20") && s[10:12] <= "12":
		sum := 0
		for i := range 17 {
			sum = (sum + int(s[i]-'0')) * 2 % 11
		}
		return "10X98765432"[sum] == s[17] || sum == 2 && s[17] == 'x'
	case len(s) == 10 && upper(s[0]) && (s[1] == '1' || s[1] == '2') && skip(s, 1, digit) == 10:
		region := 10 + strings.IndexByte("ABCDEFGHJKLMNPQRSTUVXYWZIO", s[0])
		sum := region/10 + region%10*9 + int(s[9]-'0')
		for i := 1; i < 9; i++ {
			sum += int(s[i]-'0') * (9 - i)
		}
		return sum%10 == 0
	}
	return false
}

// labelled reports whether the words just before start name an identity document.
func labelled(text string, start int) bool {
	s := text[max(0, start-36):start]
	s = strings.TrimRight(s, " \t:=#\"'\\.-_*")
	// Every label and filler ends in one of these letters, or in none at all.
	if c := at(s, len(s)-1); c < 0x80 && strings.IndexByte("tnydesrmo", c|0x20) < 0 {
		return false
	}
	s = strings.TrimRight(strings.ToLower(s), "：是は ")
	for _, filler := range [...]string{" is", "number", "num", "no", "号码", "號碼", "番号", "号", "號"} {
		s = strings.TrimRight(strings.TrimSuffix(s, filler), " _-")
	}
	for _, label := range [...]string{
		"passport", "ssn", "social security", "social_security", "national id", "national_id", "identity card", "id card",
		"s license", "s licence", "driving licence", "driver license", "drivers_license", "national insurance", "tax id", "tax_id",
		"护照", "護照", "身份证", "身分證", "旅券", "パスポート", "マイナンバー",
	} {
		if strings.HasSuffix(s, label) {
			return true
		}
	}
	return false
}
