package remit

type harmState struct{}

// harmCall adds the harm, self-protection and goal findings, and fills e.consequential.
func (e *event) harmCall() {}

// harmDecided runs once e.out.Verdict is settled.
func (e *event) harmDecided() {}

func (e *event) harmResult(Result) {}
