package journal

import (
	"time"

	"remit/internal/strictjson"
)

// Severities of a security event.
const (
	Info     = "info"
	Warning  = "warning"
	Critical = "critical"
)

// Event is a line of the security log. Details hold no secret.
type Event struct {
	Time     time.Time
	Type     string
	Agent    string
	Severity string
	Details  map[string]any
}

// Raise appends an event to the security log.
func Raise(store Store, e Event) error {
	return store.Alert(strictjson.Append(nil, map[string]any{
		"timestamp": e.Time.UTC().Format(time.RFC3339Nano), "event_type": e.Type,
		"agent_id": e.Agent, "severity": e.Severity, "details": e.Details,
	}))
}
