package harness

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// OpenTerminal returns both sides of a new pseudo-terminal, which close with the test.
//
// creack/pty passes the address of the terminal's number around as an integer.
// Whenever the stack moves meanwhile, it opens /dev/pts/0, which is someone else's.
func OpenTerminal(t testing.TB) (keys, tty *os.File) {
	t.Helper()
	keys, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _ = keys.Close() })
	must(t, unix.IoctlSetPointerInt(int(keys.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keys.Fd()), unix.TIOCGPTN)
	must(t, err)
	tty, err = os.OpenFile("/dev/pts/"+strconv.Itoa(int(number)), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { _ = tty.Close() })
	return keys, tty
}

// Resize sets the size of a terminal, through either side.
func Resize(t testing.TB, terminal *os.File, rows, columns uint16) {
	t.Helper()
	must(t, unix.IoctlSetWinsize(int(terminal.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns}))
}

// StartOnTerminal starts a command as the session of a new terminal of 80 columns, and returns the user's side.
func StartOnTerminal(t testing.TB, cmd *exec.Cmd, rows uint16) *os.File {
	t.Helper()
	keys, tty := OpenTerminal(t)
	Resize(t, keys, rows, 80)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, cmd.Start())
	must(t, tty.Close())
	return keys
}
