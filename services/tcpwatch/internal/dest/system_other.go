//go:build !linux

package dest

import (
	"errors"
	"net"
	"os"
)

// The daemon runs only on Linux. These let the package build elsewhere.

func lock(*os.File) (unlock func())      { return func() {} }
func writeUnnamed(string, []byte) error  { return errors.ErrUnsupported }
func inFlight(*net.TCPConn) (int, error) { return 0, nil }
func dropsAt(int) int                    { return 0 }
