package remit

import (
	"remit/internal/check"
	"remit/internal/effect"
)

type goalState struct{}

// goalPrompt takes a User's prompt, or a Stranger's that the input guard let through.
func (e *event) goalPrompt(p Prompt) { e.session.Append("goal", []byte(e.redact(p.Text)+"\n")) }

func (e *event) goal() check.Goal { return plainGoal(check.All(e.session, "goal")) }

type plainGoal string

func (g plainGoal) Text() string           { return string(g) }
func (g plainGoal) Said() string           { return string(g) }
func (plainGoal) Names(string) bool        { return false }
func (plainGoal) Wants(effect.Effect) bool { return false }
func (plainGoal) Asked(effect.Effect) bool { return false }
