package source

import (
	"encoding/binary"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"remit/internal/testkit"
)

const tokenizer = `{"normalizer": {"type": "BertNormalizer", "lowercase": true}, "pre_tokenizer": {"type": "BertPreTokenizer"},
"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "vocab": {"[UNK]": 0, "pay": 1, "##ing": 2}}}`

func safetensors(header, data string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + data
}

func table(kind string, rows int, data string) string {
	return safetensors(fmt.Sprintf(`{"__metadata__": {"format": "np"}, "embeddings": {"dtype": %q, "shape": [%d, 1], "data_offsets": [0, %d]}}`,
		kind, rows, len(data)), data)
}

func folder(changes map[string]string) map[string]string {
	files := map[string]string{
		"config.json":       `{"tokenizer_name": "some/teacher"}`,
		"tokenizer.json":    tokenizer,
		"model.safetensors": table("I8", 3, "\x00\x01\xfe"),
	}
	maps.Copy(files, changes)
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	return files
}

func TestFolder(t *testing.T) {
	weights := func(data string) map[string]string { return map[string]string{"model.safetensors": data} }
	edit := func(old, with string) map[string]string {
		return map[string]string{"tokenizer.json": strings.Replace(tokenizer, old, with, 1)}
	}
	for name, c := range map[string]struct {
		changes map[string]string
		wantErr string
	}{
		"plain":           {},
		"no config":       {changes: map[string]string{"config.json": ""}},
		"byte-order mark": {changes: edit("{", "\ufeff{\r\n")},
		"float16":         {changes: weights(table("F16", 3, "\x00\x00\x00\x3c\x00\xc0"))},
		"bfloat16":        {changes: weights(table("BF16", 3, "\x00\x00\x80\x3f\x00\xc0"))},
		"mapping and weights": {changes: weights(safetensors(`{"embeddings": {"dtype": "I8", "shape": [1, 1], "data_offsets": [0, 1]},
			"mapping": {"dtype": "I8", "shape": [3], "data_offsets": [1, 4]}, "weights": {"dtype": "I8", "shape": [3], "data_offsets": [4, 7]}}`,
			"\x01\x00\x00\x00\x00\x01\xfe"))},
		"transformer":     {map[string]string{"config.json": `{"num_hidden_layers": 6}`}, "distil it first"},
		"no table":        {weights(safetensors(`{}`, "")), "distil it first"},
		"no weights":      {weights(""), "model.safetensors"},
		"LFS pointer":     {weights("version https://git-lfs.github.com/spec/v1"), "not a safetensors file"},
		"cut short":       {weights(strings.TrimSuffix(table("I8", 3, "abc"), "c")), "cut short"},
		"wrong shape":     {weights(table("I8", 1<<30, "abc")), "damaged"},
		"too few vectors": {weights(table("I8", 2, "ab")), "another model"},
		"unknown type":    {weights(table("F8_E4M3", 3, "abc")), "unsupported type"},
		"BPE":             {edit("WordPiece", "BPE"), "not supported"},
		"unknown step":    {edit("BertPreTokenizer", "ByteLevel"), `"ByteLevel" step`},
		"negative id":     {edit(`"pay": 1`, `"pay": -1`), "has no vector"},
		"not JSON":        {edit("{", "<"), "tokenizer.json"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "mine")
			testkit.Files(t, dir, folder(c.changes))
			e, origin, err := Hub{}.Load(t.Context(), dir)
			switch {
			case c.wantErr != "":
				if err == nil || !strings.Contains(err.Error(), c.wantErr) {
					t.Errorf("got %v, want %q", err, c.wantErr)
				}
			case err != nil:
				t.Error(err)
			case !reflect.DeepEqual(e.Rows, [][]float32{{1}, {-2}}) || !e.Pieces[1].Inner || !strings.HasPrefix(origin, "mine"):
				t.Errorf("got %+v from %q", e, origin)
			}
		})
	}
}

func TestHub(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		repo, _, _ := strings.Cut(r.URL.Path, "/resolve/main/")
		switch {
		case r.Header.Get("Authorization") != "Bearer made-up":
			w.WriteHeader(http.StatusUnauthorized)
		case repo == "/org/huge":
			w.Header().Set("Content-Length", "99999999999")
		case repo == "/org/cut":
			w.Header().Set("Content-Length", "99")
		case repo == "/org/static":
			_, _ = w.Write([]byte(folder(nil)[path.Base(r.URL.Path)]))
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()

	hub := Hub{Endpoint: server.URL, Token: "made-up"}
	if e, origin, err := hub.Load(t.Context(), "org/static"); err != nil || len(e.Rows) != 2 || origin != "org/static, distilled from some/teacher" {
		t.Errorf("got %+v, %q, %v", e, origin, err)
	}
	for name, want := range map[string]string{
		"org/absent": "check the name", "org/huge": "larger than", "org/cut": "try again",
		"../absent": "neither a folder", "org/a?b": "neither a folder", "source.go": "neither a folder",
	} {
		if _, _, err := hub.Load(t.Context(), name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
	if _, _, err := (Hub{Endpoint: server.URL}).Load(t.Context(), "org/static"); err == nil || !strings.Contains(err.Error(), "HF_TOKEN") {
		t.Errorf("with no token: %v", err)
	}
}
