package remit

func (e *event) modelCall() {}

func (e *event) modelReply(Reply) {}
