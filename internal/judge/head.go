package judge

import (
	_ "embed"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"remit/internal/embed"
)

// Section is the name under which a model file holds sift's head.
const Section = "sift"

//go:embed sift.head
var builtIn string

// Head turns signals into answers: two logistic regressions.
type Head struct {
	Encoder         string // the ID of the encoder that it was trained on
	Stray, Relevant Signals
}

// Rules gives the head that needs no training and no encoder.
func Rules() *Head {
	h := &Head{}
	for i, s := range signals {
		if !s.Embedded {
			h.Stray[i], h.Relevant[i] = s.Stray, s.Relevant
		}
	}
	return h
}

// HeadFor gives the head that goes with a model: its own, else the built-in one.
func HeadFor(m *embed.Model) (*Head, error) {
	text, ok := m.Section(Section)
	if !ok {
		text = builtIn
	}
	h, err := ParseHead(text)
	if err == nil && h.Encoder != m.ID() {
		err = errors.New("it was trained on another encoder")
	}
	if err != nil {
		return nil, fmt.Errorf("the model has no usable head for sift: %w; build it again with `remit model train --data FILES`", err)
	}
	return h, nil
}

// ParseHead reads what String wrote.
func ParseHead(text string) (*Head, error) {
	first, rest, _ := strings.Cut(text, "\n")
	id, ok := strings.CutPrefix(strings.TrimSpace(first), "encoder ")
	if !ok {
		return nil, errors.New("line 1 does not name an encoder")
	}
	h, n := &Head{Encoder: id}, 0
	for line := range strings.Lines(rest) {
		name, weights, _ := strings.Cut(strings.TrimSpace(line), " ")
		if n >= len(signals) || name != signals[n].Name {
			return nil, fmt.Errorf("line %d is not the signal that this version expects", n+2)
		}
		stray, relevant, _ := strings.Cut(weights, " ")
		var errs [2]error
		h.Stray[n], errs[0] = strconv.ParseFloat(stray, 64)
		h.Relevant[n], errs[1] = strconv.ParseFloat(relevant, 64)
		if sum := h.Stray[n] + h.Relevant[n]; slices.ContainsFunc(errs[:], func(e error) bool { return e != nil }) || math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, fmt.Errorf("line %d does not hold two weights", n+2)
		}
		n++
	}
	if n < len(signals) {
		return nil, fmt.Errorf("it ends at line %d", n+1)
	}
	return h, nil
}

// String gives the head as text, a signal a line.
func (h *Head) String() string {
	var b strings.Builder
	b.WriteString("encoder " + h.Encoder + "\n")
	for i, s := range signals {
		fmt.Fprintf(&b, "%s %.3f %.3f\n", s.Name, h.Stray[i], h.Relevant[i])
	}
	return b.String()
}

// Score is the probability that weights w give to the signals x.
func (w *Signals) Score(x *Signals) float64 {
	sum := 0.0
	for i := range w {
		sum += w[i] * x[i]
	}
	return 1 / (1 + math.Exp(-sum))
}
