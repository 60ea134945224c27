package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// longWait is how long a lock must be held for its holder to be named.
const longWait = time.Second

// Locker takes exclusive file locks. Any process can be suspended while it holds
// one, so a Locker says how long to wait. The zero value waits for ever, silently.
type Locker struct {
	// Limit, unless 0, ends a wait with a *HeldError.
	Limit time.Duration
	// Waiting, unless nil, is told of a wait that has lasted a second.
	Waiting func(*HeldError)
	// Takeover replaces a lock's file after that second, which leaves its holder with nothing.
	Takeover bool
}

// HeldError is a lock that another process does not give up.
type HeldError struct {
	// PID is 0 if the holder cannot be seen from here.
	PID       int
	Command   string
	Suspended bool
}

func heldBy(pid int) *HeldError {
	return &HeldError{PID: pid, Command: commandWords(pid), Suspended: Suspended(pid)}
}

// commandWords names a holder by its program and a subcommand such as "up". Any other argument may be secret.
func commandWords(pid int) string {
	words := Arguments(pid)
	if len(words) < 2 || strings.Trim(words[1], "abcdefghijklmnopqrstuvwxyz") != "" {
		return Name(pid)
	}
	return strings.TrimSpace(Name(pid) + " " + words[1])
}

func (e *HeldError) Error() string {
	switch {
	case e.PID == 0:
		return "another process holds a lock"
	case e.Suspended:
		return fmt.Sprintf("process %d (%s) holds a lock and is suspended", e.PID, e.Command)
	}
	return fmt.Sprintf("process %d (%s) holds a lock", e.PID, e.Command)
}

// Lock locks a file, which it creates, or a directory. Closing the result unlocks it.
func (l Locker) Lock(ctx context.Context, path string) (*os.File, error) {
	for {
		file, err := openLock(path)
		if err != nil {
			return nil, err
		}
		err = flock(file, syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = l.await(ctx, file)
		}
		if err == nil && stillAt(file, path) {
			return file, nil
		}
		_ = file.Close()
		if err != nil {
			return nil, err
		}
	}
}

// TryLock is Lock for a caller that has no need to wait. It returns nil if it cannot have the lock.
func TryLock(path string) *os.File {
	file, err := openLock(path)
	if err != nil {
		return nil
	}
	if flock(file, syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		_ = file.Close()
		return nil
	}
	return file
}

// Locked reports whether anyone has locked a file.
func Locked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return errors.Is(flock(file, syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func openLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, syscall.EISDIR) {
		return os.Open(path)
	}
	return file, err
}

// flock keeps the descriptor open for as long as it blocks, even if the file is closed meanwhile.
func flock(file *os.File, how int) error {
	return Control(file, func(fd int) error { return syscall.Flock(fd, how) })
}

// await waits in the kernel, not by polling. It also returns nil once the file has been removed.
func (l Locker) await(ctx context.Context, file *os.File) error {
	path := file.Name()
	taken := make(chan error, 1)
	go func() { taken <- flock(file, syscall.LOCK_EX) }()
	var limit <-chan time.Time
	if l.Limit > 0 {
		limit = time.After(l.Limit)
	}
	seconds := time.NewTicker(longWait)
	defer seconds.Stop()
	for waiting := l.Waiting; ; {
		select {
		case err := <-taken:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-limit:
			return heldBy(holder(path))
		case <-seconds.C:
		}
		switch {
		case !stillAt(file, path):
			return nil
		case l.Takeover:
			return os.Remove(path)
		case waiting != nil:
			waiting(heldBy(holder(path)))
			waiting = nil
		}
	}
}

func stillAt(file *os.File, path string) bool {
	open, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(open, named)
}

// Watch is for a caller that waits for another process, which may itself be
// waiting for one of these locks. A process that keeps one is reported as by
// Lock, and at the limit the context ends with a *HeldError. A holder that is
// trusted counts only while it is suspended.
func (l Locker) Watch(ctx context.Context, trusted func(pid int) bool, paths ...string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	for _, path := range paths {
		go func() {
			if held := l.watch(ctx, trusted, path); held != nil {
				cancel(held)
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}

func (l Locker) watch(ctx context.Context, trusted func(pid int) bool, path string) *HeldError {
	const step = longWait / 4
	ticks := time.NewTicker(step)
	defer ticks.Stop()
	var last int
	var held time.Duration
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		pid := holder(path)
		if pid != 0 && trusted(pid) && !Suspended(pid) {
			pid = 0
		}
		if pid != last || pid == 0 {
			held = 0
		}
		last = pid
		held += step
		switch {
		case pid == 0:
		case l.Limit > 0 && held >= max(l.Limit, longWait):
			return heldBy(pid)
		case l.Waiting != nil && held == longWait:
			l.Waiting(heldBy(pid))
		}
	}
}

// holder returns the process that has locked a file, or 0. It goes by the inode
// alone, since on btrfs and overlayfs /proc/locks names another device than stat does.
func holder(path string) int {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return 0
	}
	inode := ":" + strconv.FormatUint(stat.Ino, 10)
	locks, _ := ReadText("/proc/locks") // without it the message names no holder
	for line := range strings.Lines(locks) {
		// 1: FLOCK ADVISORY WRITE 1234 00:19:567 0 EOF
		fields := strings.Fields(line)
		if len(fields) > 5 && fields[1] == "FLOCK" && fields[3] == "WRITE" && strings.HasSuffix(fields[5], inode) {
			pid, _ := strconv.Atoi(fields[4])
			return max(pid, 0)
		}
	}
	return 0
}
