package gocmd

import "syscall"

// dieWithParent covers the one case that a context cannot: hone being killed outright.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGKILL }
