package stream

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"kranz/units/linux/proc"

	"golang.org/x/sys/unix"
)

// AwaitHeld returns once something that outlasts the run holds both FIFOs. A
// FIFO forgets its contents at the last close, so write nothing before then.
func AwaitHeld(ctx context.Context, dir string) error {
	path := filepath.Join(dir, unheldFile)
	signal, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(dir)
		return err
	} else if err != nil {
		return err
	}
	defer func() { _ = signal.Close() }()
	defer context.AfterFunc(ctx, func() { _ = signal.SetReadDeadline(time.Now()) })()

	raw, err := signal.SyscallConn()
	if err != nil {
		return err
	}
	err = raw.Read(func(uintptr) bool { return Held(dir) })
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Held reports whether MarkHeld was ever called.
func Held(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, unheldFile))
	return errors.Is(err, fs.ErrNotExist)
}

// MarkHeld releases all present and future callers of AwaitHeld.
func MarkHeld(dir string) error {
	path := filepath.Join(dir, unheldFile)
	signal, err := proc.OpenBlocking(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// Closing the only writer wakes every reader, even if death does the closing.
	return errors.Join(os.Remove(path), signal.Close())
}
