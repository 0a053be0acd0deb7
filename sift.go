package remit

type siftState struct{}

func (e *event) siftCall() {}

func (e *event) siftDecided() {}

func (e *event) siftResult(Result) {}
