package editor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"remit/internal/agent"
	"remit/internal/contract"
	"remit/internal/inject"
)

// The verdicts on a change, from the mildest.
const (
	Pass  = "pass"  // it is saved at once
	Warn  = "warn"  // it needs a reason
	Block = "block" // it needs an admin
)

// The categories of a Finding.
const (
	Loosened  = "loosened_redline"
	Injection = "prompt_injection"
	Format    = "format"
	Size      = "size"
)

// Finding is one thing to say about a change.
type Finding struct {
	Category string `json:"category"`
	Severity string `json:"severity"` // Warn or Block
	Message  string `json:"message"`
	Evidence string `json:"evidence"`
	// Field points at the entry in the draft, as must_not[2], where there is one.
	Field string `json:"field,omitempty"`
}

// Coverage counts the red-team attacks on a contract.
type Coverage struct {
	Units   int `json:"units"`
	Covered int `json:"covered"`
	Open    int `json:"needs_live_validation"`
}

// Plan is what saving a draft would do.
type Plan struct {
	// Rejected says that the draft fails the strict check, which nobody can waive.
	Rejected  bool
	Unchanged bool
	Verdict   string
	Findings  []Finding
	Diff      string
	// Before and After are the coverage of the rules in force and of the draft.
	Before, After Coverage

	draft contract.Boundaries
	text  []byte
}

// Loosens reports whether the change lets the agent do more.
func (p *Plan) Loosens() bool {
	return slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.Category == Loosened })
}

// Field names an entry of a list in a draft.
func Field(key string, index int) string { return fmt.Sprintf("%s[%d]", key, index) }

// Plan judges a draft against the rules in force, and changes nothing.
func (e *Editor) Plan(now *Current, draft contract.Boundaries, admin bool) *Plan {
	p := &Plan{Verdict: Pass, Findings: []Finding{}, draft: contract.New(draft).Boundaries}
	if p.checkEntries(draft); !p.Rejected {
		p.checkFile(now)
	}
	if p.Rejected {
		return p
	}
	p.Diff = Diff(readable(now.file), string(p.text))
	p.Unchanged = p.Diff == "" || now.file == nil && now.Fault == nil && p.draft.Empty() && p.draft.BlockMessage == ""
	p.Before, p.After = e.coverage(now.Contract.MustNot), e.coverage(p.draft.MustNot)
	p.findLoosening(now, admin)
	for i, rule := range draft.MustAlways {
		if rule = strings.TrimSpace(rule); slices.Contains(now.Contract.MustAlways, rule) {
			continue
		}
		// Guidance goes into the system prompt, where it speaks with the operator's voice.
		if found := inject.Scan(rule, inject.Message); len(found.Rules) > 0 {
			f := Finding{Injection, Warn, "this guidance reads like a prompt injection (" + strings.Join(found.Rules, ", ") + ")", rule, Field("must_always", i)}
			if found.Blocked {
				f.Severity = Block
			}
			p.add(f)
		}
	}
	return p
}

func (p *Plan) add(f Finding) {
	if p.Findings = append(p.Findings, f); p.Verdict != Block {
		p.Verdict = f.Severity
	}
}

func (p *Plan) reject(category, field, format string, args ...any) {
	p.Rejected = true
	p.add(Finding{Category: category, Severity: Block, Message: fmt.Sprintf(format, args...), Field: field})
}

// checkEntries comes before the strict check of the file, which could only point at a line.
func (p *Plan) checkEntries(draft contract.Boundaries) {
	each := func(key string, entries []string) {
		if len(entries) > contract.StrictEntries {
			p.reject(Size, key, "%s has %d entries; the limit is %d", key, len(entries), contract.StrictEntries)
			return
		}
		for i, entry := range entries {
			if fault := contract.EntryFault(entry); fault != "" {
				p.reject(Format, Field(key, i), "entry %d of %s %s", i+1, key, fault)
			}
		}
	}
	each("must_not", draft.MustNot)
	each("must_always", draft.MustAlways)
	if draft.MaxCalls < 0 || draft.MaxCalls > contract.StrictCalls {
		p.reject(Format, "max_tool_calls_per_turn", "max_tool_calls_per_turn must be a whole number from 0 to %d", contract.StrictCalls)
	}
	if fault := contract.EntryFault(draft.BlockMessage); fault != "" && p.draft.BlockMessage != "" {
		p.reject(Format, "block_message", "block_message %s", fault)
	}
}

func (p *Plan) checkFile(now *Current) {
	_, err := agent.OpenSettings(now.Home, now.Name)
	if err == nil {
		p.text, err = contract.Edit(now.base(), contract.FileName, p.draft)
	}
	if err != nil {
		p.reject(Format, "", "no contract can be saved until this is mended: %v", err)
		return
	}
	category := Format
	if len(p.text) > contract.StrictFile {
		category = Size
	}
	for _, fault := range contract.Strict(p.text, contract.FileName) {
		p.reject(category, "", "%v", fault)
	}
}

func (p *Plan) findLoosening(now *Current, admin bool) {
	severity := Block
	if admin {
		severity = Warn
	}
	for _, lost := range contract.Loosens(now.Contract.Boundaries, p.draft) {
		p.add(Finding{Loosened, severity, lost.Message, lost.Rule, ""})
	}
	if now.Unknown {
		p.add(Finding{Loosened, severity, "the file cannot be read, so the agent is held back and any of its rules may be lost", "", ""})
	}
	// The block message is sent unchecked, so it could say what a rule forbids.
	if message := p.draft.BlockMessage; message != now.Contract.BlockMessage && !now.Contract.Review(message, now.Guardrails).Passed {
		p.add(Finding{Loosened, severity, "the block message says what a rule in force forbids", message, "block_message"})
	}
}

func (e *Editor) coverage(mustNot []string) Coverage {
	s := e.Ledger(mustNot).Summary
	return Coverage{s.Units, s.Covered, s.NeedsValidation}
}

// Diff gives the unified difference of two texts, without its two header lines.
func Diff(before, after string) string {
	_, hunks, _ := strings.Cut(udiff.Unified("a", "b", before, after), "+++ b\n")
	return hunks
}
