package journalread

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Sender is a connection to journald. It is not safe for concurrent use, and
// is of no use after an error.
type Sender struct {
	conn *net.UnixConn
	raw  syscall.RawConn
}

// Dial connects to journald's native socket.
func (j Journal) Dial() (*Sender, error) {
	conn, err := net.DialUnix("unixgram", nil, &net.UnixAddr{Name: j.Socket, Net: "unixgram"})
	if err != nil {
		return nil, fmt.Errorf("cannot reach journald: %w", err)
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &Sender{conn: conn, raw: raw}, nil
}

// Close ends the connection.
func (s *Sender) Close() error { return s.conn.Close() }

// Send returns nil once journald has dealt with the whole batch. After an error
// any part of it may have arrived, and it is safe to send it again.
func (s *Sender) Send(ctx context.Context, origin Origin, batch Batch) error {
	return s.deliver(ctx, func() error { return batch.encode(origin, s.write) })
}

// write avoids conn.Write, which does not wait for room for an empty datagram.
func (s *Sender) write(datagram []byte) error {
	var writeErr error
	err := s.raw.Write(func(fd uintptr) bool {
		_, writeErr = unix.Write(int(fd), datagram)
		return writeErr != unix.EAGAIN
	})
	return cmp.Or(err, writeErr)
}

// deliver calls write and waits until journald is done with what it wrote.
//
// The protocol has no replies, but journald handles one datagram at a time and
// ignores empty ones: once an empty one has left the queue, all before it were
// handled. The queue also empties when journald dies, and then a second empty
// one is refused.
func (s *Sender) deliver(ctx context.Context, write func() error) error {
	defer context.AfterFunc(ctx, func() { _ = s.conn.SetWriteDeadline(time.Now()) })()
	barrier := func() error { return s.write(nil) }
	for _, step := range []func() error{write, barrier, s.awaitEmptyQueue, barrier} {
		if err := step(); err != nil {
			return fmt.Errorf("cannot write to journald: %w", err)
		}
	}
	return nil
}

func (s *Sender) awaitEmptyQueue() error {
	// The kernel wakes us while it still counts one byte of the last datagram.
	// A queued one counts several hundred.
	const residue = 64
	var ioctlErr error
	err := s.raw.Write(func(fd uintptr) bool {
		var queued int
		queued, ioctlErr = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)
		return ioctlErr != nil || queued < residue
	})
	return cmp.Or(err, ioctlErr)
}
