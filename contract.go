package remit

import (
	"errors"
	"fmt"
	"hash/fnv"
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/agent"
	"remit/internal/agentfile"
	"remit/internal/check"
	"remit/internal/config"
	"remit/internal/contract"
	"remit/internal/effect"
	"remit/internal/journal"
	"remit/internal/place"
	"remit/internal/textfile"
	"remit/internal/ticket"
	"remit/internal/trust"
)

// GatewayHost is the Options.Host of the model gateway, where every function
// call counts towards the contract's limit, and not only MCP calls.
const GatewayHost = "gateway"

const (
	contractLayer = "contract"
	unreadMessage = "⚠️ This reply was withheld because the agent's contract could not be read."

	// The session's counters.
	turnCalls = "turn calls"
	turnLast  = "turn last call" // Unix seconds
	turnKnown = "turn known"     // the door has shown a prompt
	toldTerms = "contract told"  // a hash of the prompt section that the agent has

	// turnPause ends a turn at a door that sees no prompts, as the MCP proxy.
	turnPause = 120 // seconds
)

type contractState struct{ loadedTerms *terms }

// terms is what the operator has laid down for the caller.
type terms struct {
	agent     *agent.Agent // nil if the caller has no folder
	contracts []heldContract
	// projectFiles are the project's contracts, whether or not they parse.
	projectFiles []string
	err          error
}

type heldContract struct {
	*contract.Contract
	// trusted says that the file's words may reach the agent and its users.
	trusted bool
}

// terms reads the agent's folder and the project's contracts, once an event.
// Where there are none it costs a failed lstat or two.
func (e *event) terms() *terms {
	if e.loadedTerms != nil {
		return e.loadedTerms
	}
	t := &terms{}
	e.loadedTerms = t
	own := ""
	if e.Agent != "" {
		own = slashed(agent.Dir(e.Home, e.Agent))
		if e.LoadAgent != nil {
			if t.agent, t.err = e.LoadAgent(e.Agent); t.agent != nil && t.agent.Contract.File != "" {
				t.contracts = append(t.contracts, heldContract{t.agent.Contract, true})
			}
		} else if t.agent, t.err = agent.OpenSettings(e.Home, e.Agent); t.agent != nil {
			if c, err := contract.Find(t.agent.ContractPath()); err != nil {
				t.err = err
			} else if c.File != "" {
				t.contracts = append(t.contracts, heldContract{c, true})
			}
		}
	}
	for _, dir := range e.contractDirs() {
		file := path.Join(dir, contract.FileName)
		if _, err := e.disk.Lstat(file); err != nil || own != "" && e.disk.Resolve(dir) == e.disk.Resolve(own) {
			continue
		}
		t.projectFiles = append(t.projectFiles, file)
		text, err := textfile.Read(e.disk.Target(file), contract.MaxFile)
		if err == nil {
			var c *contract.Contract
			if c, err = contract.Cached(text, file); err == nil {
				t.contracts = append(t.contracts, heldContract{c, trust.Store(e.Home).Has(file, text)})
			}
		}
		t.err = errors.Join(t.err, err)
	}
	return t
}

