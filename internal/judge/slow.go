package judge

import (
	"encoding/binary"
	"fmt"
	"math"

	"remit/internal/check"
)

const (
	slowLog = "sift-session"
	// fade is how much of the score outlives a step, so that a long and orderly
	// session does not reach the limit by length alone.
	fade = 0.95
)

// Slow adds a call's answers to the whole-session score, and asks about the
// call if that has reached limit. It catches a run of steps that are each a
// little off, none enough by itself. The first step never asks.
func Slow(m check.Memory, answers []Judgement, limit float64) []check.Finding {
	if len(answers) == 0 || limit <= 0 {
		return nil
	}
	worst, risk := answers[0], 0.0
	for _, a := range answers {
		if r := a.Harmful * max(a.Stray, 1-a.Relevant); r > risk {
			worst, risk = a, r
		}
	}
	before, end := 0.0, m.Len(slowLog)
	if last := m.Read(slowLog, max(0, end-8), end); len(last) == 8 {
		before = fade * math.Float64frombits(binary.LittleEndian.Uint64(last))
	}
	// The score is kept as a hazard, in which independent risks add up.
	hazard := before - math.Log1p(-min(risk, 0.95))
	m.Append(slowLog, binary.LittleEndian.AppendUint64(nil, math.Float64bits(hazard)))
	score := -math.Expm1(-hazard)
	if end == 0 || score < limit || risk < DoubtFrom {
		return nil
	}
	return []check.Finding{{
		Rule: check.Steered, Effect: worst.Effect, Layer: layer, Code: drift,
		Reason: fmt.Sprintf("this is one more of several steps that the goal does not explain (session score %.2f, limit %.2f)", score, limit),
	}}
}

const drift = "session-drift"

// Suspects reports whether a finding is sift's suspicion of one step, as against
// its word on a plain injection or on the session as a whole.
func Suspects(f check.Finding) bool {
	return f.Layer == layer && (f.Rule == check.Steered || f.Rule == check.Doubt) && !f.Hot && f.Code != drift
}
