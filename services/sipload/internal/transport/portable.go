//go:build !linux || 386 || s390x

package transport

import "net"

func share(s *udpSocket) (sharedSocket, error) { return s, nil }

func quiet(conn net.Conn) net.Conn { return conn }
