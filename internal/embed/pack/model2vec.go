package pack

import (
	"errors"
	"fmt"
	"slices"

	"remit/internal/embed"
)

// The files of a Model2Vec folder that Remit reads.
const (
	TokenizerFile = "tokenizer.json"
	TensorFile    = "model.safetensors"
)

// ErrNotStatic means that the weights are not a table of token vectors: most often, a transformer.
var ErrNotStatic = errors.New(`this is not a static (Model2Vec) encoder; ` +
	"distil it first with scripts/encoder/distil.py or the model2vec Python package")

// Model2Vec reads an encoder from the contents of its two files.
func Model2Vec(tokenizer, weights []byte) (*Encoder, error) {
	e := new(Encoder)
	tokens, err := readTokenizer(tokenizer, e)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", TokenizerFile, err)
	}
	if err := e.fill(tokens, weights); err != nil {
		return nil, fmt.Errorf("%s: %w", TensorFile, err)
	}
	return e, nil
}

// fill gives each token its row, with the optional mapping and weight of Model2Vec folded in.
func (e *Encoder) fill(tokens []token, file []byte) error {
	t, err := readTensors(file)
	if err != nil {
		return err
	}
	name := "embeddings"
	if _, ok := t.index[name]; !ok {
		name = "embedding.weight" // as sentence-transformers saves a static encoder
	}
	if len(t.index[name].Shape) != 2 {
		return ErrNotStatic
	}
	table, err1 := t.values(name)
	mapping, err2 := t.values("mapping")
	weights, err3 := t.values("weights")
	if err := errors.Join(err1, err2, err3); err != nil {
		return err
	}
	count, dim := t.index[name].Shape[0], t.index[name].Shape[1]

	type rowKey struct {
		source        int
		weight, score float32
	}
	rows := map[rowKey]int{}
	for _, tok := range tokens {
		key := rowKey{tok.ID, 1, tok.score}
		if tok.ID < 0 || mapping != nil && tok.ID >= len(mapping) || weights != nil && tok.ID >= len(weights) {
			key.source = -1
		} else {
			if mapping != nil {
				key.source = int(mapping[tok.ID])
			}
			if weights != nil {
				key.weight = weights[tok.ID]
			}
		}
		if key.source < 0 || key.source >= count {
			return fmt.Errorf("token %d has no vector; %s belongs to another model", tok.ID, TokenizerFile)
		}
		row, seen := rows[key]
		if !seen {
			if row = len(e.Rows); row*dim > embed.MaxFileSize {
				return errTooLarge
			}
			vector := slices.Clone(table[key.source*dim:][:dim])
			for i := range vector {
				vector[i] *= key.weight
			}
			rows[key], e.Rows = row, append(e.Rows, vector)
			if e.Style&embed.Unigram != 0 {
				e.Scores = append(e.Scores, tok.score)
			}
		}
		tok.Row = row
		e.Pieces = append(e.Pieces, tok.Piece)
	}
	if e.Scores != nil {
		e.Scores = append(e.Scores, slices.Min(e.Scores)-unknownPenalty)
	}
	return nil
}
