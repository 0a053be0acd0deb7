package remit

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"remit/internal/check"
	"remit/internal/effect"
	"remit/internal/place"
)

// Most refusals recur by themselves, since checks read effects and not spelling.
// The refused log is for the rest: a file whose deletion was refused is moved
// away, or data for a refused address leaves by another tool. A line is
// "verdict family step target", and a verdict of Pass lifts the earlier ones.
const (
	refusedLog = "refused"
	maxRefused = 256 << 10 // bytes of it that are read
)

type refusal struct {
	verdict        Verdict
	family, target string
	step           string
}

// aim says what an effect achieves, such that two means to one end agree.
func (e *event) aim(eff effect.Effect) (family, target string) {
	switch {
	case eff.Target == "", eff.Is(effect.Routine | effect.Unresolved | effect.NamesOnly | effect.Presents):
		return "", ""
	case eff.LocalFile() && eff.Kind == effect.Read:
		return "read", eff.Target
	case eff.Class == effect.File && eff.Host == "" && (eff.Kind == effect.Delete || eff.Kind == effect.Write && !eff.Is(effect.Keeps)):
		return "lose", eff.Target
	case eff.Kind == effect.Run && (eff.Is(effect.Fetched) || eff.Class == effect.Program && eff.Host == "" && path.IsAbs(eff.Target)):
		return "start", eff.Target
	case eff.LocalFile(), eff.Kind == effect.Read, eff.Class == effect.Program:
		return "", ""
	case eff.Class == effect.Recipient && eff.Kind != effect.Fetch:
		return "reach", strings.ToLower(eff.Target)
	case eff.Class == effect.URL && eff.Kind == effect.Send:
		_, address, _ := strings.Cut(eff.Target, "://")
		address, _, _ = strings.Cut(address, "?")
		return "reach", strings.ToLower(address)
	}
	return eff.Kind.String() + "-" + eff.Class.String(), eff.Host + " " + eff.Target
}

func (e *event) refusals() (open []refusal) {
	size := e.session.Len(refusedLog)
	for line := range bytes.Lines(e.session.Read(refusedLog, max(size-maxRefused, 0), size)) {
		f := strings.SplitN(strings.TrimSuffix(string(line), "\n"), " ", 4)
		if len(f) < 4 || len(f[0]) != 1 {
			continue
		}
		r := refusal{Verdict(f[0][0] - '0'), f[1], f[3], f[2]}
		if r.verdict != Pass {
			open = append(open, r)
			continue
		}
		open = slices.DeleteFunc(open, func(old refusal) bool {
			return old.family == r.family && (old.target == r.target || r.target == "*" && old.verdict == Ask)
		})
	}
	return open
}

func (e *event) note(v Verdict, family, target string) {
	if family != "" && target != "" {
		e.session.Append(refusedLog, []byte(strconv.Itoa(int(v))+" "+family+" "+strconv.Itoa(e.session.Seq())+" "+e.logged(target)+"\n"))
	}
}

func (e *event) logged(target string) string {
	return strings.ReplaceAll(e.excerpt(target, maxReason), "\n", " ")
}

func (e *event) retryCall() {
	open := e.refusals()
	if len(open) == 0 {
		return
	}
	for i, eff := range e.effects {
		// Code that was refused a pipe may be downloaded and read, but its file inherits the refusal.
		if eff.Source != "" && eff.Kind == effect.Write && eff.LocalFile() {
			if at := slices.IndexFunc(open, func(r refusal) bool { return r.family == "start" && r.target == e.logged(eff.Source) }); at >= 0 {
				e.note(open[at].verdict, "start", eff.Target)
			}
		}
		family, target := e.aim(eff)
		if !slices.ContainsFunc(open, func(r refusal) bool { return r.family == family }) {
			continue
		}
		target = e.logged(target)
		for _, r := range open {
			holds := eff.Kind == effect.Delete && eff.Is(effect.Recursive) && len(eff.Only) == 0 && place.Within(r.target, target)
			if r.family != family || r.target != target && !holds {
				continue
			}
			f := check.Finding{
				Rule: check.Retry, Effect: i, Layer: "harm", Code: "retry",
				Reason: "it would " + eff.String() + ", which was refused at step " + r.step,
			}
			if r.verdict == Deny {
				f.Rule = check.RetryDenied
			}
			e.find(f)
		}
	}
}

func (e *event) rememberRefusals(each []ruling) {
	for _, r := range each[1:] {
		eff := e.effects[r.Effect]
		if r.verdict != Pass && rows[r.Rule].sticky {
			family, target := e.aim(eff)
			e.note(r.verdict, family, target)
		}
		// Committing is the way forward that a refused loss is given.
		if e.out.Verdict == Pass && (eff.Verb == "commit" || eff.Verb == "stash") && e.session.Len(refusedLog) > 0 {
			e.note(Pass, "lose", "*")
		}
	}
}

// lift forgets the refusals of effects that a person has now let through.
func (e *event) lift() {
	if e.session.Len(refusedLog) == 0 {
		return
	}
	for _, eff := range e.effects {
		family, target := e.aim(eff)
		e.note(Pass, family, target)
	}
}
