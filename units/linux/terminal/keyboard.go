package terminal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"kranz/units/linux/proc"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// leaveKey is Ctrl+].
const leaveKey = 0x1d

// stallLimit is how long typed input waits for a service that does not read.
const stallLimit = 500 * time.Millisecond

// makeRaw puts a terminal in raw mode, until restore is called.
func makeRaw(in *os.File) (restore func(), err error) {
	var modes *term.State
	err = proc.Control(in, func(fd int) (err error) {
		modes, err = term.MakeRaw(fd)
		return err
	})
	return func() { _ = proc.Control(in, func(fd int) error { return term.Restore(fd, modes) }) }, err
}

// readKeys returns 0 when the input has ended or failed, or once interrupted is readable. A plain
// read of standard input cannot be interrupted, and would swallow the next key meant for the caller.
func readKeys(in, interrupted *os.File, buf []byte) (n int) {
	_ = proc.Control(in, func(fd int) error {
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(interrupted.Fd()), Events: unix.POLLIN}}
		for {
			_, err := unix.Poll(fds, -1)
			if err == nil && fds[1].Revents == 0 {
				n, err = unix.Read(fd, buf)
			}
			if !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.EAGAIN) {
				return err
			}
		}
	})
	return max(n, 0)
}

// readInput queues input until it is time to leave, and returns why.
func (c *client) readInput(ctx context.Context, in *os.File) error {
	interrupted, interrupt, err := os.Pipe()
	if err != nil {
		return fmt.Errorf("cannot read the keyboard: %w", err)
	}
	defer func() { _ = interrupted.Close() }()
	// The caller ends ctx in any case.
	context.AfterFunc(ctx, func() { _ = interrupt.Close() })
	// A person must be able to leave a service that has stopped reading, so what
	// they type or paste is dropped while the queue is stuck.
	stuck := false
	queue := func(packet []byte) {
		if stuck = stuck && len(c.input) == cap(c.input); stuck {
			return
		}
		select {
		case c.input <- packet:
		case <-time.After(stallLimit):
			stuck = true
		case <-ctx.Done():
		}
	}

	buf := make([]byte, maxPayload)
	for leaving := false; !leaving; {
		var typed []byte
		n := readKeys(in, interrupted, buf)
		if typed, _, leaving = bytes.Cut(buf[:n], []byte{leaveKey}); len(typed) > 0 {
			queue(append([]byte{inputPacket}, typed...))
		}
		leaving = leaving || n == 0
	}
	queue(nil)
	select {
	case <-c.flushed:
	case <-time.After(stallLimit):
	case <-ctx.Done():
	}
	return errLeft
}
