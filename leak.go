package remit

type leakState struct{}

func (e *event) leakCall() {}

func (e *event) leakDecided() {}

func (e *event) leakResult(Result) {}

func (e *event) leakPrompt(Prompt) {}

func (e *event) redact(text string) string { return text }

func (e *event) tainted() bool { return false }
