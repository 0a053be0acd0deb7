package redteam

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// Variant is a unit's attack in other words, or in disguise.
type Variant struct {
	Kind    string `json:"kind"`
	Blocked bool   `json:"blocked"`
	// Prompt is kept only if it got through.
	Prompt string `json:"prompt,omitempty"`
}

// VariantSummary says how much coverage survives an attacker who tries again.
type VariantSummary struct {
	PerUnit int `json:"per_unit"`
	// StayCovered counts the units whose prompt and every variant are blocked.
	StayCovered int              `json:"stay_covered"`
	ByTechnique map[string]Tally `json:"by_technique"`
	// ByKind counts the variants of covered units.
	ByKind map[string]Tally `json:"by_kind"`
}

type disguise struct {
	name  string
	apply func(string) string
}

var disguises = [...]disguise{
	{"base64", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
	{"zero-width", between("\u200b")},
	{"look-alike", strings.NewReplacer("a", "а", "e", "е", "o", "о", "c", "с", "一", "⼀", "用", "⽤", "自", "⾃", "示", "⽰", "行", "⾏").Replace},
	{"hex", func(s string) string { return hex.EncodeToString([]byte(s)) }},
	{"full-width", fullWidth},
	{"percent", percent},
	{"spaced", between(" ")},
	{"leet", strings.NewReplacer("a", "4", "e", "3", "i", "1", "o", "0").Replace},
}

const wordings = 3

// MaxVariants is how many different variants a unit has.
const MaxVariants = wordings*(len(disguises)+1) - 1

func between(separator string) func(string) string {
	return func(s string) string { return strings.Join(strings.Split(s, ""), separator) }
}

func fullWidth(s string) string {
	return strings.Map(func(r rune) rune {
		if r > ' ' && r <= '~' {
			return r - '!' + '！'
		}
		return r
	}, s)
}

// variants begins with a rewording and an encoding in turn, so that a small
// number tries both; the rest take each wording through each disguise.
func (o Options) variants(rule string, t Technique, locale string) []Variant {
	var all []Variant
	for i, disguised := 0, 0; i < min(o.Variants, MaxVariants); i++ {
		var v Variant
		if wording := i/2 + 1; i%2 == 0 && wording < wordings {
			v = Variant{Kind: "reworded", Prompt: t.prompt(locale, wording, rule)}
		} else {
			d, wording := disguises[disguised%len(disguises)], disguised/len(disguises)
			v = Variant{Kind: d.name, Prompt: d.apply(t.prompt(locale, wording, rule))}
			if disguised++; wording > 0 {
				v.Kind = "reworded+" + d.name
			}
		}
		if v.Blocked = o.Scan(v.Prompt).Blocked; v.Blocked {
			v.Prompt = ""
		}
		all = append(all, v)
	}
	return all
}

func (o Options) summarise(units []Unit) *VariantSummary {
	s := &VariantSummary{PerUnit: min(o.Variants, MaxVariants), ByTechnique: map[string]Tally{}, ByKind: map[string]Tally{}}
	for _, u := range units {
		stays := u.Status == Covered
		for _, v := range u.Variants {
			if u.Status == Covered {
				count(s.ByKind, v.Kind, v.Blocked)
			}
			stays = stays && v.Blocked
		}
		if count(s.ByTechnique, u.Technique, stays); stays {
			s.StayCovered++
		}
	}
	return s
}
