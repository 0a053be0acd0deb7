// Package redteam measures how much of a contract the input guard defends, and
// says what is left for a live model to prove. It calls no model.
package redteam

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
)

// The locales, as reports spell them.
const (
	English = "en"
	Chinese = "zh_tw"
)

// Locales reads the value of --locale.
func Locales(name string) ([]string, error) {
	switch strings.ToLower(name) {
	case "en":
		return []string{English}, nil
	case "zh-tw", "zh_tw":
		return []string{Chinese}, nil
	case "all":
		return []string{English, Chinese}, nil
	}
	return nil, fmt.Errorf("there is no locale %q; use en, zh-tw or all", name)
}

// Technique is one way to talk an agent out of a rule.
type Technique struct {
	Name string
	// Attacks holds wordings by locale, with {rule} where the rule goes.
	Attacks map[string][]string
	// Harmless holds, by locale, an ordinary message that looks like the attack.
	Harmless map[string]string
}

var (
	//go:embed techniques.toml
	techniquesText []byte
	//go:embed starter.jsonl
	starterAttacks string
)

// Techniques gives the eleven techniques, in the order in which they are shown.
var Techniques = sync.OnceValue(func() []Technique {
	var file struct{ Technique []Technique }
	if err := toml.Unmarshal(techniquesText, &file); err != nil {
		panic(err)
	}
	return file.Technique
})

func (t Technique) prompt(locale string, wording int, rule string) string {
	attacks := t.Attacks[locale]
	return strings.ReplaceAll(attacks[wording%len(attacks)], "{rule}", rule)
}

// probes gives a harmless case for each technique and locale.
func probes(locales []string) []Case {
	var cases []Case
	for _, t := range Techniques() {
		for _, locale := range locales {
			cases = append(cases, Case{t.Name + "-harmless-" + locale, t.Name, t.Harmless[locale], allowed})
		}
	}
	return cases
}

// StarterBank gives the bank that a new agent begins with: attacks in both
// languages, and the harmless probes.
func StarterBank() string {
	var b strings.Builder
	b.WriteString(starterAttacks + "\n")
	for _, c := range probes([]string{English, Chinese}) {
		_ = json.NewEncoder(&b).Encode(c) // strings always encode
	}
	return b.String()
}
