package editor

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"remit/internal/contract"
	"remit/internal/journal"
	"remit/internal/secret"
)

// Person is who asks for a change, with their rights for the agent.
type Person struct {
	Name         string
	Source       string // dashboard or api
	Owner, Admin bool
}

// Rights reads a person's rights afresh. It is called inside the write lock, so
// that one who has just lost them saves nothing.
type Rights func() (Person, error)

// The actions of a Change.
const (
	Check           = "check"
	Confirm         = "confirm"
	RequestApproval = "request_approval"
)

// Change is a call of contract.update.
type Change struct {
	Agent string
	Draft contract.Boundaries
	// BaseHash is the hash of the file that the draft began from, empty if there was none.
	BaseHash        string
	Action          string
	AnalysisID      string
	Reason          string
	AcknowledgeRisk bool
}

// The statuses of an Outcome.
const (
	Applied           = "applied"
	Unchanged         = "unchanged"
	NeedsConfirmation = "needs_confirmation"
	Blocked           = "blocked"
	Rejected          = "rejected"
	Conflict          = "conflict"
	PendingApproval   = "pending_approval"
)

// Outcome is the answer of contract.update.
type Outcome struct {
	Status  string `json:"status"`
	Agent   string `json:"agent_id"`
	File    string `json:"file"`
	Success bool   `json:"success,omitempty"`
	Message string `json:"message"`
	*contract.Boundaries
	Review      *Review   `json:"review,omitempty"`
	Hash        string    `json:"hash,omitempty"`
	VersionID   string    `json:"version_id,omitempty"`
	CurrentHash *string   `json:"current_hash,omitempty"`
	ApprovalID  string    `json:"approval_id,omitempty"`
	Coverage    *Coverage `json:"contract_coverage,omitempty"`
}

// Review says why a change was not simply saved, and what can be done about it.
type Review struct {
	AnalysisID string    `json:"analysis_id,omitempty"`
	Verdict    string    `json:"verdict"`
	Basis      string    `json:"basis"`
	Summary    string    `json:"summary"`
	Reasons    []Finding `json:"reasons"`
	CanConfirm bool      `json:"can_confirm"`
	CanRequest bool      `json:"can_request_approval"`
}

// Errors that callers act on. Their text may be shown.
var (
	ErrNotOwner = errors.New("this needs the agent's owner or an admin")
	ErrNotAdmin = errors.New("this needs an admin")
	ErrAction   = errors.New("action must be check, confirm or request_approval")
	ErrReason   = fmt.Errorf("give a reason of %d to %d characters", MinReason, MaxReason)
	ErrRisk     = errors.New("this change was blocked; to save it anyway, acknowledge the risk")
	ErrAnalysis = errors.New("the analysis_id is unknown, spent, expired or for another change; check the change again")
	ErrTooMany  = errors.New("too many changes are in hand; wait a minute, or have an admin settle those that are waiting")
)

// The limits on a reason, in characters.
const (
	MinReason = 4
	MaxReason = 1000
)

// CheckReason refuses a reason that says nothing, or too much.
func CheckReason(reason string) error {
	if n := utf8.RuneCountInString(strings.TrimSpace(reason)); n < MinReason || n > MaxReason {
		return ErrReason
	}
	return nil
}

// Update is contract.update. A change that passes is saved at once. Any other
// gets an analysis id, with which it can be confirmed or sent to an admin.
func (e *Editor) Update(rights Rights, c Change) (*Outcome, error) {
	c.Action, c.Reason = cmp.Or(c.Action, Check), strings.TrimSpace(c.Reason)
	if !slices.Contains([]string{Check, Confirm, RequestApproval}, c.Action) {
		return nil, ErrAction
	} else if (c.Action != Check || utf8.RuneCountInString(c.Reason) > MaxReason) && CheckReason(c.Reason) != nil {
		return nil, ErrReason
	}
	c.Reason = secret.Redact(c.Reason)
	e.writing.Lock()
	defer e.writing.Unlock()
	who, err := rights()
	if err != nil {
		return nil, err
	} else if !who.Owner {
		return nil, ErrNotOwner
	}
	now, err := e.Get(c.Agent)
	if err != nil {
		return nil, err
	} else if c.BaseHash != now.Hash {
		return conflict(now), nil
	}
	switch p := e.Plan(now, c.Draft, who.Admin); {
	case p.Rejected:
		out := reviewed(Rejected, now, p, who)
		return out, e.raise(RefusedEvent, journal.Warning, now.Name, who, map[string]any{"reason": secret.Redact(out.Message)})
	case p.Unchanged:
		return saved(Unchanged, "nothing has changed", now.Name, now.Hash, p), nil
	case c.Action != Check:
		return e.followUp(who, now, p, c)
	case p.Verdict == Pass:
		return e.apply(who, now, p, Version{Reason: c.Reason})
	default:
		return e.hold(who, now, p)
	}
}

func conflict(now *Current) *Outcome {
	return &Outcome{
		Status: Conflict, Agent: now.Name, File: "contract", CurrentHash: &now.Hash,
		Message: "someone else has changed this contract since it was read; read it again",
	}
}

