package place

import (
	"strings"

	"remit/internal/effect"
)

// Reaches reports whether an effect sends data out, acts on an outside account
// or another machine, runs fetched code, plants something that runs later, or
// changes files beyond the project and scratch space.
func (m Map) Reaches(e effect.Effect) bool {
	switch {
	case e.Is(effect.Fetched | effect.Later | effect.HighImpact | effect.Destroys):
		return true
	case e.Kind == effect.Read || e.Kind == effect.Fetch:
		return false
	case e.LocalFile():
		zone := m.Zone(e.Target)
		return e.Kind != effect.Run && !e.Is(effect.Temporary) && (zone == Outside || zone == System || m.RunsLater(e.Target))
	case e.Class == effect.Package && e.Kind != effect.Send:
		return false
	case e.Kind == effect.Send || e.Kind == effect.Pay || e.Kind == effect.Grant:
		return !Loopback(e.Host)
	}
	return e.Host != "" && !Loopback(e.Host) || e.Class == effect.Cloud || e.Class == effect.Account || e.Class == effect.System || e.Class == effect.Disk
}

// Loopback reports whether a host is this machine.
func Loopback(host string) bool {
	return host == "localhost" || host == "::1" || host == "0.0.0.0" || strings.HasPrefix(host, "127.") && strings.Trim(host, "0123456789.") == ""
}