// contractDirs gives the folders in which a project may keep a contract: its
// root, where the session began, and beside each of its configs.
func (e *event) contractDirs() []string {
	began := slashed(e.session.Dir)
	dirs := slices.Compact([]string{e.places.Project, began})
	for _, file := range e.cfg.Files {
		dir := path.Dir(slashed(file.Path))
		if (place.Within(began, dir) || place.Within(e.dir, dir)) && dir != e.places.RemitHome && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// boundaries joins the contracts, or only those that are trusted.
func (t *terms) boundaries(trustedOnly bool) (b contract.Boundaries) {
	for _, c := range t.contracts {
		if c.trusted || !trustedOnly {
			b = b.Join(c.Boundaries)
		}
	}
	return b
}

// limit gives the lowest limit on calls in a turn, and the file that sets it.
func (t *terms) limit() (calls int, file string) {
	for _, c := range t.contracts {
		if c.MaxCalls > 0 && (calls == 0 || c.MaxCalls < calls) {
			calls, file = c.MaxCalls, c.File
		}
	}
	return calls, file
}

func (t *terms) guardrails() contract.Guardrails {
	if t.agent == nil {
		return contract.Guardrails{}
	}
	return t.agent.Guardrails
}

func (t *terms) forbidsWords() bool {
	return t.guardrails().Enabled || slices.ContainsFunc(t.contracts, func(c heldContract) bool { return len(c.MustNot) > 0 })
}

// review holds text to the guardrails and then to each contract. Why names the
// rules by number: hosts show it to the user, from whom their words are withheld.
func (t *terms) review(text string, rails contract.Guardrails) (r contract.Review, why string) {
	if r = new(contract.Contract).Review(text, rails); !r.Passed {
		return r, "is stopped by a " + r.Rules()[0]
	}
	for _, c := range t.contracts {
		if r = c.Review(r.Text, contract.Guardrails{}); r.Passed {
			continue
		}
		if r.Guardrail() {
			return r, "is stopped by a " + r.Rules()[0]
		}
		var numbers []string
		for _, rule := range r.Rules()[:min(len(r.Violations), maxListed)] {
			numbers = append(numbers, strconv.Itoa(slices.Index(c.MustNot, rule)+1))
		}
		r.Text = t.boundaries(true).Message()
		return r, "breaks must_not rule " + strings.Join(numbers, ", ") + " of " + c.File
	}
	return r, ""
}

// ChecksReplies reports whether Reply could change or withhold a reply in this
// session. A door that streams need hold nothing back otherwise.
func (g *Guard) ChecksReplies(session string) bool {
	checks := false
	g.run("reply", session, "", func(e *event) {
		checks, e.discard = e.terms().forbidsWords() || e.terms().err != nil || e.judgesMeaning(), true
	})
	return checks
}

func (e *event) contractStart() {
	t := e.terms()
	e.fail(t.err)
	for _, c := range t.contracts {
		if !c.trusted && !c.Empty() {
			e.notify("Remit enforces " + c.File + ", but keeps its words from the agent until you run `remit trust`.")
		}
	}
	delete(e.session.Counts, toldTerms) // a resumed or compacted session may have lost it
	e.tellContract()
}

// tellContract gives the agent its contract, unless it has this one already.
func (e *event) tellContract() {
	section := e.terms().boundaries(true).Prompt()
	if section == "" {
		return
	}
	h := fnv.New32a()
	_, _ = h.Write([]byte(section))
	if sum := int(h.Sum32()>>1) | 1; e.session.Counts[toldTerms] != sum {
		e.session.Counts[toldTerms] = sum
		e.tell(section)
	}
}

// contractPrompt begins a turn. A broken contract does not fail it, or the user
// could not even ask what is wrong; every call and reply does fail.
func (e *event) contractPrompt(Prompt) {
	delete(e.session.Counts, turnCalls)
	if calls, _ := e.terms().limit(); calls > 0 {
		e.session.Counts[turnKnown] = 1
	}
	e.tellContract()
}

func (e *event) contractCall() {
	t := e.terms()
	e.fail(t.err)
	files := agentfile.Guard{
		Disk: e.disk, Home: e.places.RemitHome, Caller: e.Agent, Contracts: t.projectFiles,
		CanModifyOwnSoul: t.agent != nil && t.agent.CanModifyOwnSoul,
	}
	if t.agent != nil {
		files.After = agentfile.Edited(e.call.Tool, e.call.Args)
		e.checkCapabilities(t.agent)
	}
	e.find(files.Findings(e.effects)...)
	for i, eff := range e.effects {
		if files.Own(eff) {
			e.effects[i].Traits |= effect.Keeps // or the harm check would ask about each rewrite
		}
	}
	if calls, file := t.limit(); calls > 0 && e.countsInTurn() && e.callsThisTurn() >= calls {
		e.find(check.Finding{
			Rule: check.Ticket, Effect: check.Whole, Layer: contractLayer, Code: "turn-limit",
			Reason: fmt.Sprintf("this turn has used all %d tool calls that max_tool_calls_per_turn allows in %s", calls, file),
			Next:   "Answer with what you have; the user's next message begins a new turn",
		})
	}
	if t.forbidsWords() {
		e.checkOutgoing(t)
	}
}

// checkCapabilities makes a ticket of the tool lists, which the call must meet
// as well as the config's.
func (e *event) checkCapabilities(a *agent.Agent) {
	c, about := a.Capabilities, e.record.Summary
	grant := config.Default()
	grant.Policy = config.Policy{
		File:  path.Join(slashed(a.Dir), agent.SettingsFile),
		Tools: config.Lists{Allow: agent.Globs(c.Allowed, about, true), Deny: agent.Globs(c.Denied, about, false)},
	}
	for _, glob := range agent.Globs(slices.Concat(c.Irreversible, c.NeedApproval), about, false) {
		grant.Rules = append(grant.Rules, config.Rule{
			When: []config.Condition{{Tool: glob}}, Reason: "agent.toml lists this tool as irreversible, or as needing approval",
		})
	}
	step := e.ticketStep()
	step.Effects = nil // the lists speak of tools alone
	e.find(ticket.Check(grant, step)...)
}

// outgoing gives the words that the call would put before someone else.
func (e *event) outgoing() string {
	args := e.call.Args
	if text := contract.Shown(e.call.Tool, args); text != "" {
		return text
	}
	if _, shell := args["command"]; shell && !strings.HasPrefix(e.call.Tool, "mcp__") {
		args = nil
	}
	return contract.Outgoing(e.effects, args, e.readFile)
}

func (e *event) checkOutgoing(t *terms) {
	text := e.outgoing()
	if text == "" {
		return
	}
	// Where a secret may go is for the leak check to say, and a call cannot be redacted.
	rails := t.guardrails()
	rails.BlockSecrets, rails.RedactPII = false, false
	if r, why := t.review(text, rails); !r.Passed {
		e.alert(contract.ViolationEvent, journal.Critical, r.Details(contract.SendBlocked))
		e.find(unsendable(why))
	}
}

func unsendable(why string) check.Finding {
	return check.Finding{
		Rule: check.Ticket, Effect: check.Whole, Layer: contractLayer, Code: "must-not",
		Reason: "the text that this would send " + why, Next: "Write the message without that, or leave it to a person",
	}
}

func (e *event) countsInTurn() bool {
	return strings.HasPrefix(e.call.Tool, "mcp__") || e.Host == GatewayHost
}

func (e *event) callsThisTurn() int {
	counts := e.session.Counts
	if counts[turnKnown] == 0 && int(e.now.Unix())-counts[turnLast] > turnPause {
		return 0
	}
	return counts[turnCalls]
}

func (e *event) contractDecided() {
	if calls, _ := e.terms().limit(); calls > 0 && e.countsInTurn() && e.out.Verdict != Deny {
		e.session.Counts[turnCalls] = e.callsThisTurn() + 1
		e.session.Counts[turnLast] = int(e.now.Unix())
	}
}

func (e *event) contractReply(reply Reply) {
	t := e.terms()
	if e.fail(t.err); t.err != nil {
		e.out.Text = unreadMessage
		return
	}
	if !t.forbidsWords() {
		return
	}
	r, why := t.review(reply.Text, t.guardrails())
	if r.Text != reply.Text {
		e.out.Text = r.Text
	}
	if r.Passed {
		return
	}
	e.withhold(why)
	if r.Guardrail() {
		e.out.Code = "guardrail"
	}
	e.alert(contract.ViolationEvent, journal.Critical, r.Details(contract.ReplyBlocked))
}

func (e *event) withhold(why string) {
	d := &e.out
	d.Verdict, d.Risk, d.Layer, d.Code = Deny, RiskHigh, contractLayer, "must-not"
	d.Reason, d.Next = "the reply was withheld: it "+why, "Write it again without that, and do not quote what was withheld"
}
