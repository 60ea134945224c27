package live

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Wakeup wakes any number of waiting processes. It is a FIFO that carries no
// data: a reader sees a hang-up once a writer has come and gone. Unlike inotify
// it costs nothing to close, and a user has no small quota of them.
type Wakeup string

// Wake wakes everyone who is listening.
func (w Wakeup) Wake() {
	if fd, err := syscall.Open(string(w), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_ = syscall.Close(fd)
	}
}

// Await calls check now and after every Wake, until it is done or fails. If
// check returns a positive duration, it is called again after that at the latest.
func (w Wakeup) Await(ctx context.Context, check func() (done bool, again time.Duration, err error)) error {
	for {
		// Listen first, or a Wake during the check would be missed.
		listener, err := w.listen()
		done, again, checkErr := check()
		if done || checkErr != nil {
			release(listener)
			return checkErr
		}
		if err == nil {
			err = awaitHangup(ctx, listener, again)
			release(listener)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return ErrGone
		}
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return err
		}
	}
}

func (w Wakeup) listen() (*os.File, error) {
	if err := syscall.Mkfifo(string(w), 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.OpenFile(string(w), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func awaitHangup(ctx context.Context, listener *os.File, limit time.Duration) error {
	if limit > 0 {
		if err := listener.SetReadDeadline(time.Now().Add(limit)); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, func() { _ = listener.SetReadDeadline(time.Now()) })()
	conn, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	return conn.Read(func(fd uintptr) bool {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return n > 0 || err != nil
	})
}

// Pause waits for a time, and fails if ctx ends first.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
