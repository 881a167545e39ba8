package behavior

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// allowChroot lets a child that is not root change its root folder, in a user namespace of its own. It stays the same user.
func allowChroot(cmd *exec.Cmd) {
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 {
		return
	}
	attr := cmd.SysProcAttr
	attr.Cloneflags, attr.AmbientCaps = syscall.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_CHROOT}
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
}
