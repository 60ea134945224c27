// Package judge is the part of the monitor that gathers what the rules of package assess need:
// starts, output, errors, requests and edits. It writes each service's evidence, which all views read.
//
// Nothing watches the checkout. The judge looks for edits when a client asks, and when a service prints
// something, as one does that reloads. Each file has the time of its change, so a late look loses little.
package judge

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"kranz/units/assess"
	"kranz/units/linux/edits"
	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// Run is what the judge needs of a live run.
type Run interface {
	Members() *proc.Members
	// Sockets returns the inodes of its listeners.
	Sockets() []uint64
	// UpdatePorts brings its record up to date with them.
	UpdatePorts(ctx context.Context)
}

// Judge serves one runtime. Its methods may be called from any goroutine, and do not block.
type Judge struct {
	rt *live.Runtime
	// runOf returns nil for a service that has no live run.
	runOf  func(key string) Run
	report func(error)
	wake   chan struct{}

	// mu guards the fields below it, and each service's news.
	mu       sync.Mutex
	services map[string]*service
	// due is when to look next, or zero. A client's ticket is answered at once.
	due    time.Time
	ticket int64
	// cost is how long the last look took. It spaces the looks that no client waits for.
	cost     time.Duration
	lastLook time.Time
	// lastIdleLook is the last that found no edit.
	lastIdleLook time.Time

	// The rest belongs to Serve.
	scanner  edits.Scanner
	own      ownFiles
	answered live.Look
	// startedAt is the runtime's, and clock the setting that these times go by.
	startedAt time.Time
	clock     live.ClockSetting
}

// service is one service, from its first run in this monitor on.
type service struct {
	key, name string
	news      news

	// The rest belongs to Serve.
	evidence assess.Evidence
	// saved is what its file holds.
	saved assess.Evidence
	// sockets are the listeners that its last load has left.
	sockets []uint64
	// wait is nil unless it may be reloading.
	wait *wait
}

// New returns a Judge. It tells report whether each look could be written down, and repeats one that could not.
func New(rt *live.Runtime, runOf func(key string) Run, report func(error)) *Judge {
	j := &Judge{rt: rt, runOf: runOf, report: report, wake: make(chan struct{}, 1), services: map[string]*service{}}
	j.startedAt = rt.StartedAt
	j.clock = live.ReadClockSetting()
	j.answered = rt.LastLook()
	j.ticket = j.answered.Ticket
	if len(j.answered.Waiting) > 0 {
		j.due = time.Now() // a client may be waiting for the last monitor
	}
	return j
}

// service needs mu.
func (j *Judge) service(key, name string) *service {
	s := j.services[key]
	if s == nil {
		s = &service{key: key, name: name, evidence: j.rt.Evidence(key)}
		s.saved = s.evidence
		s.news.follow(s.evidence)
		j.services[key] = s
	}
	return s
}

// lookBy makes a look due, unless one is due sooner. It needs mu.
func (j *Judge) lookBy(t time.Time) {
	if j.due.IsZero() || t.Before(j.due) {
		j.due = t
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
}

// lookSoon is for news that may change a verdict. Such looks take a twentieth of a core at most. It needs mu.
func (j *Judge) lookSoon(now time.Time) {
	j.lookBy(latest(now.Add(errorPause), j.lastLook.Add(20*j.cost)))
}

// lookSometime is for ordinary output, which seldom follows an edit. Looks in vain take a thousandth of a core at most.
func (j *Judge) lookSometime(now time.Time) {
	j.lookBy(latest(now.Add(errorPause), j.lastLook.Add(20*j.cost), j.lastIdleLook.Add(1000*j.cost)))
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// RecordChanged takes a service's record whenever that may have changed.
func (j *Judge) RecordChanged(key string, r *record.Record) {
	if r.Run == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	s := j.service(key, r.Target.Name)
	switch ended := s.news.addRecord(r); {
	case !ended:
	case s.news.hasErrors, j.lastLook.IsZero():
		j.lookSoon(time.Now())
	default:
		j.lookSometime(time.Now())
	}
}

// Forget drops a service that the runtime no longer has.
func (j *Judge) Forget(key string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.services, key)
}

// Handle takes a client's message.
func (j *Judge) Handle(m live.Message) {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := time.Now()
	switch m.Topic {
	case live.LookWanted:
		ticket, _ := strconv.ParseInt(m.Name, 10, 64) // 0 asks for nothing
		j.ticket = max(j.ticket, ticket)
		j.lookBy(now)
	case live.ErrorsDismissed:
		if s := j.services[m.Name]; s != nil {
			s.news.folder = nil
			s.news.lastLines = nil
			s.news.add(now, assess.Dismissed{})
			j.lookBy(now)
		}
	case live.RequestBegins:
		if s := j.services[m.Name]; s != nil {
			s.news.add(now, assess.Requesting{})
		}
	case live.RequestMade:
		key, answered, err := m.Request()
		if s := j.services[key]; s != nil && err == nil {
			s.news.requests = append(s.news.requests, answered)
		}
	}
}

// Serve does the looks and the waits until ctx ends.
func (j *Judge) Serve(ctx context.Context) {
	for {
		j.mu.Lock()
		next := j.due
		services := slices.Collect(maps.Values(j.services))
		j.mu.Unlock()

		now := time.Now()
		over, nextSample := j.sample(services, now)
		if over || !next.IsZero() && !next.After(now) {
			j.look(ctx)
			continue
		}
		if next.IsZero() || !nextSample.IsZero() && nextSample.Before(next) {
			next = nextSample
		}
		var due <-chan time.Time
		if !next.IsZero() {
			due = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return
		case <-j.wake:
		case <-due:
		}
	}
}
