package monitor

import (
	"context"

	"kranz/units/engine"
	"kranz/units/live"
	"kranz/units/record"
)

// This file has the ways in which the monitor's parts repeat what fails.

// postAgain is retry for the main loop, which must not wait: each tick posts the messages whose handling has failed.
func (f *failures) postAgain(mail *mailbox) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, failed := range f.failing {
		if message, ok := failed.subject.(live.Message); ok {
			mail.post(message)
		}
	}
}

func taskOf(message live.Message) task {
	switch message.Topic {
	case live.StreamChanged, turnCame:
		return "take the output of a new run, which waits for that"
	case live.ConfigChanged:
		return "follow the configuration"
	case lookAtEverything:
		return "list the runtime's services"
	}
	return recordEvent
}

// fire returns once an event is on record, so that the events of one stream or watch keep their order and cannot pile up.
func (m *monitor) fire(ctx context.Context, key string, event record.Event) {
	m.failures.retry(ctx, recordEvent, func() error {
		_, err := m.withoutLockLimit().Fire(ctx, key, event)
		return err
	})
}

// serviceSpec returns nil for an action, and for a service that has been removed.
func (m *monitor) serviceSpec(ctx context.Context, key string) (found *live.Spec) {
	m.failures.withDescriptors(ctx, func() {
		if spec, err := m.rt.Spec(key); err == nil && spec.Service != nil {
			found = spec
		}
	})
	return found
}

// withEngine retries fn in the background, with a connection to systemd of its own.
func (m *monitor) withEngine(ctx context.Context, t task, fn func(*engine.Engine) error) {
	m.tasks.Go(func() {
		m.failures.retry(ctx, t, func() error {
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
