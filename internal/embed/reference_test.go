package embed_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"remit/internal/embed"
	"remit/internal/embed/pack"
	"remit/internal/embed/source"
	"remit/internal/testkit"
)

// answer is what testdata/reference.py prints for one text.
type answer struct {
	Text   string
	IDs    []int
	Vector embed.Vector
}

func answers(t *testing.T, lines []byte) (all []answer) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var a answer
		if err := json.Unmarshal(line, &a); err != nil {
			t.Fatal(err)
		}
		all = append(all, a)
	}
	if len(all) == 0 {
		t.Fatal("the reference gave no answers")
	}
	return all
}

// holdTo allows for what rounding to 8 bits costs, and no more.
func holdTo(t *testing.T, m *embed.Model, want answer) {
	t.Helper()
	got := m.Embed(want.Text)
	if embed.Cosine(got, got) == 0 && embed.Cosine(want.Vector, want.Vector) == 0 {
		return
	}
	if c := embed.Cosine(got, want.Vector); c < 0.999 {
		t.Errorf("%q: the cosine with model2vec's vector is %v", want.Text, c)
	}
}

func TestDefaultAgreesWithRecordedModel2Vec(t *testing.T) {
	lines, err := os.ReadFile("testdata/default.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range answers(t, lines) {
		holdTo(t, embed.Default(), want)
	}
}

// TestAgreesWithModel2Vec runs the Python package on three real tokenizers, and on each folder
// in REMIT_TEST_ENCODERS. REMIT_TEST_TEXTS may name a JSON list of more texts.
func TestAgreesWithModel2Vec(t *testing.T) {
	python := os.Getenv("REMIT_TEST_PYTHON")
	if python == "" {
		testkit.Missing(t, "model2vec", "set REMIT_TEST_PYTHON to a Python that has it and can reach huggingface.co")
	}
	columns := requests(t)
	texts := slices.Concat(columns[:]...)
	for _, path := range append(filepath.SplitList(os.Getenv("REMIT_TEST_TEXTS")), "testdata/texts.json") {
		var more []string
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &more) != nil {
			t.Fatalf("%s is not a readable JSON list of texts", path)
		}
		texts = append(texts, more...)
	}
	input, _ := json.Marshal(texts)

	cases := [][]string{
		{t.TempDir(), "sentence-transformers/all-MiniLM-L6-v2"},
		{t.TempDir(), "google-bert/bert-base-multilingual-cased"},
		{t.TempDir(), "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"},
	}
	for _, dir := range filepath.SplitList(os.Getenv("REMIT_TEST_ENCODERS")) {
		cases = append(cases, []string{dir})
	}
	for _, args := range cases {
		t.Run(filepath.Base(args[len(args)-1]), func(t *testing.T) {
			cmd := exec.Command(python, append([]string{"testdata/reference.py"}, args...)...)
			cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
			out, err := cmd.Output()
			if err != nil {
				t.Fatal(err)
			}
			e, _, err := source.Hub{}.Load(t.Context(), args[0])
			if err != nil {
				t.Fatal(err)
			}
			m, rowOf := build(t, e), map[int]int32{}
			for _, p := range e.Pieces {
				rowOf[p.ID] = int32(p.Row)
			}
			for _, want := range answers(t, out) {
				var rows []int32
				for _, id := range want.IDs {
					rows = append(rows, rowOf[id])
				}
				if got := m.Tokens(nil, want.Text); !slices.Equal(got, rows) {
					t.Errorf("%+q:\n got %v\nwant %v", want.Text, got, rows)
					continue
				}
				holdTo(t, m, want)
			}
		})
	}
}

func build(t testing.TB, e *pack.Encoder, heads ...embed.Section) *embed.Model {
	t.Helper()
	sections, err := e.Sections()
	if err != nil {
		t.Fatal(err)
	}
	m, err := pack.Model(append(sections, heads...)...)
	if err != nil {
		t.Fatal(err)
	}
	return m
}
