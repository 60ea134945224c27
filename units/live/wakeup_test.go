package live

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestOneRingWakesEveryWaiter(t *testing.T) {
	bell := Wakeup(filepath.Join(t.TempDir(), "wakeup"))
	var rung atomic.Bool
	var listening, woken sync.WaitGroup
	for range 20 {
		listening.Add(1)
		woken.Go(func() {
			checks := 0
			err := bell.Await(t.Context(), func() (bool, time.Duration, error) {
				done := rung.Load()
				if checks++; checks == 1 {
					listening.Done()
				}
				return done, 0, nil
			})
			if err != nil || checks != 2 {
				t.Errorf("error %v after %d checks", err, checks)
			}
		})
	}
	listening.Wait()
	rung.Store(true)
	bell.Wake()
	woken.Wait()
}

func TestAwaitEndsWithItsContextOrItsDirectory(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	never := func() (bool, time.Duration, error) { cancel(); return false, 0, nil }
	if err := Wakeup(filepath.Join(t.TempDir(), "wakeup")).Await(ctx, never); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	if err := Wakeup(filepath.Join(t.TempDir(), "gone", "wakeup")).Await(t.Context(), never); !errors.Is(err, ErrGone) {
		t.Errorf("the error is %v", err)
	}
}
