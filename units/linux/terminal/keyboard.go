package terminal

import (
	"bytes"
	"context"
	"errors"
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

// keyboard reads a file in a way that can be interrupted. A plain read of
// standard input cannot, and would swallow the next key meant for the caller.
type keyboard struct {
	in *os.File
	// Closing interrupt makes interrupted readable.
	interrupt, interrupted *os.File
	// modes is what to restore.
	modes *term.State
}

func openKeyboard(in *os.File) (k *keyboard, err error) {
	k = &keyboard{in: in}
	if k.interrupted, k.interrupt, err = os.Pipe(); err != nil {
		return nil, err
	}
	err = proc.Control(in, func(fd int) (err error) {
		k.modes, err = term.MakeRaw(fd)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, k.interrupt.Close(), k.interrupted.Close())
	}
	return k, nil
}

func (k *keyboard) close() {
	_ = proc.Control(k.in, func(fd int) error { return term.Restore(fd, k.modes) })
	_, _ = k.interrupt.Close(), k.interrupted.Close()
}

// read returns 0 when the input has ended, failed or been interrupted.
func (k *keyboard) read(buf []byte) (n int) {
	_ = proc.Control(k.in, func(fd int) error {
		fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(k.interrupted.Fd()), Events: unix.POLLIN}}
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
func (c *client) readInput(ctx context.Context, keys *keyboard) error {
	defer context.AfterFunc(ctx, func() { _ = keys.interrupt.Close() })()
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
		n := keys.read(buf)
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
