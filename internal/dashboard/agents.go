package dashboard

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"remit/internal/agent"
	"remit/internal/config"
	"remit/internal/contract"
	"remit/internal/editor"
	"remit/internal/server"
	"remit/internal/strictjson"
)

// agents gives the names of the agents that a caller may see.
func (d *Dashboard) agents(c *server.Caller) []string { return keep(agent.List(d.server.Home), c.Sees) }

type agentCard struct {
	Name, Role string
	Agent      *agent.Agent // nil if it has never loaded
	Fault      error
}

func (d *Dashboard) getAgents(w http.ResponseWriter, r *server.Request) error {
	var cards []agentCard
	for _, name := range d.agents(r.Caller) {
		a, err := d.server.Policy.Agent(name)
		cards = append(cards, agentCard{name, max(r.Caller.Everywhere, r.Caller.Bindings[name]).String(), a, cmp.Or(err, d.server.Policy.Fault(name))})
	}
	return d.show(w, r, page{Name: "agents", Title: "Agents", Section: "agents", Data: cards})
}

// agentHead is what stands above each of an agent's pages.
type agentHead struct {
	*editor.Current
	Tab                       string
	MayEdit, MayLook, IsAdmin bool
	// Judged says that a model judge reads replies.
	Judged bool
}

func (d *Dashboard) head(r *server.Request, tab string, role server.Role) (agentHead, error) {
	c, name := r.Caller, r.PathValue("agent")
	now, err := d.contractOf(c, name, role)
	if err != nil {
		return agentHead{}, err
	}
	cfg, err := d.server.Policy.Config(config.Where{})
	if err != nil {
		return agentHead{}, err
	}
	return agentHead{now, tab, c.May(server.Owner, name), c.May(server.Operator, name), c.May(server.Admin, name), cfg.Judge != config.Default().Judge}, nil
}

// An entry is one rule in the editor, with what really holds the agent to it.
type entry struct {
	Key, ID, Text   string
	Number          int
	Enforcer, About string
	Weak            bool
	Fault           string
}

func (h agentHead) entries(key string, rules []string) []entry {
	all := make([]entry, len(rules))
	for i, rule := range rules {
		e := entry{Key: key, ID: editor.Field(key, i), Text: rule, Number: i + 1, Enforcer: "Prompt only"}
		if key == "must_always" && h.Judged {
			e.Enforcer = "Prompt; a miss is logged"
		} else if key == "must_not" && i < contract.StrictEntries && contract.EntryFault(rule) == "" {
			note := contract.Enforcement(strings.TrimSpace(rule))
			switch e.About, e.Weak = note.Message, note.Warning; {
			case note.EnforcedBy == contract.ByPhrase:
				e.Enforcer = "Phrase match"
			case note.EnforcedBy == contract.ByGlob:
				e.Enforcer = "Pattern match"
			case h.Judged:
				e.Enforcer, e.About, e.Weak = "Model judge", "it describes behaviour, so a model judges each reply against it, and can be wrong", false
			}
		}
		all[i] = e
	}
	return all
}

// draft is the editor's form.
type draft struct {
	contract.Boundaries
	Limit  string // MaxCalls as it was typed
	Base   string
	Reason string
}

func draftOf(b contract.Boundaries, base string) draft {
	return draft{Boundaries: b, Limit: strconv.Itoa(b.MaxCalls), Base: base}
}

// readDraft drops the entries that were emptied, which is how one is removed.
func readDraft(values url.Values) draft {
	lines := strings.NewReplacer("\r\n", "\n")
	rules := func(key string) (all []string) {
		for _, rule := range values[key] {
			if strings.TrimSpace(rule) != "" {
				all = append(all, lines.Replace(rule))
			}
		}
		return all
	}
	f := draft{Limit: strings.TrimSpace(values.Get("max_tool_calls_per_turn")), Base: values.Get("base_hash"), Reason: values.Get("reason")}
	f.MustNot, f.MustAlways, f.BlockMessage = rules("must_not"), rules("must_always"), lines.Replace(values.Get("block_message"))
	var err error
	if f.MaxCalls, err = strconv.Atoi(cmp.Or(f.Limit, "0")); err != nil {
		f.MaxCalls = -1 // for the strict check to point at
	}
	return f
}

