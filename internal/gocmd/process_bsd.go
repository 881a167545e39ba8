//go:build unix && !linux

package gocmd

import "syscall"

func dieWithParent(*syscall.SysProcAttr) {}
