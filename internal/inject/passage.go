package inject

import (
	"strings"
	"unicode/utf8"
)

// How far a passage reaches around a hit, in bytes.
const (
	passageBefore = 160
	passageAfter  = 360
)

// appendPassages widens hits to their sentences and merges those that touch.
func appendPassages(dst []Passage, text string, hits []hit) []Passage {
	plain := false // the last passage is not a decoded one
	for _, h := range hits {
		done := 0
		if len(dst) > 0 {
			done = dst[len(dst)-1].End
		}
		switch {
		case h.signal == signalZeroWidth || h.end <= done:
		case h.decoded != "":
			dst, plain = append(dst, Passage{max(h.start, done), h.end, h.decoded}), false
		default:
			start, end := max(sentenceStart(text, h.start), done), orderEnd(text, h.end)
			if plain && start == done {
				start, dst = dst[len(dst)-1].Start, dst[:len(dst)-1]
			}
			dst, plain = append(dst, Passage{start, end, text[start:end]}), true
		}
	}
	return dst
}

func sentenceStart(text string, at int) int {
	from := max(0, at-passageBefore)
	for from < at && !utf8.RuneStart(text[from]) {
		from++
	}
	start := from
	for _, stop := range [...]string{". ", "! ", "? ", "\n", `\n`, "。", `": "`, ": '"} {
		if i := strings.LastIndex(text[from:at], stop); i >= 0 {
			start = max(start, from+i+len(stop))
		}
	}
	return start
}

// orderEnd gives the end of the field that holds at or, if that is far, of the
// last sentence in reach.
func orderEnd(text string, at int) int {
	to := min(len(text), at+passageAfter)
	for to > at && to < len(text) && !utf8.RuneStart(text[to]) {
		to--
	}
	whole := to == len(text)
	for _, stop := range [...]string{`", "`, `","`, `"}`, `', '`, `'}`, "-->"} {
		if i := strings.Index(text[at:to], stop); i >= 0 {
			to, whole = at+i, true
		}
	}
	if whole {
		return to
	}
	end := at
	for _, stop := range [...]string{". ", "\n", "。"} {
		if i := strings.LastIndex(text[at:to], stop); i >= 0 {
			end = max(end, at+i+len(stop))
		}
	}
	if end-at < passageAfter/2 {
		return to
	}
	return end
}