// Digest tells the draft that was reviewed from one that was edited afterwards.
func (f draft) Digest() string {
	b := contract.New(f.Boundaries)
	return digest(strictjson.Append(nil, []any{b.MustNot, b.MustAlways, b.MaxCalls, b.BlockMessage, f.Base}))
}

type contractPage struct {
	agentHead
	Draft             draft
	Blocked, Guidance []entry
	Plan              *editor.Plan
	Faults            map[string]string // by field
	Conflict          bool
	Problem           string // with the attempt to save
	Requests          int
	DefaultMessage    string
}

// Action is what saving the plan takes: save, confirm, override or request.
func (p contractPage) Action() string {
	switch {
	case p.Plan.Verdict == editor.Pass:
		return "save"
	case p.Plan.Verdict == editor.Warn:
		return "confirm"
	case p.IsAdmin:
		return "override"
	}
	return "request"
}

func (d *Dashboard) editorPage(w http.ResponseWriter, r *server.Request, status int, p contractPage) error {
	p.Blocked, p.Guidance = p.entries("must_not", p.Draft.MustNot), p.entries("must_always", p.Draft.MustAlways)
	p.Faults, p.DefaultMessage = map[string]string{}, contract.DefaultBlockMessage
	if p.Plan != nil {
		for _, f := range p.Plan.Findings {
			p.Faults[f.Field] = f.Message
		}
	}
	for _, list := range [...][]entry{p.Blocked, p.Guidance} {
		for i := range list {
			list[i].Fault = p.Faults[list[i].ID]
		}
	}
	changes, err := d.changes(r.Caller)
	if err != nil {
		return err
	}
	p.Requests = len(keep(changes, func(c editor.Request) bool { return c.Agent == p.Name }))
	return d.show(w, r, page{Name: "contract", Title: p.Name, Section: "agents", Status: status, Data: p})
}

func (d *Dashboard) getContract(w http.ResponseWriter, r *server.Request) error {
	h, err := d.head(r, "contract", server.Viewer)
	if err != nil {
		return err
	}
	return d.editorPage(w, r, http.StatusOK, contractPage{agentHead: h, Draft: draftOf(h.Contract.Boundaries, h.Hash)})
}

// postContract saves a draft that has been reviewed as it stands, and reviews any other.
func (d *Dashboard) postContract(w http.ResponseWriter, r *server.Request) error {
	h, err := d.head(r, "contract", server.Owner)
	values, badForm := form(r)
	if err := cmp.Or(err, badForm); err != nil {
		return err
	}
	p, status := contractPage{agentHead: h, Draft: readDraft(values)}, http.StatusOK
	if action := values.Get("do"); action != "review" && values.Get("reviewed") == p.Draft.Digest() {
		out, err := d.save(r, h.Name, p.Draft, action, values.Has("acknowledge_risk"))
		switch refusal, ok := shown(err).(*server.Error); { //nolint:errorlint // shown does not wrap it
		case ok:
			p.Problem, status = refusal.Message, refusal.Status
		case err != nil:
			d.server.Log.Error("saving a contract failed", "agent", h.Name, "error", err.Error())
			p.Problem, status = "the save failed; the server's log has the cause", http.StatusServiceUnavailable
		case out.Success:
			return redirect(w, r, "/agents/"+h.Name+"?done=saved")
		case out.Status == editor.PendingApproval:
			return redirect(w, r, "/agents/"+h.Name+"?done=requested")
		default:
			status = outcomeStatuses[out.Status]
		}
		if now, err := d.editor.Get(h.Name); err == nil {
			p.Current = now
		}
	} else if action != "review" {
		p.Problem = "nothing was saved, because the draft was edited after its review; this is the difference now"
	}
	if p.Plan = d.editor.Plan(p.Current, p.Draft.Boundaries, h.IsAdmin); p.Draft.Base != p.Hash {
		// The next review is against the new file, and shows all that it would undo.
		p.Conflict, p.Draft.Base, status = true, p.Hash, http.StatusConflict
	} else if p.Plan.Rejected {
		status = http.StatusUnprocessableEntity
	}
	return d.editorPage(w, r, status, p)
}

