package relay

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// While small writes keep coming, the fifoReader pauses for longer and longer to let them
// gather: each splice costs a wake-up and locks the writer out of its pipe.
const (
	minReadPause = 200 * time.Microsecond
	maxReadPause = 4 * time.Millisecond
)

// fifoReader empties every FIFO into its spool, so that writers never wait for journald.
//
// It has an epoll instance of its own because it must be able to pause: Go's
// poller would wake for each of a flood's writes, at the writer's expense.
type fifoReader struct {
	epoll, stop int
	stopped     chan struct{}

	mu     sync.Mutex
	spools map[int32]*spool
}

func startFIFOReader() (*fifoReader, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create", err)
	}
	stop, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(os.NewSyscallError("eventfd", err), unix.Close(epoll))
	}
	p := &fifoReader{epoll: epoll, stop: stop, stopped: make(chan struct{}), spools: map[int32]*spool{}}
	if err := p.register(stop); err != nil {
		return nil, errors.Join(err, unix.Close(stop), unix.Close(epoll))
	}
	go p.loop()
	return p, nil
}

// register is edge-triggered, or a FIFO without writers would be ready forever.
func (p *fifoReader) register(fd int) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(fd)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.epoll, unix.EPOLL_CTL_ADD, fd, &event))
}

func (p *fifoReader) add(s *spool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spools[int32(s.fifo)] = s
	return p.register(s.fifo)
}

// remove returns once the fifoReader no longer touches s.
func (p *fifoReader) remove(s *spool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// Closing would not do: the store shares the open file.
	_ = unix.EpollCtl(p.epoll, unix.EPOLL_CTL_DEL, s.fifo, nil)
	delete(p.spools, int32(s.fifo))
}

func (p *fifoReader) loop() {
	defer close(p.stopped)
	events := make([]unix.EpollEvent, 64)
	for pause := time.Duration(0); ; {
		timeout := -1
		if pause > 0 {
			timeout = 0
		}
		// With valid arguments it fails only by interruption.
		n, _ := unix.EpollWait(p.epoll, events, timeout)
		most := 0
		for _, event := range events[:max(n, 0)] {
			if int(event.Fd) == p.stop {
				return
			}
			most = max(most, p.fill(event.Fd))
		}
		if most == 0 || most >= minPipe/2 {
			pause = 0
			continue
		}
		pause = min(max(2*pause, minReadPause), maxReadPause)
		span := unix.NsecToTimespec(int64(pause))
		_ = unix.Nanosleep(&span, nil)
	}
}

func (p *fifoReader) fill(fd int32) (moved int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s := p.spools[fd]; s != nil {
		moved = s.fill()
		signal(s.changed)
	}
	return moved
}

func (p *fifoReader) close() error {
	if _, err := unix.Write(p.stop, []byte{1, 0, 0, 0, 0, 0, 0, 0}); err != nil {
		return err
	}
	<-p.stopped
	return errors.Join(unix.Close(p.stop), unix.Close(p.epoll))
}
