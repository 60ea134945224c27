package ports

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"golang.org/x/sys/unix"
)

// The range of automatic ports.
const (
	firstAutomatic = 20000
	lastAutomatic  = 29999
)

// Free reports whether nothing holds the TCP port, on any address.
func Free(port int) bool {
	if port < 1 || port > 65535 {
		return false
	}
	// Binding alone cannot tell for a privileged port.
	if listeners, _ := Listening(port); len(listeners) > 0 {
		return false
	}
	return !bound(unix.AF_INET, &unix.SockaddrInet4{Port: port}) && !bound(unix.AF_INET6, &unix.SockaddrInet6{Port: port})
}

// bound finds a socket that holds the address without listening. It never
// listens itself, so nobody can mistake the test for a server.
func bound(family int, address unix.Sockaddr) bool {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	// Servers set this too, to get past connections left in TIME_WAIT.
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	return errors.Is(unix.Bind(fd, address), unix.EADDRINUSE)
}

// Pick returns a free port in 20000-29999 for which taken, if not nil, is
// false. It stays below the ports that the kernel gives to outgoing
// connections, unless the host is set up so that none is left there.
func Pick(taken func(port int) bool) (int, error) {
	ephemeral := lastAutomatic + 1
	if text, err := os.ReadFile("/proc/sys/net/ipv4/ip_local_port_range"); err == nil {
		_, _ = fmt.Sscan(string(text), &ephemeral)
	}
	return pickBelow(ephemeral, taken)
}

func pickBelow(ephemeral int, taken func(port int) bool) (int, error) {
	for _, last := range []int{min(ephemeral-1, lastAutomatic), lastAutomatic} {
		count := last - firstAutomatic + 1
		// A random start keeps users who cannot see each other's choices apart.
		start := rand.IntN(max(count, 1))
		for i := range count {
			port := firstAutomatic + (start+i)%count
			if (taken == nil || !taken(port)) && Free(port) {
				return port, nil
			}
		}
	}
	return 0, fmt.Errorf("no port is free between %d and %d", firstAutomatic, lastAutomatic)
}