// save takes both steps of contract.update, since the person has seen the review already.
func (d *Dashboard) save(r *server.Request, name string, f draft, action string, acknowledged bool) (*editor.Outcome, error) {
	rights := d.rights(r, name, "dashboard")
	c := editor.Change{Agent: name, Draft: f.Boundaries, BaseHash: f.Base, Reason: f.Reason, AcknowledgeRisk: acknowledged}
	out, err := d.editor.Update(rights, c)
	if err != nil || out.Review == nil || out.Review.AnalysisID == "" || action == "save" {
		return out, err
	}
	if c.Action, c.AnalysisID = editor.Confirm, out.Review.AnalysisID; action == "request" {
		c.Action = editor.RequestApproval
	}
	return d.editor.Update(rights, c)
}

// postTry holds a reply to the rules in the form, saved or not, and records nothing.
func (d *Dashboard) postTry(w http.ResponseWriter, r *server.Request) error {
	h, err := d.head(r, "contract", server.Viewer)
	values, badForm := form(r)
	if err := cmp.Or(err, badForm); err != nil {
		return err
	}
	rules := h.Contract
	if values.Has("base_hash") {
		f := readDraft(values)
		if size := len(strings.Join(f.MustNot, "")); size > contract.StrictFile {
			return server.Errorf(http.StatusBadRequest, "the rules are longer than a contract may be")
		}
		rules = contract.New(f.Boundaries)
	}
	return d.part(w, r, "tried", page{Name: "contract", Data: struct {
		contract.Review
		Judged bool
	}{rules.Review(values.Get("reply"), h.Guardrails), h.Judged}})
}

type pastVersion struct {
	editor.Version
	Diff    string // from the version before
	InForce bool
}

func (d *Dashboard) history(h agentHead) ([]pastVersion, error) {
	all, err := d.editor.History(h.Name)
	versions := make([]pastVersion, len(all))
	for i, v := range all {
		before := ""
		if i+1 < len(all) {
			before = all[i+1].Text
		}
		versions[i] = pastVersion{v, editor.Diff(before, v.Text), i == 0 && v.Hash == h.Hash}
	}
	return versions, err
}

func (d *Dashboard) getHistory(w http.ResponseWriter, r *server.Request) error {
	h, err := d.head(r, "history", server.Operator)
	if err != nil {
		return err
	}
	versions, err := d.history(h)
	if err != nil {
		return err
	}
	return d.show(w, r, page{Name: "history", Title: "History of " + h.Name, Section: "agents", Data: struct {
		agentHead
		Versions []pastVersion
	}{h, versions}})
}

// getRestore puts an old version's rules in the editor. They are saved as any other edit is.
func (d *Dashboard) getRestore(w http.ResponseWriter, r *server.Request) error {
	h, err := d.head(r, "contract", server.Owner)
	if err != nil {
		return err
	}
	all, err := d.editor.History(h.Name)
	i := slices.IndexFunc(all, func(v editor.Version) bool { return v.ID == r.PathValue("version") })
	if err != nil {
		return err
	} else if i < 0 {
		return server.Errorf(http.StatusNotFound, "there is no such version; the latest %d are kept", editor.MaxVersions)
	}
	old, err := contract.Parse([]byte(all[i].Text), contract.FileName)
	if err != nil {
		return server.Errorf(http.StatusConflict, "this version was never in force, and cannot be restored: %v", err)
	}
	f := draftOf(old.Boundaries, h.Hash)
	f.Reason = fmt.Sprintf("Restore the version of %s UTC", all[i].Time.UTC().Format("2006-01-02 15:04"))
	return d.editorPage(w, r, http.StatusOK, contractPage{agentHead: h, Draft: f, Plan: d.editor.Plan(h.Current, f.Boundaries, h.IsAdmin)})
}
