// Package llm links the model providers into a program that uses package remit,
// so that "judge": "llm" and "judge": "cascade" work:
//
//	import _ "remit/llm"
//
// Package remit leaves them out, because the network code adds to the time that
// a hook takes to start.
package llm

import (
	"remit/internal/llm"
	"remit/internal/llm/endpoint"
	"remit/internal/modeljudge"
)

func init() {
	modeljudge.Dial = func(e endpoint.Endpoint) modeljudge.Model { return llm.Client{Endpoint: e}.Answer }
}
