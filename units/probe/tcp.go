package probe

import (
	"cmp"
	"context"
	"net"
	"strconv"

	"kranz/translate/config"
)

func (t Target) connect(ctx context.Context) (err error) {
	port := t.Probe.Port
	if t.Probe.DetectedPort {
		port, err = t.detectedPort()
		if err != nil {
			return err
		}
	}
	conn, err := t.dial(ctx, "localhost:"+strconv.Itoa(port))
	if err != nil {
		return err
	}
	_ = conn.Close()
	return nil
}

// dialLocal connects to a port of this machine, within the default timeout.
func dialLocal(ctx context.Context, port int) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, defaultTimeout)
	defer cancel()
	return Target{}.dial(ctx, "localhost:"+strconv.Itoa(port))
}

// dial connects, and hangs up before anything is sent if the port's owner is not the service.
func (t Target) dial(ctx context.Context, address string) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address) // the dialer refuses a malformed one
	// /etc/hosts often maps localhost to one family while a server picks the other.
	hosts := []string{host}
	if config.IsLocalhostName(host) {
		hosts = []string{"127.0.0.1", "::1"}
	}
	dialer := net.Dialer{KeepAlive: -1}
	var first error
	for _, host := range hosts {
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
		if err != nil {
			// The second error may only say that the host has no IPv6.
			first = cmp.Or(first, err)
			continue
		}
		if peer := peerOf(conn); peer.IP.IsLoopback() && t.CheckOwner != nil {
			err = t.CheckOwner(ctx, peer.Port)
		}
		if err != nil {
			_ = conn.Close()
			return nil, err
		}
		return conn, nil
	}
	return nil, first
}

func peerOf(conn net.Conn) *net.TCPAddr { return conn.RemoteAddr().(*net.TCPAddr) }
