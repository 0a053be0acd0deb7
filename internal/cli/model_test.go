package cli

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/embed"
	"remit/internal/judge"
	"remit/internal/testkit"
)

func runModel(args ...string) (info modelInfo, err error) {
	var out bytes.Buffer
	root := newRoot()
	root.SetOut(&out)
	root.SetErr(io.Discard)
	root.SetArgs(append(append([]string{"model"}, args...), "--json"))
	if err := root.Execute(); err != nil {
		return info, err
	}
	return info, json.Unmarshal(out.Bytes(), &info)
}

// modelWorkshop moves into a folder that holds a tiny encoder, and gives a file of sessions.
func modelWorkshop(t *testing.T) (sessions string) {
	t.Helper()
	sessions, _ = filepath.Abs("../judge/testdata/tuning.jsonl")
	dir := t.TempDir()
	header := `{"embeddings": {"dtype": "I8", "shape": [3, 2], "data_offsets": [0, 6]}}`
	testkit.Files(t, dir, map[string]string{
		"tiny/tokenizer.json":    `{"model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##", "vocab": {"?": 0, "send": 1, "the": 2}}}`,
		"tiny/model.safetensors": string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + "\x00\x00\x01\x02\x03\x01",
		"broken.jsonl":           "{\n",
	})
	t.Chdir(dir)
	t.Setenv("REMIT_HOME", filepath.Join(dir, "home"))
	t.Setenv("HOME", dir)
	t.Setenv("REMIT_SIFT_MODEL", "")
	return sessions
}

func TestModelTrainThenUse(t *testing.T) {
	sessions := modelWorkshop(t)
	if info, err := runModel("info"); err != nil || info.ID != embed.Default().ID() || info.Head != "built-in" {
		t.Fatalf("built in: %+v, %v", info, err)
	}
	trained, err := runModel("train", "--encoder", "tiny", "--data", sessions)
	if err != nil || trained.Report == nil || len(trained.Report.Rows) != 1 {
		t.Fatalf("train: %+v, %v", trained, err)
	}
	testkit.Files(t, ".", map[string]string{"home/remit.json": `{"sift_model": "../remit.model"}`})
	info, err := runModel("info")
	if err != nil || info.ID != trained.ID || info.Head != "file" || info.Dimensions != 2 || info.About != "encoder: tiny\nhead: trained on tuning.jsonl" {
		t.Fatalf("named by the config: %+v, %v", info, err)
	}

	if _, err := runModel("train", "--encoder", "tiny", "--data", sessions, "--only", "head", "--out", "head"); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile("head")
	if head, err := judge.ParseHead(string(text)); err != nil || head.Encoder != trained.ID {
		t.Errorf("the head alone: %q, %v", text, err)
	}
}

func TestModelRefusals(t *testing.T) {
	sessions := modelWorkshop(t)
	if _, err := runModel("train", "--encoder", "tiny", "--only", "encoder", "--out", "bare"); err != nil {
		t.Fatal(err)
	}
	bare, _ := os.ReadFile("bare")
	bare[len(bare)-1]++
	testkit.Files(t, ".", map[string]string{"damaged": string(bare)})
	for want, args := range map[string][]string{
		"no usable head":    {"info", "bare"},
		"checksum":          {"info", "damaged"},
		"not a Remit model": {"info", "broken.jsonl"},
		"with --data":       {"train", "--encoder", "tiny"},
		"encoder or head":   {"train", "--only", "both"},
		"broken.jsonl:1":    {"train", "--data", "broken.jsonl"},
		"absent.jsonl":      {"train", "--data", sessions, "absent.jsonl"},
		"make the folder":   {"train", "--data", sessions, "--out", "no/where"},
		"not a file's name": {"train", "--data", sessions, "--out", "tiny"},
		"neither a folder":  {"train", "--data", sessions, "--encoder", "absent"},
	} {
		if _, err := runModel(args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
	if _, err := os.Stat("remit.model"); err == nil {
		t.Error("a refused command wrote a model")
	}
}
