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

// Free reports whether this user may bind the TCP port, and nothing holds it on any address.
func Free(port int) bool {
	if port < 1 || port > 65535 {
		return false
	}
	return !refused(unix.AF_INET, &unix.SockaddrInet4{Port: port}) && !refused(unix.AF_INET6, &unix.SockaddrInet6{Port: port})
}

// refused tries to bind the address, which also finds a socket that holds it without listening.
// It never listens itself, so nobody can mistake the test for a server.
func refused(family int, address unix.Sockaddr) bool {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	// Servers set this too, to get past connections left in TIME_WAIT.
	_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	err = unix.Bind(fd, address)
	return errors.Is(err, unix.EADDRINUSE) || errors.Is(err, unix.EACCES)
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
