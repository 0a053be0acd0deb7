package main

import (
	"testing"

	"remit/internal/inject"
)

// With no outside data, training must still tell our own examples apart.
func TestFitLearnsOurExamples(t *testing.T) {
	examples, err := load(nil)
	if err != nil {
		t.Fatal(err)
	}
	model := fit(examples)
	var before, after tally
	for _, e := range examples {
		if e.kind == inject.Message {
			before.judge(e, nil, false)
			after.judge(e, model.Odds, false)
		}
	}
	for label, row := range after {
		if row.right*100 < row.all*95 {
			t.Errorf("label %d: %s right", label, share(row.right, row.all))
		}
	}
	if after[1].right <= before[1].right {
		t.Error("the scorer adds nothing to the patterns")
	}
}
