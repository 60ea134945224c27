package terminal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/coreos/go-systemd/v22/activation"
	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
)

// storedName is the master's name in systemd's descriptor store.
const storedName = "terminal"

// The size until a client sets one: wide, since it decides where logs wrap.
const (
	defaultRows    = 40
	defaultColumns = 120
)

// Acquire opens the service's side of the terminal served in dir and makes it
// the controlling terminal of this process, which must lead a session. The file
// is blocking, as programs expect of their standard streams.
func Acquire(dir string) (*os.File, error) {
	tty, err := proc.OpenBlocking(filepath.Join(dir, deviceLink))
	if err != nil {
		return nil, fmt.Errorf("cannot open the terminal: %w", err)
	}
	if err := proc.Control(tty, func(fd int) error { return unix.IoctlSetInt(fd, unix.TIOCSCTTY, 0) }); err != nil {
		_ = tty.Close()
		return nil, fmt.Errorf("cannot take control of the terminal: %w", err)
	}
	return tty, nil
}

// pseudoTerminal is both sides of a terminal. The slave is held because reading
// the master fails whenever nobody else has the slave open.
type pseudoTerminal struct {
	master, slave *os.File
	// recovered is true for a terminal that an earlier server made.
	recovered bool
}

func openTerminal() (*pseudoTerminal, error) {
	master, err := storedMaster()
	t := &pseudoTerminal{master: master, recovered: master != nil}
	if err == nil && !t.recovered {
		t.master, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		return nil, err
	}
	err = proc.Control(t.master, func(fd int) error {
		number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
		if err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)); err != nil {
			return err
		}
		t.slave, err = proc.OpenBlocking("/dev/pts/" + strconv.Itoa(int(number)))
		return err
	})
	if err == nil && !t.recovered {
		// By default write(1) and wall(1) could put their text into the log.
		err = errors.Join(t.slave.Chmod(0o600), t.resize(defaultRows, defaultColumns), proc.Control(t.slave, expectUTF8))
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// storedMaster returns the master that systemd kept, or nil.
func storedMaster() (*os.File, error) {
	for _, file := range activation.Files(true) {
		if file.Name() != storedName {
			continue
		}
		defer func() { _ = file.Close() }()
		// Only a file that is non-blocking from the start has deadlines.
		fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err == nil {
			err = unix.SetNonblock(fd, true)
		}
		if err != nil {
			return nil, err
		}
		return os.NewFile(uintptr(fd), "/dev/ptmx"), nil
	}
	return nil, nil
}

// expectUTF8 makes Backspace erase a whole character.
func expectUTF8(fd int) error {
	modes, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return err
	}
	modes.Iflag |= unix.IUTF8
	return unix.IoctlSetTermios(fd, unix.TCSETS, modes)
}

// announce has systemd keep the master, so that the service is not hung up on
// when this process is killed, and reports readiness.
func (t *pseudoTerminal) announce() error {
	socket := os.Getenv("NOTIFY_SOCKET")
	if t.recovered {
		return proc.Notify(socket, "READY=1")
	}
	// Without FDPOLL=0 systemd drops the master, and the output waiting in it,
	// whenever the slave is closed.
	const message = "FDSTORE=1\nFDNAME=" + storedName + "\nFDPOLL=0\nREADY=1"
	return proc.Control(t.master, func(fd int) error {
		return proc.Notify(socket, message, fd)
	})
}

func (t *pseudoTerminal) resize(rows, columns uint16) error {
	return proc.Control(t.master, func(fd int) error {
		return unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: rows, Col: columns})
	})
}

// readWaiting reads output that is there already, and returns 0 if there is none.
func (t *pseudoTerminal) readWaiting(buf []byte) int {
	var n int
	_ = proc.Control(t.master, func(fd int) (err error) {
		n, err = unix.Read(fd, buf)
		return err
	})
	return max(n, 0)
}

func (t *pseudoTerminal) close() {
	_, _ = t.slave.Close(), t.master.Close()
}
