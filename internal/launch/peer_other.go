//go:build !linux

package launch

import "net"

// peer knows no pid here, where hooks do not use the socket.
func peer(net.Conn) int { return 0 }
