package remit

func (e *event) injectResult(Result) {}

// injectMessage screens a stranger's prompt; to refuse, it sets e.out.Verdict and e.out.Text.
func (e *event) injectMessage(Prompt) {}
