package hook

import (
	"remit"
	"remit/internal/host"
)

func display(Engine, *host.Event, remit.Options) (remit.Decision, error) {
	return remit.Decision{}, nil
}
