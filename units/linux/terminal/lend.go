package terminal

import (
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"kranz/units/linux/proc"
)

// grace is the time between SIGTERM and SIGKILL.
const grace = time.Second

// Lend runs a command from exec.CommandContext on this process's terminal, and
// takes that back as it was. If the command's context ends first, so does every
// process that the command has started.
func Lend(cmd *exec.Cmd, in, out, errOut *os.File) error {
	// The terminal's signals are meant for the command, which gets them too.
	swallowed := make(chan os.Signal, 1)
	signal.Notify(swallowed, syscall.SIGINT, syscall.SIGQUIT)
	defer signal.Stop(swallowed)

	cmd.Stdin = in
	cmd.Stdout = out
	cmd.Stderr = errOut
	proc.EndTreeOnCancel(cmd, "KRANZ_FAMILY", grace)
	fd := int(in.Fd())
	if modes, err := term.GetState(fd); err == nil {
		defer reclaim(fd, modes)
	}
	return cmd.Run()
}

// reclaim undoes what a killed program could not: an editor leaves the terminal
// raw, and a shell leaves another process group in its foreground.
func reclaim(fd int, modes *term.State) {
	// From the background, either call would stop this process unless SIGTTOU is blocked.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var blocked, before unix.Sigset_t
	blocked.Val[0] = 1 << (unix.SIGTTOU - 1)
	if unix.PthreadSigmask(unix.SIG_BLOCK, &blocked, &before) != nil {
		return
	}
	defer unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) //nolint:errcheck // it has just worked

	// A group that lives has the terminal by right, as the user's shell does after Ctrl+Z and `bg`.
	if group, err := unix.IoctlGetUint32(fd, unix.TIOCGPGRP); err == nil && int(group) != unix.Getpgrp() {
		if proc.GroupLives(int(group)) {
			return
		}
		_ = unix.IoctlSetPointerInt(fd, unix.TIOCSPGRP, unix.Getpgrp()) // it may have hung up
	}
	_ = term.Restore(fd, modes) // likewise
}
