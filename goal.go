package remit

import "remit/internal/goal"

type goalState struct{ openGoal *goal.Goal }

// goalPrompt takes a User's prompt, or a Stranger's that the input guard let through.
func (e *event) goalPrompt(p Prompt) {
	if text := e.redact(p.Text); p.Author == User {
		e.goal().Hear(text)
	} else {
		e.goal().Overhear(text)
	}
}

func (e *event) goal() *goal.Goal {
	if e.openGoal == nil {
		e.openGoal = goal.Open(e.session, e.places)
	}
	return e.openGoal
}
