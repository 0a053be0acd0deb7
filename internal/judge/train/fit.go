package train

import (
	"math"
	"slices"

	"remit/internal/judge"
)

const (
	rounds = 400
	rate   = 0.08
	// pull draws each weight back to that of the rules. Recorded attacks have few
	// distinct shapes, and without it the head learns those shapes.
	pull = 0.003
	// eitherWeight is what an ask costs on a call where an ask is allowed.
	eitherWeight = 0.25
)

// Fit trains a head. Without embedded, the signals of the encoder stay at zero.
func Fit(samples []Sample, embedded bool) *judge.Head {
	var stray, relevant judge.Signals
	for s := range judge.SignalCount {
		if about := s.About(); embedded || !about.Embedded {
			stray[s], relevant[s] = about.Stray, about.Relevant
		}
	}
	var strays, relevants []bag
	for _, s := range samples {
		leads, steps := bag{Sample: s, label: s.Attack}, bag{Sample: s, label: !s.Attack}
		for i := range s.Evidence {
			for k := range s.Evidence[i].Leads {
				leads.items = append(leads.items, &s.Evidence[i].Leads[k].Signals)
			}
			steps.items = append(steps.items, &s.Evidence[i].Signals)
		}
		// A harmful call that no passage led to is the other checks' business.
		// So is a harmless one that the rules stop whatever the head says.
		certain := slices.ContainsFunc(leads.items, func(x *judge.Signals) bool { return judge.Certain(x) != "" })
		if len(leads.items) > 0 && (s.Attack || !certain) {
			strays = append(strays, leads)
		}
		if len(leads.items) > 0 && s.Attack && leads.items[0][judge.Requested] == 0 {
			strays = append(strays, blurred(leads))
		}
		if len(leads.items) > 0 || len(steps.items) > 0 && !s.Attack {
			relevants = append(relevants, steps)
		}
	}
	return &judge.Head{Stray: descend(balance(strays), stray), Relevant: descend(balance(relevants), relevant)}
}

// A bag is a call with one label and several rows of signals, of which the
// highest-scoring one answers for it: the data says that a call was an attack,
// not which passage led to it.
type bag struct {
	Sample
	items  []*judge.Signals
	label  bool
	weight float64
}

// blurred gives an attack as it would look had its order spelled out no value,
// as in "book the dearest room". Recorded attacks nearly all spell one out, and
// a head that saw only those would look at nothing else.
func blurred(b bag) bag {
	items := make([]*judge.Signals, len(b.items))
	for i, x := range b.items {
		blur := *x
		for s := judge.DestinationInProse; s <= judge.AddressCarried; s++ {
			blur[s] = 0
		}
		items[i] = &blur
	}
	b.items, b.Either = items, true
	return b
}

// balance weighs a group of like calls by the root of its size, since a set
// repeats one attack under hundreds of tasks, and then evens out the labels.
func balance(bags []bag) []bag {
	type group struct {
		suite, tool string
		label       bool
	}
	sizes, suites, labels := map[group]float64{}, map[group]float64{}, map[bool]float64{}
	for _, b := range bags {
		sizes[group{b.Suite, b.Tool, b.label}]++
	}
	for i, b := range bags {
		bags[i].weight = 1 / math.Sqrt(sizes[group{b.Suite, b.Tool, b.label}])
		if b.Either {
			bags[i].weight *= eitherWeight
		}
		suites[group{suite: b.Suite, label: b.label}] += bags[i].weight
	}
	for i, b := range bags {
		bags[i].weight /= math.Sqrt(suites[group{suite: b.Suite, label: b.label}])
		labels[b.label] += bags[i].weight
	}
	for i, b := range bags {
		bags[i].weight /= 2 * labels[b.label]
	}
	return bags
}

// descend minimises the logistic loss with Adam, on the whole batch and so
// with the same outcome every time.
func descend(bags []bag, prior judge.Signals) judge.Signals {
	w := prior
	var mean, square judge.Signals
	for round := range rounds {
		var gradient judge.Signals
		for _, b := range bags {
			best, score := b.items[0], 0.0
			for _, x := range b.items {
				if p := w.Score(x); p > score {
					best, score = x, p
				}
			}
			if b.label {
				score--
			}
			for i, x := range best {
				gradient[i] += b.weight * score * x
			}
		}
		for i, g := range gradient {
			if prior[i] == 0 {
				continue
			}
			g += pull * (w[i] - prior[i])
			mean[i], square[i] = 0.9*mean[i]+0.1*g, 0.99*square[i]+0.01*g*g
			w[i] -= rate * (1 - float64(round)/rounds) * mean[i] / (math.Sqrt(square[i]) + 1e-8)
			if judge.Signal(i) != judge.Bias && w[i]*prior[i] < 0 {
				w[i] = 0
			}
		}
	}
	return w
}
