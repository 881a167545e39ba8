//go:build !unix

package transport

import (
	"net"
	"syscall"
)

func reuseAddress(_, _ string, _ syscall.RawConn) error { return nil }

func awaitDatagram(*net.UDPConn) {}
