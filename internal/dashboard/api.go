package dashboard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"

	"remit/internal/agent"
	"remit/internal/contract"
	"remit/internal/editor"
	"remit/internal/server"
	"remit/internal/strictjson"
)

func (d *Dashboard) apiRoutes() []server.Route {
	return []server.Route{
		{Pattern: "GET /v1/agents/{agent}/contract", Role: server.Viewer, Handle: d.contractGet},
		{Pattern: "PUT /v1/agents/{agent}/contract", Role: server.Owner, Handle: d.contractUpdate},
		{Pattern: "GET /v1/contract-requests", Role: server.Operator, Handle: d.listRequests},
		{Pattern: "POST /v1/contract-requests/{id}/approve", Role: server.Admin, Handle: d.settleRequest(true)},
		{Pattern: "POST /v1/contract-requests/{id}/refuse", Role: server.Admin, Handle: d.settleRequest(false)},
	}
}

var errNoAgent = server.Errorf(http.StatusNotFound, "there is no such agent, or you are not bound to it")

var statuses = map[error]int{
	editor.ErrNotOwner: http.StatusForbidden, editor.ErrNotAdmin: http.StatusForbidden,
	editor.ErrAction: http.StatusBadRequest, editor.ErrReason: http.StatusBadRequest, editor.ErrRisk: http.StatusBadRequest,
	editor.ErrAnalysis: http.StatusConflict, editor.ErrTooMany: http.StatusTooManyRequests, editor.ErrNoRequest: http.StatusNotFound,
}

// shown turns the editor's refusals into errors that a client may see.
func shown(err error) error {
	if errors.Is(err, agent.ErrUnknown) {
		return errNoAgent
	}
	for known, status := range statuses {
		if errors.Is(err, known) {
			return server.Errorf(status, "%v", known)
		}
	}
	return err
}

// contractOf gives an agent's contract to one who has a role for it.
func (d *Dashboard) contractOf(c *server.Caller, name string, role server.Role) (*editor.Current, error) {
	if !agent.ValidName(name) || !c.Sees(name) {
		return nil, errNoAgent
	} else if !c.May(role, name) {
		return nil, server.Errorf(http.StatusForbidden, "this needs the role %s for the agent", role)
	}
	now, err := d.editor.Get(name)
	return now, shown(err)
}

func (d *Dashboard) rights(r *server.Request, agent, source string) editor.Rights {
	return func() (editor.Person, error) {
		c, err := d.server.Identify(r.Request)
		if c == nil {
			return editor.Person{}, err
		}
		return editor.Person{Name: c.Name, Source: source, Owner: c.May(server.Owner, agent), Admin: c.May(server.Admin, agent)}, err
	}
}

func (d *Dashboard) contractGet(w http.ResponseWriter, r *server.Request) error {
	now, err := d.contractOf(r.Caller, r.PathValue("agent"), server.Viewer)
	if err != nil {
		return err
	}
	got := struct {
		Agent string `json:"agent_id"`
		contract.Boundaries
		Hash  string `json:"hash"`
		Fault string `json:"fault,omitempty"`
	}{Agent: now.Name, Boundaries: contract.New(now.Contract.Boundaries).Boundaries, Hash: now.Hash}
	if now.Unknown {
		// Empty lists would say that the agent has no rules.
		return server.Errorf(http.StatusConflict, "the agent's files cannot be read, so it fails closed: %v; to replace its contract, give the base_hash %q", now.Fault, now.Hash)
	} else if now.Fault != nil {
		got.Fault = now.Fault.Error()
	}
	return server.JSON(w, http.StatusOK, got)
}

// readChange takes no key but its own: a misspelt list would read as an empty one.
func readChange(object map[string]any, now *editor.Current) (editor.Change, error) {
	c := editor.Change{Agent: now.Name, Draft: contract.Boundaries{BlockMessage: now.Contract.BlockMessage}}
	named := now.Name
	places := map[string]any{
		"agent_id": &named, "must_not": &c.Draft.MustNot, "must_always": &c.Draft.MustAlways, "max_tool_calls_per_turn": &c.Draft.MaxCalls,
		"block_message": &c.Draft.BlockMessage, "base_hash": &c.BaseHash, "action": &c.Action, "analysis_id": &c.AnalysisID,
		"reason": &c.Reason, "acknowledge_risk": &c.AcknowledgeRisk,
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if places[key] == nil {
			return c, fmt.Errorf("%q is not a key of contract.update", key)
		} else if want := fill(places[key], object[key]); want != "" {
			return c, fmt.Errorf("%s must be %s", key, want)
		}
	}
	if c.Draft.MustNot == nil || c.Draft.MustAlways == nil {
		return c, errors.New("must_not and must_always are both needed, each a whole list")
	} else if named != now.Name {
		return c, errors.New("agent_id is not the agent in the path")
	} else if object["base_hash"] == nil {
		return c, errors.New("base_hash is needed, so that no newer edit is overwritten: send the hash that a GET of this path gives")
	}
	return c, nil
}

// fill puts a JSON value in its place, or says what it should have been. Null leaves the place alone.
func fill(place, value any) (want string) {
	text, ok := value.(string)
	if value == nil {
		return ""
	}
	switch p := place.(type) {
	case *string:
		*p, want = text, "a string"
	case *bool:
		*p, ok = value.(bool)
		want = "true or false"
	case *int:
		n, err := strconv.ParseFloat(string(strictjson.Append(nil, value)), 64)
		*p, ok, want = int(max(-1, min(n, math.MaxInt32))), err == nil && n == math.Trunc(n), "a whole number"
	case *[]string:
		var items []any
		items, ok = value.([]any)
		*p, want = []string{}, "a list of strings"
		for _, item := range items {
			text, isText := item.(string)
			*p, ok = append(*p, text), ok && isText
		}
	}
	if ok {
		return ""
	}
	return want
}

var outcomeStatuses = map[string]int{
	editor.PendingApproval: http.StatusAccepted, editor.Blocked: http.StatusForbidden, editor.Rejected: http.StatusUnprocessableEntity,
	editor.Conflict: http.StatusConflict, editor.NeedsConfirmation: http.StatusPreconditionRequired,
}

func sendOutcome(w http.ResponseWriter, out *editor.Outcome, err error) error {
	if err != nil {
		return shown(err)
	}
	return server.JSON(w, cmp.Or(outcomeStatuses[out.Status], http.StatusOK), out)
}

func (d *Dashboard) contractUpdate(w http.ResponseWriter, r *server.Request) error {
	now, err := d.contractOf(r.Caller, r.PathValue("agent"), server.Owner)
	if err != nil {
		return err
	}
	object, err := r.Object()
	if err != nil {
		return err
	}
	change, err := readChange(object, now)
	if err != nil {
		return server.Errorf(http.StatusBadRequest, "%v", err)
	}
	out, err := d.editor.Update(d.rights(r, now.Name, "api"), change)
	return sendOutcome(w, out, err)
}

func (d *Dashboard) listRequests(w http.ResponseWriter, r *server.Request) error {
	all, err := d.changes(r.Caller)
	if err != nil {
		return err
	}
	return server.JSON(w, http.StatusOK, map[string]any{"requests": all})
}

func (d *Dashboard) settleRequest(approve bool) func(http.ResponseWriter, *server.Request) error {
	return func(w http.ResponseWriter, r *server.Request) error {
		out, err := d.editor.Settle(d.rights(r, "", "api"), r.PathValue("id"), approve)
		return sendOutcome(w, out, err)
	}
}
