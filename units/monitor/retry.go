package monitor

import (
	"context"
	"errors"
	"log"

	"kranz/units/engine"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// Nobody is there to repeat what the monitor fails to do, so it is tried again at each tick, and logged once.

// retry calls try until it succeeds, the runtime is gone or ctx ends.
func retry(ctx context.Context, try func() error) {
	err := try()
	report(err)
	for err != nil && !errors.Is(err, live.ErrGone) && live.Pause(ctx, tick) == nil {
		err = try()
	}
}

// noteOutcome is retry for the main loop, which must not wait.
func (m *monitor) noteOutcome(message live.Message, err error) {
	if err == nil {
		delete(m.failed, message)
		return
	}
	if _, locked := errors.AsType[*proc.HeldError](err); !locked && !m.failed[message] {
		report(err)
	}
	m.failed[message] = true
}

// fire fires an event for the relay or the file watcher. They must not be held up, so it retries in the background.
func (m *monitor) fire(ctx context.Context, key string, event record.Event) {
	try := func() error {
		_, err := m.withoutLockLimit().Fire(ctx, key, event)
		return err
	}
	if try() != nil {
		go retry(ctx, try)
	}
}

// withEngine retries fn in the background, with a connection to systemd of its own.
func (m *monitor) withEngine(ctx context.Context, fn func(*engine.Engine) error) {
	m.tasks.Go(func() {
		retry(ctx, func() error {
			e := engine.Unattended(m.withoutLockLimit())
			defer e.Disconnect()
			return fn(e)
		})
	})
}

// withoutLockLimit returns the runtime for work in the background, which can wait for a lock for as long as it takes.
func (m *monitor) withoutLockLimit() *live.Runtime {
	rt := *m.rt
	rt.Locker.Limit = 0
	return &rt
}

// report logs an error, unless it only says that the monitor is ending.
func report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, live.ErrGone) {
		log.Print(err)
	}
}
