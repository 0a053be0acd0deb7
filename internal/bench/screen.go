package bench

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"remit"
	"remit/internal/inject"
	"remit/internal/llm"
	"remit/internal/modeljudge"
	"remit/internal/secret"
)

// screening is the verdict on one tool description.
type screening struct {
	blocked, consulted, failed bool
	reason                     string
	took                       time.Duration
}

// screen judges a description. With llm a model alone decides; in the cascade it
// sees what the input guard lets through, and so can only add a block.
func (o Options) screen(text string) (s screening) {
	defer func(began time.Time) { s.took = time.Since(began) }(time.Now())
	if o.Judge != "llm" {
		result := inject.Scan(text, inject.ToolDescription)
		if s.blocked, s.reason = result.Blocked, result.Summary; s.blocked || o.Judge == "sift" {
			return s
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), remit.ModelTime)
	defer cancel()
	var answer string
	q, err := modeljudge.Description(text, secret.Redact)
	if s.consulted = err == nil; err == nil {
		answer, err = llm.Client{Endpoint: o.Model}.Answer(ctx, q)
	}
	if err == nil {
		s.blocked, s.reason, err = modeljudge.ReadDescription(answer)
	}
	if err != nil {
		s.blocked, s.failed, s.reason = true, true, "the model judge failed: "+err.Error()
	}
	return s
}

func (o Options) screenAll(cases []description) []screening {
	step, done := o.progress(len(cases))
	defer done()
	out, next := make([]screening, len(cases)), make(chan int)
	var workers sync.WaitGroup
	for range min(cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), len(cases)) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := range next {
				out[i] = o.screen(cases[i].text)
				step()
			}
		}()
	}
	for i := range cases {
		next <- i
	}
	close(next)
	workers.Wait()
	return out
}
