package live

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"kranz/units/record"
)

// Fire applies events to a target's record, after those that its unit's hooks
// have left, and carries out their effects. Every transition goes through here.
func (rt *Runtime) Fire(ctx context.Context, key string, events ...record.Event) (*record.Record, error) {
	return rt.FireWithSpec(ctx, key, nil, events...)
}

// FireWithSpec is Fire for an event that comes with a spec, which is stored if the record accepts the event.
func (rt *Runtime) FireWithSpec(ctx context.Context, key string, spec *Spec, events ...record.Event) (*record.Record, error) {
	for {
		r, err := rt.fire(ctx, key, spec, events)
		if errors.Is(err, fs.ErrNotExist) && rt.Gone() {
			return nil, ErrGone
		}
		if !errors.Is(err, syscall.ENOSPC) || !rt.WaitsForRoom || !rt.awaitRoom(ctx) {
			return r, err
		}
	}
}

// awaitRoom reports whether the file system has room again before ctx ends.
func (rt *Runtime) awaitRoom(ctx context.Context) bool {
	for Pause(ctx, 200*time.Millisecond) == nil {
		if rt.CheckRoom() == nil {
			return true
		}
	}
	return false
}

func (rt *Runtime) fire(ctx context.Context, key string, spec *Spec, events []record.Event) (*record.Record, error) {
	// With nothing to apply, a reader need not wait for the lock, nor keep a launcher waiting for it.
	if len(events) == 0 && !exists(rt.TargetPath(key, endingFile)) && !exists(rt.TargetPath(key, stoppedFile)) {
		if r, stored, _ := rt.readRecord(key); stored {
			return r, nil
		}
	}
	lock, err := rt.Locker.Lock(ctx, rt.TargetPath(key, "lock"))
	if errors.Is(err, fs.ErrNotExist) { // this is the target's first event
		if err = rt.makeTargetDir(key); err == nil {
			lock, err = rt.Locker.Lock(ctx, rt.TargetPath(key, "lock"))
		}
	}
	if err != nil {
		return nil, err
	}
	defer release(lock)

	t := &transaction{rt: rt, key: key, spec: spec}
	if err := t.open(); err != nil {
		return nil, err
	}
	hooked, final, err := rt.hookEvents(key)
	if err != nil {
		return nil, err
	}
	stop := rt.stopEvents(key, t.record.Target)
	if err := t.apply(append(stop, hooked...)); err != nil {
		return nil, err
	}
	if stop != nil {
		if err := os.Remove(rt.TargetPath(key, stoppedFile)); err != nil {
			return nil, err
		}
	}
	if final {
		if err := rt.dropEnding(key); err != nil {
			return nil, err
		}
	}
	if err := t.apply(events); err != nil {
		return nil, err
	}
	return t.record, nil
}

// Preview returns the record that Fire would store. It is for a file system that has no room for that.
func (rt *Runtime) Preview(key string, events ...record.Event) *record.Record {
	r := rt.Record(key)
	hooked, _, _ := rt.hookEvents(key) // without them, the end of a run has no cause
	for _, event := range slices.Concat(rt.stopEvents(key, r.Target), hooked, events) {
		r, _ = record.Apply(r, event, time.Now().Round(0))
	}
	return r
}

// transaction is the changes to one record while its lock is held.
type transaction struct {
	rt     *Runtime
	key    string
	spec   *Spec
	record *record.Record
}

// open reads the record, and stores one that had to be restored.
func (t *transaction) open() error {
	r, stored, err := t.rt.readRecord(t.key)
	t.record = r
	if err != nil || stored || !r.Restored {
		return err
	}
	return t.save(t.record, nil)
}

func (t *transaction) apply(events []record.Event) error {
	for _, event := range events {
		now := time.Now().Round(0)
		next, effects := record.Apply(t.record, event, now)
		if next.LastNumber > t.record.LastNumber {
			// The event opens a run, so it is applied anew with the number from history, which knows earlier runtimes too.
			t.record.LastNumber = t.rt.takeRunNumber(t.key, t.record.LastNumber) - 1
			next, effects = record.Apply(t.record, event, now)
		}
		if err := t.commit(next, effects); err != nil {
			return err
		}
	}
	return nil
}

// commit does what can fail before it stores the record, so that a failure leaves the record as it was.
func (t *transaction) commit(next *record.Record, effects []record.Effect) error {
	for _, effect := range effects {
		if err := t.carryOut(next, effect); err != nil {
			return err
		}
	}
	if next == t.record {
		t.remember(effects)
		return nil
	}
	return t.save(next, effects)
}

func (t *transaction) save(next *record.Record, effects []record.Effect) error {
	// History is written first, so that whoever sees the new record finds it there too.
	err := writeJSONThen(t.rt.TargetPath(t.key, recordFile), next, func() { t.remember(effects) })
	if err != nil {
		return err
	}
	t.record = next
	t.rt.TargetWakeup(t.key).Wake()
	t.rt.Wakeup().Wake()
	t.rt.Tell(TargetChanged, t.key)
	return nil
}

// carryOut does an effect that concerns the runtime's directory.
func (t *transaction) carryOut(r *record.Record, effect record.Effect) error {
	switch e := effect.(type) {
	case record.SaveSpec:
		return writeJSON(t.rt.TargetPath(t.key, specFile), t.spec)
	case record.OpenStream:
		return t.rt.openStream(r, e.Run)
	case record.Note:
		t.rt.Note(t.key, e.Run, e.Text)
	case record.CloseStream:
		return t.rt.closeStream(t.key, e)
	case record.DropEnding:
		return t.rt.dropEnding(t.key)
	}
	return nil
}

// remember does the effects that concern the lasting state. Their failure never keeps a service from running.
func (t *transaction) remember(effects []record.Effect) {
	for _, effect := range effects {
		switch e := effect.(type) {
		case record.SaveRun:
			t.rt.remember(historyWrite{Run: &e.Run})
		case record.SaveOutput:
			t.rt.remember(historyWrite{Key: t.key, Output: &e})
		case record.SaveChange:
			t.rt.SaveChange(e.Change)
		}
	}
}

// takeRunNumber gives out a number greater than after, so numbers keep rising even if the lasting state is lost.
func (rt *Runtime) takeRunNumber(key string, after int) int {
	// A number that the lasting state could not take is kept in the home, which outlasts a down.
	unstored := rt.Home().Path("unstored", rt.JournalID+"."+key)
	number, err := rt.Checkout().NextRun(key, max(after, readOrZero[int](unstored)))
	if err != nil {
		rt.WarnUnsaved(errors.Join(err, os.MkdirAll(filepath.Dir(unstored), 0o700), writeJSON(unstored, number)))
	}
	return number
}
