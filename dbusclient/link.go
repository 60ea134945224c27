package dbusclient

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/godbus/dbus/v5"
	"golang.org/x/sys/unix"
)

// link is one connection to the manager. A Conn replaces it when it drops.
type link struct {
	bus    *dbus.Conn
	direct bool // to the private socket, with no bus daemon between
	jobs   *jobTable
}

// dialLink prefers the session bus, which passes on only the signals that we
// ask for. The path is fixed: DBUS_SESSION_BUS_ADDRESS may name a bus that
// systemd is not on, and godbus would launch one if it were unset.
func (m Manager) dialLink(ctx context.Context, tryBus bool) (*link, error) {
	if tryBus {
		if l, err := dialSocket(ctx, m.busSocket(), false); err == nil {
			return l, nil
		}
	}
	return dialSocket(ctx, m.privateSocket(), true)
}

func dialSocket(ctx context.Context, path string, direct bool) (*link, error) {
	socket, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return nil, err
	}
	// The handshake takes no context, so closing the socket interrupts it.
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	defer stop()
	l := &link{direct: direct, jobs: &jobTable{jobs: map[*Job]map[dbus.ObjectPath]string{}}}
	if err := l.handshake(ctx, socket); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return l, nil
}

func (l *link) handshake(ctx context.Context, socket *net.UnixConn) (err error) {
	if err := checkPeer(socket, os.Geteuid()); err != nil {
		return err
	}
	buffered := struct {
		io.Reader
		io.WriteCloser
	}{bufio.NewReader(socket), socket}
	if l.bus, err = dbus.NewConn(buffered, dbus.WithSignalHandler(l.jobs)); err != nil {
		return err
	}
	if err := l.bus.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Geteuid()))}); err != nil {
		return err
	}
	if l.direct {
		return awaitRead(socket)
	}
	if err := l.bus.Hello(); err != nil {
		return err
	}
	// systemd announces the end of a job to its requester without Subscribe.
	return l.bus.AddMatchSignalContext(ctx,
		dbus.WithMatchSender(systemdName),
		dbus.WithMatchInterface(managerInterface),
		dbus.WithMatchMember("JobRemoved"))
}

// awaitRead returns once the peer has read all that we sent. If systemd reads
// a call together with the last line of the handshake, it leaves the call in
// its buffer until something else arrives, and the caller hangs.
func awaitRead(socket *net.UnixConn) error {
	for pause := 20 * time.Microsecond; ; pause = min(2*pause, 5*time.Millisecond) {
		var unread int
		err := withFD(socket, func(fd int) (err error) {
			unread, err = unix.IoctlGetInt(fd, unix.SIOCOUTQ)
			return err
		})
		if err != nil || unread == 0 {
			return err
		}
		// time.Sleep would round up to a millisecond.
		_ = unix.Nanosleep(new(unix.NsecToTimespec(pause.Nanoseconds())), nil)
	}
}

func (l *link) close() { _ = l.bus.Close() }
