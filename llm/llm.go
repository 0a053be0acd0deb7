// Package llm links the model providers into a program that uses package remit,
// so that "judge": "llm" and "judge": "cascade" work:
//
//	import _ "remit/llm"
//
// Package remit leaves them out, because the network code adds to the time that
// a hook takes to start.
package llm

import (
	"remit/internal/config"
	"remit/internal/llm"
	"remit/internal/llm/endpoint"
	"remit/internal/modeljudge"
)

func init() { modeljudge.Dial = dial }

func dial(c *config.Config, w config.Where) (modeljudge.Model, error) {
	to, err := endpoint.Resolve(endpoint.Chosen(c), endpoint.FindKeys(w.Getenv, w.Home, w.Disk, w.Dir))
	return llm.Client{Endpoint: to}.Answer, err
}
