package remit

type contractState struct{}

func (e *event) contractStart() {}

func (e *event) contractPrompt(Prompt) {}

func (e *event) contractCall() {}

func (e *event) contractDecided() {}

func (e *event) contractReply(Reply) {}
