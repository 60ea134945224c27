package terminal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"time"

	"kranz/units/linux/proc"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// restartTimeout is how long a killed server has to come back.
const restartTimeout = 10 * time.Second

// resetModes turns off what a program may have left on in the user's terminal:
// the alternate screen, a scroll region, colours, a hidden cursor, mouse reports, bracketed
// paste and cursor-key mode. Mode 1049 would move the cursor even if it was never on.
const resetModes = "\x1b[?1047l\x1b7\x1b[r\x1b8\x1b[0m\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l\x1b[?1l"

// ErrMissed comes with ErrEnded if the run was over before any of its output could be shown.
var ErrMissed = errors.New("it was not joined in time")

var (
	errLeft = errors.New("left the terminal")
	errLost = errors.New("lost the terminal's server")
)

type client struct {
	out *os.File
	// seen is the offset up to which output was shown.
	seen uint64
	// input carries packets, and nil after the last. unsent is one that a
	// dying server did not take.
	input  chan []byte
	unsent []byte
	// flushed is closed once all input has been sent.
	flushed chan struct{}
	resized chan os.Signal
}

// Connect joins the terminal served in dir: it shows recent and new output on
// out and passes on what is read from in. Both are the user's terminal,
// which is in raw mode meanwhile and whose size the service follows.
//
// It returns nil on Ctrl+] or when in ends, ErrEnded when the run is
// over, and the cause when ctx ends. Nothing reads in after that.
func Connect(ctx context.Context, dir string, in, out *os.File) error {
	conn, err := dial(ctx, dir)
	if errors.Is(err, ErrEnded) {
		return fmt.Errorf("%w: %w", err, ErrMissed)
	} else if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	restore, err := makeRaw(in)
	if err != nil {
		return fmt.Errorf("cannot read the keyboard: %w", err)
	}
	defer restore()

	defer func() { _, _ = out.WriteString(resetModes) }()
	c := &client{out: out, input: make(chan []byte, 256), flushed: make(chan struct{}), resized: make(chan os.Signal, 1)}
	signal.Notify(c.resized, unix.SIGWINCH)
	defer signal.Stop(c.resized)

	ctx, leave := context.WithCancelCause(ctx)
	var reader sync.WaitGroup
	reader.Go(func() { leave(c.readInput(ctx, in)) })
	defer reader.Wait()
	defer leave(nil)

	for err = c.exchange(ctx, conn); errors.Is(err, errLost); {
		var next net.Conn
		if next, err = dial(ctx, dir); err == nil {
			err = c.exchange(ctx, next)
		}
	}
	if errors.Is(err, errLeft) {
		return nil
	}
	return err
}

// dial waits for a server that is being restarted, whose socket refuses.
func dial(ctx context.Context, dir string) (net.Conn, error) {
	deadline := time.Now().Add(restartTimeout)
	for {
		conn, err := atSocket(dir, socketFile, func(address *net.UnixAddr) (*net.UnixConn, error) {
			return net.DialUnix(address.Net, nil, address)
		})
		switch {
		case err == nil:
			return conn, nil
		case errors.Is(err, unix.ENOENT):
			return nil, ErrEnded
		case !errors.Is(err, unix.ECONNREFUSED):
			return nil, fmt.Errorf("cannot reach the terminal in %s: %w", dir, err)
		case time.Now().After(deadline):
			return nil, fmt.Errorf("%w: its terminal no longer answers", ErrEnded)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// exchange uses one connection until it ends, and closes it.
func (c *client) exchange(ctx context.Context, conn net.Conn) error {
	connected, hangUp := context.WithCancel(ctx)
	context.AfterFunc(connected, func() { _ = conn.Close() })
	join := binary.BigEndian.AppendUint64([]byte{joinPacket}, c.seen)
	var sender sync.WaitGroup
	sender.Go(func() { c.send(connected, conn, join) })
	defer sender.Wait()
	defer hangUp()

	buf := make([]byte, maxPacket)
	for {
		kind, body, err := receive(conn, buf)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return errLost
		case kind == endPacket:
			return ErrEnded
		case kind == outputPacket && len(body) >= offsetSize:
			c.seen = binary.BigEndian.Uint64(body)
			if _, err := c.out.Write(body[offsetSize:]); err != nil {
				return fmt.Errorf("cannot show the terminal: %w", err)
			}
		}
	}
}

// send stops at the first error, which the receiving side meets too.
func (c *client) send(ctx context.Context, conn net.Conn, join []byte) {
	if _, err := conn.Write(join); err != nil || c.sendSize(conn) != nil {
		return
	}
	for {
		if c.unsent != nil {
			if _, err := conn.Write(c.unsent); err != nil {
				return
			}
			c.unsent = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-c.resized:
			if c.sendSize(conn) != nil {
				return
			}
		case c.unsent = <-c.input:
			if c.unsent == nil {
				close(c.flushed)
			}
		}
	}
}

func (c *client) sendSize(conn net.Conn) error {
	var columns, rows int
	_ = proc.Control(c.out, func(fd int) (err error) {
		columns, rows, err = term.GetSize(fd)
		return err
	})
	if columns == 0 || rows == 0 {
		return nil // the service keeps the size that it has
	}
	packet := binary.BigEndian.AppendUint16([]byte{sizePacket}, uint16(rows))
	_, err := conn.Write(binary.BigEndian.AppendUint16(packet, uint16(columns)))
	return err
}
