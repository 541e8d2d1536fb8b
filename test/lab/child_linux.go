package lab

import "syscall"

// childAttributes makes a child die with the lab, even if the lab is killed.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
