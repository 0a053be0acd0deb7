package remit

type integrityState struct{}

func (e *event) integrityStart() {}

func (e *event) integrityCall() {}

func (e *event) integrityChanged(string) {}
