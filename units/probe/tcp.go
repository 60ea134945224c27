package probe

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"kranz/translate/config"
	"kranz/units/ports"
)

// AnyPort returns the readiness check of a service that declares only ports: it
// passes once one of them takes connections. foreign is as in Target.
//
// A listening socket is proof enough, on whichever address. Connecting to it
// would litter the service's log and use up a debugger's only session.
func AnyPort(numbers []int, foreign func(port int) bool) func(context.Context) error {
	return func(ctx context.Context) error {
		// Without a listing, the connections below still give the answer.
		listeners, _ := ports.Listening(numbers...)
		failure := fail(ConnectionRefused, "")
		for _, port := range numbers {
			var err error
			switch {
			case !slices.ContainsFunc(listeners, func(l ports.Listener) bool { return l.Port == port }):
				// A container's port can be forwarded by the firewall, with no socket here.
				err = Target{Probe: config.Probe{Type: config.TCPProbe, Port: port}, Foreign: foreign}.Try(ctx)
			case foreign != nil && foreign(port):
				err = fail(ForeignListener, "")
			}
			if err == nil {
				return nil
			}
			if failure.Reason == ConnectionRefused {
				failure = classify(err)
			}
		}
		return failure
	}
}

func (t Target) connect(ctx context.Context) (err error) {
	port := t.Probe.Port
	if t.Probe.DetectedPort {
		if port, err = t.detectedPort(); err != nil {
			return err
		}
	}
	conn, err := t.dial(ctx, "localhost", strconv.Itoa(port))
	if err != nil {
		return err
	}
	_ = conn.Close()
	return nil
}

// dial connects, and refuses a stranger before anything is sent to it.
func (t Target) dial(ctx context.Context, host, port string) (net.Conn, error) {
	// /etc/hosts often maps localhost to one family while a server picks the other.
	hosts := []string{host}
	if isLocalhost(host) {
		hosts = []string{"127.0.0.1", "::1"}
	}
	dialer := net.Dialer{KeepAlive: -1}
	var first error
	for _, host := range hosts {
		conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
		if err != nil {
			// The second error may only say that the host has no IPv6.
			if first == nil {
				first = err
			}
			continue
		}
		if peer := peerOf(conn); peer.IP.IsLoopback() && t.Foreign != nil && t.Foreign(peer.Port) {
			_ = conn.Close()
			return nil, fail(ForeignListener, "")
		}
		return conn, nil
	}
	return nil, first
}

func peerOf(conn net.Conn) *net.TCPAddr { return conn.RemoteAddr().(*net.TCPAddr) }

func isLocalhost(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// isLocal reports whether host names this machine without asking a resolver.
func isLocal(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return isLocalhost(host) || ip.IsLoopback() || ip.IsUnspecified()
}
