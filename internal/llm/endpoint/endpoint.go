// Package endpoint works out which model to call, where, and with which key.
package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/internal/config"
	"remit/internal/place"
)

// The wire formats.
const (
	Anthropic = "anthropic"
	Gemini    = "gemini"
	OpenAI    = "openai"
	// Compatible is OpenAI's format as other servers speak it.
	Compatible = "openai-compatible"
)

// ownKey is for any provider. A vendor's variable goes to that vendor alone.
const ownKey = "REMIT_API_KEY"

type provider struct {
	names              []string
	format, url, model string
	keys               []string
}

// providers are in the order in which their keys choose one.
func providers() []provider {
	return []provider{
		{[]string{Gemini, "google"}, Gemini, "https://generativelanguage.googleapis.com", "gemini-2.5-flash", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}},
		{[]string{Anthropic, "claude"}, Anthropic, "https://api.anthropic.com", "claude-haiku-4-5", []string{"ANTHROPIC_API_KEY"}},
		{[]string{OpenAI}, OpenAI, "https://api.openai.com/v1", "gpt-5.4-mini", []string{"OPENAI_API_KEY"}},
		{[]string{Compatible}, Compatible, "", "default", nil},
		{[]string{"llama.cpp"}, Compatible, "http://127.0.0.1:8080/v1", "default", nil},
		{[]string{"ollama"}, Compatible, "http://127.0.0.1:11434/v1", "", nil},
	}
}

// Choice is what the user has set. Any of it may be empty.
type Choice struct{ Provider, Model, BaseURL string }

// Chosen gives a config's choice.
func Chosen(c *config.Config) Choice { return Choice{c.Provider, c.Model, c.BaseURL} }

// Endpoint is a model that can be called.
type Endpoint struct{ Format, Model, BaseURL, Key string }

// String leaves the key out.
func (e Endpoint) String() string { return e.Model + " (" + e.Format + ")" }

// Resolve fills in what a choice leaves open. It never moves on to another
// provider than the one that was named.
func Resolve(c Choice, keys Keys) (Endpoint, error) {
	p, err := choose(c, keys)
	if err != nil {
		return Endpoint{}, err
	}
	e := Endpoint{Format: p.format, Model: cmp.Or(c.Model, p.model), Key: keys.first(append([]string{ownKey}, p.keys...))}
	base, exact, err := ParseBase(cmp.Or(c.BaseURL, p.url))
	switch {
	case c.BaseURL == "" && p.url == "":
		return Endpoint{}, fmt.Errorf(`the provider %s needs "base_url" in the config, or REMIT_BASE_URL`, p.names[0])
	case err != nil:
		return Endpoint{}, fmt.Errorf("the model's base URL %w", err)
	case base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return Endpoint{}, errors.New("the model's base URL may hold no password, query or fragment; put the key in " + ownKey)
	case e.Model == "":
		return Endpoint{}, fmt.Errorf(`the provider %s needs "model" in the config, or REMIT_MODEL`, p.names[0])
	case e.Key == "" && p.keys != nil && c.BaseURL == "":
		return Endpoint{}, keys.missing("there is no key for " + p.names[0] + ": set " + p.keys[0])
	case strings.ContainsFunc(e.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return Endpoint{}, errors.New("the model's key holds a space or a character that no key has; copy it again")
	case e.Key != "" && base.Scheme == "http" && !place.Loopback(base.Hostname()):
		return Endpoint{}, errors.New("a key is not sent to another machine over plain http; give the model's base URL as https://")
	}
	// People write a base with its version and without.
	switch {
	case exact:
	case p.format == Anthropic:
		base.Path = strings.TrimSuffix(base.Path, "/v1") + "/v1"
	case p.format == Gemini:
		base.Path = strings.TrimSuffix(base.Path, "/v1beta") + "/v1beta"
	case base.Path == "":
		base.Path = "/v1"
	}
	e.BaseURL = base.String()
	return e, nil
}

// Known reports whether a provider has this name.
func Known(name string) bool {
	return slices.ContainsFunc(providers(), func(p provider) bool { return slices.Contains(p.names, name) })
}

func choose(c Choice, keys Keys) (provider, error) {
	name := c.Provider
	switch {
	case name != "":
	case c.BaseURL != "":
		name = Compatible
	case strings.HasPrefix(c.Model, "claude-"):
		name = Anthropic
	case strings.HasPrefix(c.Model, "gemini-"):
		name = Gemini
	case strings.HasPrefix(c.Model, "gpt-"):
		name = OpenAI
	case c.Model != "":
		// It may be a local model, and then nothing should leave the machine.
		return provider{}, fmt.Errorf(`the model %q does not say who serves it: set "provider" in the config, or REMIT_PROVIDER`, c.Model)
	}
	var names []string
	for _, p := range providers() {
		if slices.Contains(p.names, name) || name == "" && keys.first(p.keys) != "" {
			return p, nil
		}
		names = append(names, p.names[0])
	}
	if name != "" {
		return provider{}, fmt.Errorf("there is no provider %q: use one of %s", name, strings.Join(names, ", "))
	}
	return provider{}, keys.missing("no model is set up: set ANTHROPIC_API_KEY, GEMINI_API_KEY or OPENAI_API_KEY, or REMIT_BASE_URL for a local server")
}
