package endpoint

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/testkit"
	"remit/internal/trust"
)

func TestResolve(t *testing.T) {
	type env = map[string]string
	all := env{"GOOGLE_API_KEY": "g", "ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o"}
	for _, c := range []struct {
		choice Choice
		env    env
		want   string // the end of "format base key", or a part of the error
	}{
		{Choice{}, all, "gemini https://generativelanguage.googleapis.com/v1beta key=g"},
		{Choice{}, env{"OPENAI_API_KEY": "o"}, "openai https://api.openai.com/v1 key=o"},
		{Choice{Model: "claude-x"}, all, "anthropic https://api.anthropic.com/v1 key=a"},
		{Choice{Provider: "claude", BaseURL: "https://proxy.example/a/v1/"}, all, "anthropic https://proxy.example/a/v1 key=a"},
		{Choice{BaseURL: "http://models.example:8080"}, all, "openai-compatible http://models.example:8080/v1 key=."},
		{Choice{BaseURL: "http://models.example/v1/chat/completions"}, all, "openai-compatible http://models.example/v1 key=."},
		{Choice{BaseURL: "http://models.example/api/chat/completions"}, all, "openai-compatible http://models.example/api key=."},
		{Choice{BaseURL: "http://models.example/v1beta/openai/"}, all, "openai-compatible http://models.example/v1beta/openai key=."},
		{Choice{Provider: "llama.cpp"}, env{"REMIT_API_KEY": "r"}, "http://127.0.0.1:8080/v1 key=r"},
		{Choice{}, nil, "no model is set up"},
		{Choice{Model: "qwen3"}, all, "does not say who serves it"},
		{Choice{Provider: "openai"}, env{"ANTHROPIC_API_KEY": "a"}, "set OPENAI_API_KEY"},
		{Choice{Provider: "ollama"}, all, `needs "model"`},
		{Choice{Provider: Compatible}, all, `needs "base_url"`},
		{Choice{Provider: "bard"}, all, "use one of gemini"},
		{Choice{BaseURL: "localhost:8080"}, nil, "must begin with"},
		{Choice{BaseURL: "https://u:p@proxy.example"}, nil, "no password"},
		{Choice{Provider: "openai", BaseURL: "http://proxy.example"}, all, "plain http"},
		{Choice{}, env{"OPENAI_API_KEY": "a\nb"}, "copy it again"},
	} {
		e, err := Resolve(c.choice, Keys{values: c.env})
		got := fmt.Sprintf("%s %s key=%s.", e.Format, e.BaseURL, e.Key)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%+v: %s, want %s", c.choice, got, c.want)
		}
	}
}

func TestKeyFile(t *testing.T) {
	home, project := t.TempDir(), t.TempDir()
	dir, env := filepath.Join(project, "sub"), map[string]string{}
	resolve := func(text string) (Endpoint, error) {
		testkit.Files(t, project, map[string]string{".env": text, "sub/.env/pyvenv.cfg": ""})
		return Resolve(Choice{}, FindKeys(func(name string) string { return env[name] }, home, "", dir))
	}
	if _, err := resolve("ANTHROPIC_API_KEY=one\n"); err == nil || !strings.Contains(err.Error(), "remit trust") {
		t.Fatalf("a file that nobody has trusted gave %v", err)
	}
	file, _ := NearestKeyFile("", dir)
	if err := trust.Store(home).Accept(file.Path, file.Content(), nil); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"\uFEFFexport ANTHROPIC_API_KEY = 'one'\r\nREMIT_BASE_URL=https://other.example\r\n",
		"# GEMINI_API_KEY=old\nOPENAI_API_KEY=\nANTHROPIC_API_KEY=one\t# mine",
		`ANTHROPIC_API_KEY="one" # mine`,
	} {
		if e, err := resolve(text); err != nil || e.Key != "one" || e.BaseURL != "https://api.anthropic.com/v1" {
			t.Errorf("%q: %#v, %v", text, e, err)
		}
	}
	if e, err := resolve("ANTHROPIC_API_KEY=two\n"); err == nil {
		t.Errorf("a changed key was used: %#v", e)
	}
	env["ANTHROPIC_API_KEY"] = "own"
	if e, _ := resolve("ANTHROPIC_API_KEY=one\n"); e.Key != "own" {
		t.Errorf("the file outranked the environment: %#v", e)
	}
}
