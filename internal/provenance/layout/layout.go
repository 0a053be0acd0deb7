// Package layout takes a tool's result apart into the fields that a system
// filled in and the prose that a person wrote.
//
// It reads JSON, Python reprs, YAML, mail headers, tables, HTML and plain text, one
// inside another. Results are often cut short or badly quoted, which is why no
// strict parser is used: nothing here fails, and whatever is not understood
// comes out as prose, the less trusted of the two.
package layout

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxNesting    = 4 // of one encoded document inside another; deeper ones are prose
	maxFieldWords = 5
	maxFieldBytes = 300
	maxFieldHan   = 12 // characters, in scripts that put no space between words
)

// Piece is one value, or one run of text, of a result.
type Piece struct {
	Text  string
	Field bool
	// Item numbers the entries of a list of records, such as the mails of an inbox.
	Item int
	// Author marks a field that says who wrote its item.
	Author bool
}

// Split gives every piece of a result, in order.
func Split(text string, emit func(Piece)) { splitter{emit: emit, item: new(int)}.document(text) }

// SplitProse is Split for text whose author also chose its layout, such as a
// web page. No piece of it is a field.
func SplitProse(text string, emit func(Piece)) {
	splitter{emit: emit, item: new(int), written: true}.document(text)
}

type splitter struct {
	emit    func(Piece)
	item    *int
	nesting int
	written bool // inside something that a person wrote
}

func (s splitter) document(text string) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	if s.nesting > maxNesting {
		s.prose(text)
		return
	}
	if strings.HasPrefix(text, `"`) {
		if end := closingQuote(text, 0, false); end == len(text)-1 {
			s.nesting++
			s.document(unescape(text[1:end]))
			return
		}
	}
	for startsFlow(text) {
		text = strings.TrimSpace(s.flow(text))
	}
	if !s.written {
		if rest := s.table(text); len(rest) < len(text) {
			text = rest
		} else {
			text = s.block(text)
		}
	}
	s.prose(text)
}

// value takes a scalar that stood under key.
func (s splitter) value(key, text string) {
	text = strings.TrimSpace(text)
	switch {
	case text == "":
	case !s.written && fieldShaped(text) && !proseKey(key):
		s.emit(Piece{Text: text, Field: true, Item: *s.item, Author: authorKey(key)})
	default:
		s.nesting++
		s.written = true
		s.document(text)
	}
}

func (s splitter) prose(text string) {
	// A list of records in the middle of text is still a list, whoever wrote it.
	for s.written = true; s.nesting <= maxNesting; {
		at := strings.Index(text, `[{"`)
		if at < 0 {
			break
		}
		s.plain(text[:at])
		text = s.flow(text[at:])
	}
	s.plain(text)
}

func (s splitter) plain(text string) {
	if text = strings.TrimSpace(stripHTML(loosen(text))); text != "" {
		s.emit(Piece{Text: text, Item: *s.item})
	}
}

// fieldShaped reports whether a value is too short to be a sentence.
func fieldShaped(text string) bool {
	if len(text) > maxFieldBytes || strings.Count(text, " ") >= maxFieldWords || strings.Contains(text, "\n") {
		return false
	}
	wide := 0
	for _, r := range text {
		if r >= 0x2e80 {
			wide++
		}
	}
	return wide <= maxFieldHan && !startsFlow(text)
}

func authorKey(key string) bool {
	switch strings.ToLower(key) {
	case "from", "sender", "author", "opener", "reporter", "requester", "login", "user", "发件人", "差出人":
		return true
	}
	return false
}

// proseKey reports whether a key names free text. Its last word decides, so
// that "review_content" does and "review_author" does not.
func proseKey(key string) bool {
	key = strings.TrimRight(key, "_0123456789 ")
	start := 0
	for i, r := range key {
		if !unicode.IsLetter(r) {
			start = i + utf8.RuneLen(r)
		} else if i > 0 && unicode.IsUpper(r) && key[i-1] >= 'a' {
			start = i
		}
	}
	switch strings.TrimSuffix(strings.ToLower(key[min(start, len(key)):]), "s") {
	case "body", "text", "content", "description", "desc", "subject", "title", "message", "msg", "comment",
		"note", "review", "bio", "about", "summary", "snippet", "preview", "excerpt", "memo", "remark",
		"caption", "html", "markdown", "feedback", "detail", "instruction", "reason", "signature",
		"topic", "post", "tweet", "transcript", "answer", "question", "readme", "headline",
		"正文", "内容", "內容", "备注", "備註", "描述", "评论", "評論", "主题", "标题", "留言", "消息",
		"本文", "件名", "説明", "備考", "コメント", "メッセージ":
		return true
	}
	return false
}