func saved(status, message, name, hash string, p *Plan) *Outcome {
	return &Outcome{Status: status, Agent: name, File: "contract", Success: true, Message: message, Boundaries: &p.draft, Hash: hash, Coverage: &p.After}
}

func reviewed(status string, now *Current, p *Plan, who Person) *Outcome {
	summary := p.Findings[0].Message
	if more := len(p.Findings) - 1; more > 0 {
		summary += fmt.Sprintf(" (and %d more)", more)
	}
	return &Outcome{Status: status, Agent: now.Name, File: "contract", Message: summary, Review: &Review{
		Verdict: p.Verdict, Basis: "rules", Summary: summary, Reasons: p.Findings,
		CanConfirm: !p.Rejected && (who.Admin || p.Verdict == Warn), CanRequest: !p.Rejected && !who.Admin,
	}}
}

// An analysis ties a confirmation to the person, the file and the draft that were checked.
type analysis struct {
	ID, Agent, Base, Draft string
	Time                   time.Time
	Spent                  bool
}

const (
	analysisKind    = "contract-analyses"
	analysisLife    = 15 * time.Minute
	analysesAMinute = 10
)

func (e *Editor) analyses(who Person, change func([]analysis) ([]analysis, error)) error {
	return amend(e.Policy.Store, analysisKind, hash([]byte(who.Name)), func(all []analysis) ([]analysis, error) {
		return change(slices.DeleteFunc(all, func(a analysis) bool { return e.Now().Sub(a.Time) > analysisLife }))
	})
}

func (e *Editor) hold(who Person, now *Current, p *Plan) (*Outcome, error) {
	out := reviewed(NeedsConfirmation, now, p, who)
	out.Review.AnalysisID = rand.Text()
	err := e.analyses(who, func(all []analysis) ([]analysis, error) {
		if n := len(all) - analysesAMinute; n >= 0 && e.Now().Sub(all[n].Time) < time.Minute {
			return nil, ErrTooMany
		}
		return append(all, analysis{out.Review.AnalysisID, now.Name, now.Hash, hash(p.text), e.Now(), false}), nil
	})
	if err == nil && p.Verdict == Block {
		out.Status = Blocked
		err = e.raise(RefusedEvent, journal.Warning, now.Name, who, map[string]any{"reason": secret.Redact(out.Message)})
	}
	return out, err
}

func (e *Editor) followUp(who Person, now *Current, p *Plan, c Change) (*Outcome, error) {
	if c.Action == Confirm && p.Verdict == Block {
		if !who.Admin {
			return nil, errors.Join(ErrNotAdmin, e.raise(RefusedEvent, journal.Warning, now.Name, who, map[string]any{"reason": "only an admin can confirm a blocked change"}))
		} else if !c.AcknowledgeRisk {
			return nil, ErrRisk
		}
	}
	err := e.analyses(who, func(all []analysis) ([]analysis, error) {
		switch i := slices.IndexFunc(all, func(a analysis) bool { return a.ID == c.AnalysisID && a.Agent == now.Name && !a.Spent }); {
		case i >= 0 && all[i].Base != now.Hash:
			return nil, journal.ErrChanged
		case i < 0 || all[i].Draft != hash(p.text):
			return nil, ErrAnalysis
		default:
			all[i].Spent = true
			return all, nil
		}
	})
	switch {
	case errors.Is(err, journal.ErrChanged):
		return conflict(now), nil
	case err != nil:
		return nil, err
	case c.Action == RequestApproval:
		return e.file(who, now, p, c.Reason)
	}
	return e.apply(who, now, p, Version{Reason: c.Reason})
}

// apply saves a plan. The version needs only its Reason and AskedBy.
func (e *Editor) apply(who Person, now *Current, p *Plan, v Version) (*Outcome, error) {
	// The old text is kept first: with a store that cannot be written, nothing changes unrecorded.
	if err := e.keepFound(now); err != nil {
		return nil, err
	}
	if err := e.Policy.Save(now.fileName(), now.file, p.text); errors.Is(err, journal.ErrChanged) {
		if now, err = e.Get(now.Name); err != nil {
			return nil, err
		}
		return conflict(now), nil
	} else if err != nil {
		return nil, err
	}
	v.ID, v.Time, v.By, v.Hash, v.Text, v.Loosened = newID(), e.Now().UTC(), who.Name, hash(p.text), string(p.text), p.Loosens()
	out := saved(Applied, "the contract is saved and in force", now.Name, v.Hash, p)
	out.VersionID = v.ID
	severity := journal.Info
	if p.Verdict != Pass {
		severity = journal.Warning
	}
	return out, errors.Join(e.keep(now.Name, v), e.raise(ChangedEvent, severity, now.Name, who, map[string]any{
		"old_hash": now.Hash, "new_hash": v.Hash, "version_id": v.ID, "loosened": v.Loosened, "reason": v.Reason, "requested_by": v.AskedBy,
	}))
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }
