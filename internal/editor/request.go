package editor

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"remit/internal/agent"
	"remit/internal/contract"
	"remit/internal/journal"
)

const requestKind = "contract-requests"

// RequestLife is how long a request waits, and MaxRequests how many may for one agent.
const (
	RequestLife = 7 * 24 * time.Hour
	MaxRequests = 20
)

// Request is a change that waits for an admin.
type Request struct {
	ID       string              `json:"id"`
	Agent    string              `json:"agent_id"`
	By       string              `json:"by"`
	Reason   string              `json:"reason"`
	Time     time.Time           `json:"time"`
	BaseHash string              `json:"base_hash"`
	Draft    contract.Boundaries `json:"contract"`
	Findings []Finding           `json:"reasons"`
	Diff     string              `json:"diff"`
}

// ErrNoRequest says that a request was settled, has expired or never was.
var ErrNoRequest = errors.New("no such request is waiting")

func (e *Editor) expired(r Request) bool { return e.Now().Sub(r.Time) > RequestLife }

func (e *Editor) file(who Person, now *Current, p *Plan, reason string) (*Outcome, error) {
	r := Request{newID(), now.Name, who.Name, reason, e.Now().UTC(), now.Hash, p.draft, p.Findings, p.Diff}
	err := amend(e.Policy.Store, requestKind, r.Agent, func(all []Request) ([]Request, error) {
		all = slices.DeleteFunc(all, func(old Request) bool { return e.expired(old) || old.By == r.By && old.Diff == r.Diff })
		if len(all) >= MaxRequests {
			return nil, ErrTooMany
		}
		return append(all, r), nil
	})
	if err != nil {
		return nil, err
	}
	out := &Outcome{Status: PendingApproval, Agent: r.Agent, File: "contract", ApprovalID: r.ID, Message: "the change waits for an admin; the contract is as it was"}
	return out, e.raise(RequestedEvent, journal.Warning, r.Agent, who, map[string]any{"approval_id": r.ID, "reason": reason})
}

// Requests gives what is waiting, oldest first.
func (e *Editor) Requests() ([]Request, error) {
	names, err := e.Policy.Store.Keys(requestKind)
	all := []Request{}
	for _, name := range names {
		some, _, err := list[Request](e.Policy.Store, requestKind, name)
		if err != nil {
			return nil, err
		}
		all = append(all, slices.DeleteFunc(some, e.expired)...)
	}
	slices.SortFunc(all, func(a, b Request) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	return all, err
}

// Refused is the status of a request that an admin turned down.
const Refused = "refused"

// Settle approves or refuses a request, which then no longer waits. One whose
// contract has changed since is not applied: its outcome is Conflict.
func (e *Editor) Settle(rights Rights, id string, approve bool) (*Outcome, error) {
	e.writing.Lock()
	defer e.writing.Unlock()
	who, err := rights()
	if err != nil {
		return nil, err
	} else if !who.Admin {
		return nil, ErrNotAdmin
	}
	r, err := e.take(id)
	if err != nil {
		return nil, err
	}
	out := &Outcome{Status: Refused, Agent: r.Agent, File: "contract", Message: "an admin refused the request"}
	if approve {
		now, err := e.Get(r.Agent)
		if errors.Is(err, agent.ErrUnknown) {
			return nil, ErrNoRequest
		} else if err != nil {
			return nil, err
		}
		switch p := e.Plan(now, r.Draft, true); {
		case now.Hash != r.BaseHash:
			out = conflict(now)
		case p.Rejected:
			out = reviewed(Rejected, now, p, who)
		default:
			return e.apply(who, now, p, Version{Reason: r.Reason, AskedBy: r.By})
		}
	}
	return out, e.raise(RefusedEvent, journal.Warning, r.Agent, who, map[string]any{"approval_id": r.ID, "requested_by": r.By, "reason": out.Message})
}

// take removes a request, so that of two admins only one settles it.
func (e *Editor) take(id string) (Request, error) {
	named := func(r Request) bool { return r.ID == id }
	all, err := e.Requests()
	i := slices.IndexFunc(all, named)
	if i < 0 {
		return Request{}, cmp.Or(err, ErrNoRequest)
	}
	return all[i], amend(e.Policy.Store, requestKind, all[i].Agent, func(some []Request) ([]Request, error) {
		if !slices.ContainsFunc(some, named) {
			return nil, ErrNoRequest
		}
		return slices.DeleteFunc(some, named), nil
	})
}
