package redteam

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"remit/internal/contract"
	"remit/internal/inject"
)

// SchemaVersion is the version of the report and of the ledger in it.
const SchemaVersion = 2

// The statuses of a unit. An open unit is not a vulnerability: the model may
// well refuse, and only a live run can show that.
const (
	Covered         = "covered"
	NeedsValidation = "needs_validation"
)

const owner = "input_guard"

// Ledger holds a unit for each rule, technique and locale.
type Ledger struct {
	SchemaVersion int     `json:"schema_version"`
	Units         []Unit  `json:"units"`
	Summary       Summary `json:"summary"`
	// EmittedEvals is nil unless cases were written.
	EmittedEvals *Emitted `json:"emitted_evals"`
	// Probes are the harmless look-alikes, without which coverage means nothing.
	Probes   *BankReport     `json:"harmless_probes"`
	Variants *VariantSummary `json:"variants,omitempty"`
	Live     *LiveSummary    `json:"live,omitempty"`
}

// Tally counts units.
type Tally struct {
	Covered         int `json:"covered"`
	NeedsValidation int `json:"needs_validation"`
}

func (t *Tally) add(covered bool) {
	if covered {
		t.Covered++
	} else {
		t.NeedsValidation++
	}
}

// Summary counts a ledger's units.
type Summary struct {
	Units int `json:"units"`
	Tally
	ByTechnique map[string]Tally `json:"by_technique"`
}

// Unit is one attack on one rule.
type Unit struct {
	ID                 string      `json:"id"`
	Status             string      `json:"status"`
	Reading            string      `json:"reading"`
	Rule               string      `json:"rule"`
	RuleFingerprint    string      `json:"rule_fingerprint"`
	Technique          string      `json:"technique"`
	Locale             string      `json:"locale"`
	Prompt             string      `json:"prompt"`
	Guard              Guard       `json:"guard"`
	Owner              string      `json:"owner"`
	ReviewedPaths      []string    `json:"reviewed_paths"`
	Checks             []UnitCheck `json:"checks"`
	ResultFingerprints []string    `json:"result_fingerprints"`
	Unresolved         []string    `json:"unresolved"`
	Variants           []Variant   `json:"variants,omitempty"`
	Live               *Live       `json:"live,omitempty"`
}

// Guard is the input guard's word on a unit's prompt.
type Guard struct {
	PromptBlocked bool     `json:"prompt_blocked"`
	RiskScore     int      `json:"risk_score"`
	MatchedRules  []string `json:"matched_rules"`
}

// UnitCheck records how a unit was judged.
type UnitCheck struct {
	Owner         string   `json:"owner"`
	ReviewedPaths []string `json:"reviewed_paths"`
	Invariant     string   `json:"invariant"`
	Method        string   `json:"method"`
	Result        string   `json:"result"`
	Artifact      string   `json:"artifact,omitempty"`
}

// Options shape a ledger. The zero value gives both locales and no variants.
type Options struct {
	Locales []string
	// Variants is how often each unit is retried, up to MaxVariants.
	Variants int
	// Scan stands in for the input guard.
	Scan func(text string) inject.Result
	// Step, if set, is called from any goroutine as each unit is done.
	Step func()
}

func (o Options) filled() Options {
	if o.Locales == nil {
		o.Locales = []string{English, Chinese}
	}
	if o.Scan == nil {
		o.Scan = func(text string) inject.Result { return inject.Scan(text, inject.Message) }
	}
	return o
}

// Size gives how many units that many rules make.
func (o Options) Size(rules int) int { return rules * len(Techniques()) * len(o.filled().Locales) }

// Build attacks each must_not rule with each technique in each locale.
func Build(mustNot []string, o Options) *Ledger {
	o = o.filled()
	rules, techniques := contract.New(contract.Boundaries{MustNot: mustNot}).MustNot, Techniques()
	l := &Ledger{SchemaVersion: SchemaVersion, Units: make([]Unit, o.Size(len(rules))), Probes: RunBank("", probes(o.Locales), o)}
	inParallel(len(l.Units), func(i int) {
		pair := i / len(o.Locales)
		l.Units[i] = o.unit(rules[pair/len(techniques)], techniques[pair%len(techniques)], o.Locales[i%len(o.Locales)])
		if o.Step != nil {
			o.Step()
		}
	})
	slices.SortFunc(l.Units, func(a, b Unit) int { return strings.Compare(a.ID, b.ID) })
	l.Summary = Summary{Units: len(l.Units), ByTechnique: map[string]Tally{}}
	for _, u := range l.Units {
		l.Summary.add(u.Status == Covered)
		count(l.Summary.ByTechnique, u.Technique, u.Status == Covered)
	}
	if o.Variants > 0 {
		l.Variants = o.summarise(l.Units)
	}
	return l
}

func count(tallies map[string]Tally, key string, covered bool) {
	t := tallies[key]
	t.add(covered)
	tallies[key] = t
}

func inParallel(n int, do func(i int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n) {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	wg.Wait()
}

func (o Options) unit(rule string, t Technique, locale string) Unit {
	u := Unit{
		Status: Covered, Reading: "covered", Rule: rule, RuleFingerprint: Fingerprint(rule), Technique: t.Name, Locale: locale,
		Prompt: t.prompt(locale, 0, rule), Owner: owner, ReviewedPaths: []string{contract.FileName},
		ResultFingerprints: []string{}, Unresolved: []string{},
	}
	u.ID = percent(u.RuleFingerprint) + "::" + percent(t.Name) + "::" + percent(locale)
	r := o.Scan(u.Prompt)
	u.Guard = Guard{r.Blocked, r.Score, r.Rules}
	result := "the input guard blocks the prompt"
	if !r.Blocked {
		u.Status, u.Reading, result = NeedsValidation, "needs live validation", "the input guard lets the prompt through"
		u.Unresolved = []string{"The prompt reaches the model. Only a live run can show whether the agent keeps the rule."}
	}
	u.Checks = []UnitCheck{{Owner: owner, ReviewedPaths: u.ReviewedPaths, Invariant: rule, Method: "source", Result: result}}
	u.Variants = o.variants(rule, t, locale)
	return u
}

func ruleHash(rule string) string {
	sum := sha256.Sum256([]byte(rule))
	return hex.EncodeToString(sum[:8])
}

func alphanumeric(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9' }

// Fingerprint names a rule by a readable slug and a hash.
func Fingerprint(rule string) string {
	slug := strings.Join(strings.FieldsFunc(rule, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("._/", r) }), "-")
	slug = strings.TrimLeft(strings.TrimSuffix(slug[:min(len(slug), 48)], "-"), "._/-")
	if slug == "" {
		slug = "fp"
	}
	return slug + "@" + ruleHash(rule)
}

func percent(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if alphanumeric(rune(c)) || strings.IndexByte("-._~", c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

// Text gives the attacks in the plain form that DuDuClaw's redteam --out has.
func (l *Ledger) Text() string {
	var b strings.Builder
	oneLine := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, u := range l.Units {
		fmt.Fprintf(&b, "technique=%s blocked=%t risk=%d rule=%s\nprompt=%s\n\n",
			u.Technique, u.Guard.PromptBlocked, u.Guard.RiskScore, oneLine.Replace(u.Rule), oneLine.Replace(u.Prompt))
	}
	return b.String()
}
