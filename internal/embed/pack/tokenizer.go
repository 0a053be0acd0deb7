package pack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/embed"
)

// cjkRun is the one Split pattern that embed implements; scripts/encoder/distil.py writes it.
const cjkRun = "[\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u4e00-\u9fff]{1,32}"

// unknownPenalty is how far below its worst piece Unigram scores an unknown character.
const unknownPenalty = 10

// tokenizerFile is the part of a Hugging Face tokenizer.json that decides the tokens.
type tokenizerFile struct {
	Normalizer   *stage `json:"normalizer"`
	PreTokenizer *stage `json:"pre_tokenizer"`
	Model        struct {
		Type         string          `json:"type"`
		Vocab        json.RawMessage `json:"vocab"`
		Unknown      string          `json:"unk_token"`
		UnknownID    *int            `json:"unk_id"`
		Prefix       string          `json:"continuing_subword_prefix"`
		MaxWord      int             `json:"max_input_chars_per_word"`
		ByteFallback bool            `json:"byte_fallback"`
	} `json:"model"`
}

type stage struct {
	Type          string  `json:"type"`
	Normalizers   []stage `json:"normalizers"`
	PreTokenizers []stage `json:"pretokenizers"`
	Clean         bool    `json:"clean_text"`
	SplitHan      bool    `json:"handle_chinese_chars"`
	StripAccents  *bool   `json:"strip_accents"`
	Lowercase     bool    `json:"lowercase"`
	Pattern       struct{ Regex string }
	Behavior      string `json:"behavior"`
	Content       string `json:"content"`
	Replacement   string `json:"replacement"`
	Prepend       string `json:"prepend_scheme"`
}

// style translates a stage. It refuses any that embed would not reproduce, since vectors from
// the wrong tokens would look as good as right ones.
func (s *stage) style() (embed.Style, error) {
	switch {
	case s == nil, s.Type == "WhitespaceSplit", s.Type == "Strip",
		s.Type == "Replace" && s.Pattern.Regex == " {2,}" && s.Content == " ":
		return 0, nil
	case s.Type == "Sequence":
		var all embed.Style
		for _, inner := range slices.Concat(s.Normalizers, s.PreTokenizers) {
			one, err := inner.style()
			if err != nil {
				return 0, err
			}
			all |= one
		}
		return all, nil
	case s.Type == "NFKC", s.Type == "Precompiled":
		return embed.Compatible, nil
	case s.Type == "Lowercase":
		return embed.Lowercase, nil
	case s.Type == "BertNormalizer":
		return when(s.Clean, embed.Clean) | when(s.SplitHan, embed.SplitHan) | when(s.Lowercase, embed.Lowercase) |
			when(*cmp.Or(s.StripAccents, &s.Lowercase), embed.StripAccents), nil
	case s.Type == "BertPreTokenizer":
		return embed.SplitPunct, nil
	case s.Type == "Split" && s.Pattern.Regex == cjkRun && s.Behavior == "Isolated":
		return embed.SplitRuns, nil
	case s.Type == "Metaspace" && s.Replacement == "▁" && cmp.Or(s.Prepend, "always") == "always":
		return embed.Unigram, nil
	}
	return 0, fmt.Errorf("its %q step is not supported; %s", s.Type, supported)
}

const supported = "use an encoder with a BERT (WordPiece) or XLM-R (Unigram) tokenizer"

func when(on bool, s embed.Style) embed.Style {
	if on {
		return s
	}
	return 0
}

// token is a piece that has no row yet.
type token struct {
	Piece
	score float32
}

// readTokenizer fills in how e splits text, and returns the known tokens in order of id.
func readTokenizer(file []byte, e *Encoder) ([]token, error) {
	var t tokenizerFile
	if err := json.Unmarshal(file, &t); err != nil {
		return nil, err
	}
	for _, s := range []*stage{t.Normalizer, t.PreTokenizer} {
		style, err := s.style()
		if err != nil {
			return nil, err
		}
		e.Style |= style
	}
	switch metaspace := e.Style&embed.Unigram != 0; {
	case t.Model.Type == "WordPiece" && !metaspace && t.Model.Prefix != "":
		e.MaxWord = min(cmp.Or(max(t.Model.MaxWord, 0), 100), 1<<20)
		return t.wordPieces()
	case t.Model.Type == "Unigram" && metaspace && !t.Model.ByteFallback:
		return t.unigrams()
	}
	return nil, fmt.Errorf("this kind of %q tokenizer is not supported; %s", t.Model.Type, supported)
}

func (t *tokenizerFile) wordPieces() ([]token, error) {
	var ids map[string]int
	if err := json.Unmarshal(t.Model.Vocab, &ids); err != nil {
		return nil, err
	}
	delete(ids, t.Model.Unknown)
	tokens := make([]token, 0, len(ids))
	for text, id := range ids {
		bare, inner := strings.CutPrefix(text, t.Model.Prefix)
		tokens = append(tokens, token{Piece: Piece{ID: id, Text: bare, Inner: inner}})
	}
	slices.SortFunc(tokens, func(a, b token) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Text, b.Text)) })
	return tokens, nil
}

func (t *tokenizerFile) unigrams() ([]token, error) {
	var pairs [][2]any
	if err := json.Unmarshal(t.Model.Vocab, &pairs); err != nil {
		return nil, err
	}
	tokens := make([]token, 0, len(pairs))
	for id, pair := range pairs {
		text, isText := pair[0].(string)
		score, isScore := pair[1].(float64)
		if !isText || !isScore {
			return nil, errors.New("its vocabulary is not a list of pieces and scores")
		}
		if t.Model.UnknownID == nil || id != *t.Model.UnknownID {
			tokens = append(tokens, token{Piece{ID: id, Text: text}, float32(score)})
		}
	}
	return tokens, nil
}
