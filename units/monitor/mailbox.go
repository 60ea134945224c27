package monitor

import (
	"sync"

	"kranz/units/live"
)

// mailbox queues messages without ever blocking a sender. Equal ones are merged,
// which bounds it.
type mailbox struct {
	ready chan struct{}

	mu     sync.Mutex
	queue  []live.Message
	queued map[live.Message]bool
}

func newMailbox() *mailbox {
	return &mailbox{ready: make(chan struct{}, 1), queued: map[live.Message]bool{}}
}

func (b *mailbox) post(message live.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.queued[message] {
		return
	}
	b.queued[message] = true
	b.queue = append(b.queue, message)
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

func (b *mailbox) take() []live.Message {
	b.mu.Lock()
	defer b.mu.Unlock()
	queue := b.queue
	b.queue = nil
	clear(b.queued)
	return queue
}
