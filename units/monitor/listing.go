package monitor

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"kranz/units/linux/ports"
	"kranz/units/linux/proc"
)

// listing is the host's listening sockets, which all runs share, so that
// twenty idle servers cost one question to the kernel a second. It is safe for concurrent use.
type listing struct {
	failures *failures

	mu      sync.Mutex
	current *sockets
	// dirty says that a socket has come or gone since poll last closed changed.
	dirty   bool
	changed chan struct{}
	// holders are the listeners whose holder has been looked up, by inode.
	holders map[uint64]ports.Listener
	// sessions is read again whenever the sockets change, or a new process of a snap would seem not to be its service's.
	sessions proc.Sessions
}

// sockets is one answer of the kernel.
type sockets struct {
	at   time.Time
	took time.Duration
	// changes counts the answers so far that differed from the one before.
	changes  int
	all      []ports.Listener
	byPort   map[int][]ports.Listener
	byCgroup map[uint64][]ports.Listener
}

func newListing(failures *failures) *listing {
	return &listing{failures: failures, current: &sockets{}, changed: make(chan struct{}), holders: map[uint64]ports.Listener{}}
}

// fresh returns the sockets as they are now.
func (l *listing) fresh() *sockets {
	asked := time.Now()
	return l.since(func(*sockets) time.Time { return asked })
}

// recent is fresh for a caller that will soon ask again, as hundreds may while they boot.
func (l *listing) recent() *sockets {
	return l.since(func(s *sockets) time.Time { return time.Now().Add(-max(2*time.Millisecond, 10*s.took)) })
}

func (l *listing) since(oldest func(*sockets) time.Time) *sockets {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.current.at.Before(oldest(l.current)) {
		return l.current
	}
	next := *l.current
	next.at = time.Now()
	all, err := ports.Listening()
	next.took = time.Since(next.at)
	l.failures.note("list the open ports", nil, err)
	if err == nil && !slices.Equal(all, next.all) {
		l.dirty = true
		l.sessions.Forget()
		next.changes++
		next.all = all
		next.byPort = map[int][]ports.Listener{}
		next.byCgroup = map[uint64][]ports.Listener{}
		for _, listener := range all {
			next.byPort[listener.Port] = append(next.byPort[listener.Port], listener)
			next.byCgroup[listener.CgroupID] = append(next.byCgroup[listener.CgroupID], listener)
		}
	}
	l.current = &next
	return l.current
}

// poll wakes the port watches if a socket has come or gone since it last did.
func (l *listing) poll() {
	now := l.recent()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.dirty {
		return
	}
	l.dirty = false
	close(l.changed)
	l.changed = make(chan struct{})
	maps.DeleteFunc(l.holders, func(inode uint64, holder ports.Listener) bool {
		return !slices.ContainsFunc(now.byPort[holder.Port], func(other ports.Listener) bool { return other.Inode == inode })
	})
}

// nextChange returns a channel that is closed once poll has seen a change.
func (l *listing) nextChange() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.changed
}

// identify returns a listener with its holder. That takes a search of /proc, once for each socket.
func (l *listing) identify(listener ports.Listener) ports.Listener {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, known := l.holders[listener.Inode]; !known {
		one := []ports.Listener{listener}
		if err := cmp.Or(ports.Identify(one), checkDescriptors()); err != nil {
			report(err)
			return one[0] // the next look searches again
		}
		l.holders[listener.Inode] = one[0]
	}
	return l.holders[listener.Inode]
}
