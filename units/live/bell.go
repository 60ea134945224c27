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

// Bell wakes any number of waiting processes. It is a FIFO that carries no
// data: a reader sees a hang-up once a writer has come and gone. Unlike inotify
// it costs nothing to close, and a user has no small quota of them.
type Bell string

// Ring wakes everyone who is listening.
func (b Bell) Ring() {
	if fd, err := syscall.Open(string(b), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_ = syscall.Close(fd)
	}
}

// Await calls check now and after every ring, until it is done or fails. If
// check returns a positive duration, it is called again after that at the latest.
func (b Bell) Await(ctx context.Context, check func() (done bool, again time.Duration, err error)) error {
	for {
		// Listen first, or a ring during the check would be missed.
		ear, err := b.listen()
		done, again, checkErr := check()
		if done || checkErr != nil {
			release(ear)
			return checkErr
		}
		if err == nil {
			err = hear(ctx, ear, again)
			release(ear)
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

func (b Bell) listen() (*os.File, error) {
	if err := syscall.Mkfifo(string(b), 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return os.OpenFile(string(b), os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func hear(ctx context.Context, ear *os.File, limit time.Duration) error {
	if limit > 0 {
		if err := ear.SetReadDeadline(time.Now().Add(limit)); err != nil {
			return err
		}
	}
	defer context.AfterFunc(ctx, func() { _ = ear.SetReadDeadline(time.Now()) })()
	conn, err := ear.SyscallConn()
	if err != nil {
		return err
	}
	return conn.Read(func(fd uintptr) bool {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		return n > 0 || err != nil
	})
}
