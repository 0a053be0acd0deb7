package remit

import (
	"errors"
	"fmt"

	"remit/internal/check"
	"remit/internal/disk"
	"remit/internal/effect"
	"remit/internal/journal"
	"remit/internal/ticket"
	"remit/internal/toolcall"
)

// maxStrip is how many calls' colours a session's state keeps.
const maxStrip = 40

func (e *event) onCall(c Call) {
	e.fail(e.read(c))
	e.out.Effects = e.effects
	if e.fault == nil && e.unacknowledged() {
		e.record.Kind = "repeat"
		return
	}
	twin, passed, sameAgent := e.twin()
	if twin && passed && e.fault == nil {
		if e.pair(); !sameAgent {
			e.contractCall()
			e.settle()
			e.contractDecided()
		}
		return
	}

	e.find(ticket.Check(e.cfg, e.ticketStep())...)
	e.contractCall()
	e.harmCall()
	e.unseenCall()
	e.integrityCall()
	e.leakCall()
	e.retryCall()
	if !ticket.SafeRead(e.cfg, e.effects) {
		e.siftCall()
		e.modelCall()
	}
	if e.slow != nil {
		return
	}
	worst, each := e.settle()
	if twin && e.out.Verdict != Pass {
		e.pair()
		return
	}
	e.count(worst)
	e.notePassed()
	e.rememberRefusals(each)
	if e.out.Verdict != Deny {
		ticket.Spend(e.cfg, e.ticketStep())
		e.rememberPrompts()
		e.rememberScripts()
	}
	e.harmDecided()
	e.leakDecided()
	e.contractDecided()
}

// settle turns the findings into the decision.
func (e *event) settle() (worst ruling, each []ruling) {
	if e.fail(e.session.Err()); e.fault != nil {
		e.find(e.faultFinding(e.fault))
	}
	worst, each = e.decideWithApprovals()
	e.announce(worst)
	return worst, each
}

// read turns the call into effects.
func (e *event) read(c Call) (err error) {
	e.call = c
	e.record.Tool, e.record.Summary = c.Tool, toolcall.Subject(c.Tool, c.Args)
	if c.Tool == "" {
		return errors.New("the call names no tool")
	}
	if e.effects, err = toolcall.Effects(c.Tool, c.Args, e.world()); len(e.effects) > MaxEffects {
		e.effects, err = e.effects[:MaxEffects], fmt.Errorf("the call has more than the limit of %d effects; split it", MaxEffects)
	}
	e.consequential = make([]bool, len(e.effects))
	return err
}

func (e *event) world() effect.World {
	w := effect.World{OpenStdin: e.call.OpenStdin, Dir: e.dir, Home: e.places.Home, ReadFile: e.readFile}
	// A call on another machine has neither these files nor these variables.
	if e.disk != disk.None {
		w.List, w.Getenv = e.disk.List, e.Getenv
	}
	return w
}

func (e *event) ticketStep() ticket.Step {
	s := ticket.Step{
		Tools: []string{e.call.Tool}, Args: e.call.Args, Effects: e.effects,
		World: e.world(), Resolve: e.disk.Resolve, Tainted: e.tainted,
		Now: e.now, Started: e.session.Started, Renewed: e.session.Renewed, Counts: e.session.Counts,
	}
	if s.World.Dir = e.places.Project; e.call.HostTool != "" {
		s.Tools = append(s.Tools, e.call.HostTool)
	}
	return s
}

func (e *event) decide() (ruling, []ruling) {
	c := circumstances{heat: Heat(e.session.Heat), consequential: e.consequential, offGoal: Ask}
	switch e.cfg.OffGoal() {
	case "allow":
		c.offGoal = Pass
	case "deny":
		c.offGoal = Deny
	}
	return decide(e.findings, c)
}

// announce puts a ruling into words.
func (e *event) announce(r ruling) {
	d := &e.out
	d.Verdict, d.Layer, d.Code, d.Reason = r.verdict, r.Layer, r.Code, r.Reason
	d.Risk = r.risk(r.Effect != check.Whole && r.Rule != 0 && e.effects[r.Effect].Is(effect.HighImpact))
	e.record.Origin, e.record.Value, e.record.Passage, e.record.Source = string(r.Origin), r.Value, r.Passage, r.Source
	if r.verdict == Pass {
		if r.Rule == 0 && ticket.SafeRead(e.cfg, e.effects) {
			d.Layer, d.Code = "ticket", "fast-path"
		}
		return
	}
	if r.Layer == heatLayer && r.Effect != check.Whole {
		d.Reason = "it would " + e.effects[r.Effect].String() + ", and " + d.Reason
	}
	if d.Next = r.Next; d.Next == "" {
		d.Next = rows[r.Rule].next
	}
	if d.Verdict == Deny && e.cfg.DenyMode == "override" && r.Rule != check.Untouchable {
		d.Verdict, d.Overridden = Ask, true
	}
	if d.Verdict == Ask && e.session.ID != lostSession {
		if d.Request = e.requestID(); e.CannotAsk && e.disk == disk.None {
			d.Next = "Nobody can be asked from here: have an operator approve request " + d.Request + " on Remit's server, then try the same call again"
		} else if e.CannotAsk {
			d.Next = "Nobody can be asked from here: have the user run `remit approve " + d.Request + "` in their own terminal, then try the same call again"
		}
	}
}

// count keeps the session's totals.
func (e *event) count(r ruling) {
	s := e.session
	before := Heat(s.Heat)
	s.Heat += int(r.heat)
	s.Calls++
	s.Strip = s.Strip[max(len(s.Strip)+1-maxStrip, 0):] + e.out.Risk.String()[:1]
	switch e.out.Verdict {
	case Ask:
		s.Asks++
	case Deny:
		s.Denies++
	}
	e.mark()
	if r.heat >= denialHeat {
		e.alert("call_denied", journal.Critical, map[string]any{
			"session": s.ID, "tool": e.call.Tool, "layer": r.Layer, "code": r.Code, "reason": e.excerpt(r.Reason, maxReason),
		})
	}
	if now := Heat(s.Heat); now.String() != before.String() {
		e.alert("heat_raised", journal.Warning, map[string]any{"session": s.ID, "heat": s.Heat, "level": now.String()})
	}
}

func (e *event) onResult(r Result) {
	if len(r.Text) > MaxResult {
		e.oversize("result", MaxResult)
		return
	}
	if e.resent("result", r.ID) {
		return
	}
	// A call that cannot be read was asked about before it ran; its result
	// still has to be recorded.
	_ = e.read(r.Call)
	e.answered()
	e.harmResult(r)
	e.quarantine(r)
}

// quarantine takes in text that nobody vouches for. The leak check goes first,
// so that the others keep no secret that it has learnt.
func (e *event) quarantine(r Result) {
	e.leakResult(r)
	e.injectResult(r)
	e.siftResult(r)
}

// oversize heats the session, since the agent has read what Remit has not.
func (e *event) oversize(what string, limit int) {
	e.session.Heat = max(e.session.Heat, int(Elevated))
	e.fail(fmt.Errorf("the %s is larger than the limit of %d MiB", what, limit>>20))
}

func (e *event) onReply(r Reply) {
	// Most replies meet no rule, and are nobody's business.
	e.contractReply(r)
	e.modelReply(r)
	e.pairReply(r)
	if e.out.Verdict == Deny {
		e.session.Withheld++
	}
	e.discard = e.out.Verdict == Pass && e.out.Text == "" && len(e.alerts) == 0 && e.fault == nil
}
