//go:build !linux

package behavior

import "os/exec"

func allowChroot(*exec.Cmd) {}
