package terminal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"
)

const (
	// drainTimeout is how long the log, and then the clients, get to take the last output.
	drainTimeout = time.Second
	// maxDrain is more than a terminal buffers. It ends the draining of one that
	// a leftover process keeps filling.
	maxDrain = 1 << 20
)

type server struct {
	terminal   *pseudoTerminal
	scrollback *scrollback
	log        io.Writer
	// ended is closed when the scrollback holds all of the run's output.
	ended chan struct{}
}

// Serve makes a terminal, publishes it in dir and copies its output to output,
// with plain line ends, and to every client. When ctx ends it passes on what is
// left and returns nil.
//
// It is the main process of a Type=notify unit with a descriptor store. Killed
// and restarted, it takes the same terminal back; the service only finds its
// writes held up meanwhile.
func Serve(ctx context.Context, dir string, output *os.File) error {
	if err := serve(ctx, dir, output); err != nil {
		return fmt.Errorf("cannot serve a terminal in %s: %w", dir, err)
	}
	return nil
}

func serve(ctx context.Context, dir string, output *os.File) error {
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return err
	}
	terminal, err := openTerminal()
	if err != nil {
		return err
	}
	defer terminal.close()
	scrollback, err := openScrollback(filepath.Join(dir, recentFile), terminal.recovered)
	if err != nil {
		return err
	}
	defer func() { _ = scrollback.file.Close() }()
	if err := renameio.Symlink(terminal.slave.Name(), filepath.Join(dir, deviceLink)); err != nil {
		return err
	}
	listener, err := listen(dir)
	if err != nil {
		return err
	}

	s := &server{terminal: terminal, scrollback: scrollback, log: &plainLines{w: output}, ended: make(chan struct{})}
	clients, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	var handlers sync.WaitGroup
	handlers.Go(func() { s.accept(clients, listener, &handlers) })
	defer func() {
		disconnect()
		_ = listener.Close()
		_ = terminal.master.SetWriteDeadline(time.Now())
		handlers.Wait()
	}()

	if err := terminal.announce(); err != nil {
		return err
	}
	err = s.relay(ctx, output)
	// After a failure the files stay, and clients wait for the next server.
	if ctx.Err() != nil {
		close(s.ended)
		for _, name := range []string{socketFile, deviceLink, recentFile} {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
	return err
}

// listen replaces the socket in one step: to a client, none means that the run ended.
func listen(dir string) (*net.UnixListener, error) {
	const name = socketFile + ".new"
	path := filepath.Join(dir, name)
	_ = os.Remove(path)
	listener, err := atSocket(dir, name, func(address *net.UnixAddr) (*net.UnixListener, error) {
		return net.ListenUnix(address.Net, address)
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	if err := errors.Join(os.Chmod(path, 0o600), os.Rename(path, filepath.Join(dir, socketFile))); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// relay copies the terminal's output until ctx ends and nothing is left.
func (s *server) relay(ctx context.Context, output *os.File) error {
	defer context.AfterFunc(ctx, func() {
		_ = s.terminal.master.SetReadDeadline(time.Now())
		_ = output.SetWriteDeadline(time.Now().Add(drainTimeout))
	})()
	buf := make([]byte, maxPayload)
	for drained := 0; drained < maxDrain; {
		n, err := s.terminal.master.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			if n = s.terminal.readWaiting(buf); n == 0 {
				break
			}
			drained += n
		} else if err != nil {
			return err
		}
		// The log goes first, to shorten the moment in which a kill loses these bytes.
		_, err = s.log.Write(buf[:n])
		s.scrollback.append(buf[:n])
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *server) accept(ctx context.Context, listener *net.UnixListener, handlers *sync.WaitGroup) {
	for {
		conn, err := listener.Accept()
		if err == nil {
			handlers.Go(func() { s.serveClient(ctx, conn) })
			continue
		}
		// Running out of descriptors passes when a client leaves.
		select {
		case <-ctx.Done():
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// serveClient serves one client until it leaves, or until ctx ends and it has had
// its chance to take the last output.
func (s *server) serveClient(ctx context.Context, conn net.Conn) {
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(drainTimeout)) })()
	buf := make([]byte, maxPacket)
	kind, body, err := receive(conn, buf)
	if err != nil || kind != joinPacket || len(body) != offsetSize {
		return
	}
	seen := binary.BigEndian.Uint64(body)

	left := make(chan struct{})
	var sender sync.WaitGroup
	sender.Go(func() { s.send(conn, seen, left) })
	defer sender.Wait()
	defer close(left)
	for {
		kind, body, err := receive(conn, buf)
		switch {
		case err != nil:
			return
		case kind == inputPacket:
			// This fails only when the run has ended, which send reports.
			_, _ = s.terminal.master.Write(body)
		case kind == sizePacket && len(body) == 4:
			_ = s.terminal.resize(binary.BigEndian.Uint16(body), binary.BigEndian.Uint16(body[2:]))
		}
	}
}

func (s *server) send(conn net.Conn, seen uint64, left <-chan struct{}) {
	offset, replay := s.scrollback.startFor(seen), seen == 0
	header := make([]byte, 1+offsetSize, maxPacket)
	header[0] = outputPacket
	for ended := false; ; {
		packet, end, grown := s.scrollback.next(header, offset)
		if replay { // all that is recent fits one packet
			packet, replay = append(header, withoutQueries(packet[len(header):])...), false
		}
		switch {
		case end != offset:
			offset = end
			binary.BigEndian.PutUint64(packet[1:], end)
			if _, err := conn.Write(packet); err != nil {
				return
			}
		case ended:
			_, _ = conn.Write([]byte{endPacket})
			return
		default:
			select {
			case <-grown:
			case <-s.ended:
				ended = true
			case <-left:
				return
			}
		}
	}
}
