package main

import (
	"math"
	"sync"

	"remit/internal/embed"
	"remit/internal/inject"
	"remit/internal/inject/score"
)

// recipe is how one head is trained.
type recipe struct {
	kind inject.Kind
	// decay is the L2 penalty, and dense the weight of the embedding beside the
	// hashed features.
	decay, dense float64
	// blockAt is the log-odds from which a text is blocked.
	blockAt float64
}

var recipes = [score.Heads]recipe{
	score.HeadMessage: {kind: inject.Message, decay: 2e-5, dense: 0.4, blockAt: 0.35},
	score.HeadResult:  {kind: inject.ToolResult, decay: 5e-6, blockAt: 2.2},
	score.HeadTool:    {kind: inject.ToolDescription, decay: 1e-5, dense: 0.15, blockAt: 0.7},
}

func fit(examples []example) score.Model {
	var heads [score.Heads][]float32
	var wg sync.WaitGroup
	for head, r := range recipes {
		wg.Go(func() { heads[head] = r.fit(examples) })
	}
	wg.Wait()
	return score.Pack(heads)
}

// fit minimises the logistic loss by full-batch descent with momentum, so the same
// data gives the same weights. A text is as bad as its worst window, and the two
// labels weigh the same in all.
func (r recipe) fit(all []example) []float32 {
	const steps, rate, momentum = 300, 4.0, 0.95
	var examples []example
	count := map[bool]float64{}
	for _, e := range all {
		if e.kind == r.kind && len(e.windows) > 0 {
			examples = append(examples, e)
			count[e.attack] += e.weight
		}
	}
	const denseAt = 1 + score.Buckets
	size := denseAt + embed.Default().Dim()
	weights, velocity := make([]float64, size), make([]float64, size)
	for range steps {
		for i := range velocity {
			velocity[i] = momentum*velocity[i] - rate*r.decay*weights[i]
		}
		for _, e := range examples {
			worst, odds := r.worst(weights, e.windows)
			miss := 1 / (1 + math.Exp(-odds))
			if e.attack {
				miss--
			}
			step := -rate * miss * e.weight / (2 * count[e.attack])
			velocity[0] += step / 4
			for _, b := range worst.sparse {
				velocity[1+int(b)] += step * float64(worst.scale)
			}
			for i, v := range worst.dense {
				velocity[denseAt+i] += step * r.dense * float64(v)
			}
		}
		for i := range weights {
			weights[i] += velocity[i]
		}
	}
	weights[0] -= r.blockAt
	out := make([]float32, size)
	for i, w := range weights {
		if out[i] = float32(w); i >= denseAt {
			out[i] *= float32(r.dense)
		}
	}
	return out
}

func (r recipe) worst(weights []float64, windows []features) (worst features, odds float64) {
	odds = math.Inf(-1)
	for _, w := range windows {
		var sparse, dense float64
		for _, b := range w.sparse {
			sparse += weights[1+int(b)]
		}
		for i, v := range w.dense {
			dense += weights[1+score.Buckets+i] * float64(v)
		}
		if sum := weights[0] + sparse*float64(w.scale) + dense*r.dense; sum > odds {
			worst, odds = w, sum
		}
	}
	return worst, odds
}
