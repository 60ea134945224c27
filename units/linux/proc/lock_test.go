package proc

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func heldLock(t *testing.T) (path string, file *os.File) {
	t.Parallel()
	path = filepath.Join(t.TempDir(), "lock")
	file, err := Locker{}.Lock(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return path, file
}

func TestAWaitNamesTheHolderAndThenGetsTheLock(t *testing.T) {
	path, held := heldLock(t)
	named := 0
	locker := Locker{Waiting: func(e *HeldError) {
		named = e.PID
		_ = held.Close()
	}}
	file, err := locker.Lock(t.Context(), path)
	if err != nil || named != os.Getpid() || TryLock(path) != nil {
		t.Fatalf("the error is %v, and the holder was %d", err, named)
	}
	_ = file.Close()
	if Locked(path) {
		t.Error("closing has not unlocked")
	}
}

func TestAWaitThatIsGivenUpHoldsNothing(t *testing.T) {
	path, held := heldLock(t)
	_, err := Locker{Limit: 10 * time.Millisecond}.Lock(t.Context(), path)
	if e, ok := errors.AsType[*HeldError](err); !ok || e.PID != os.Getpid() {
		t.Fatalf("the error is %v", err)
	}
	_ = held.Close()
	file, err := Locker{Limit: time.Minute}.Lock(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	_ = file.Close()
}

func TestATakeoverFreesEarlierWaitersToo(t *testing.T) {
	path, _ := heldLock(t)
	errs := make(chan error)
	for _, locker := range []Locker{{Limit: time.Minute}, {Takeover: true}} {
		go func() {
			file, err := locker.Lock(t.Context(), path)
			_ = file.Close()
			errs <- err
		}()
	}
	if err := errors.Join(<-errs, <-errs); err != nil {
		t.Fatal(err)
	}
}

func TestWatchEndsAtTheLimit(t *testing.T) {
	path, _ := heldLock(t)
	ctx, stop := Locker{Limit: time.Second}.Watch(t.Context(), func(int) bool { return false }, path)
	defer stop()
	<-ctx.Done()
	if e, ok := errors.AsType[*HeldError](context.Cause(ctx)); !ok || e.PID != os.Getpid() {
		t.Fatalf("the cause is %v", context.Cause(ctx))
	}
}
