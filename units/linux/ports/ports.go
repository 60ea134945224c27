// Package ports finds TCP listeners, the processes that hold them, and free
// ports. It asks the kernel about this network namespace, over IPv4 and IPv6,
// and never opens a connection.
package ports

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Listener is one listening socket.
type Listener struct {
	Port     int    `json:"port"`
	Address  string `json:"address"`
	Protocol string `json:"protocol"`
	// PID is 0 when the holder was not looked up, or cannot be told among the processes that are closed to us.
	PID     int    `json:"pid"`
	Process string `json:"process,omitempty"`
	// Command is left for whoever shows it to fill in, with its secrets masked.
	Command string `json:"command,omitempty"`
	// Inode identifies the socket for as long as it is open.
	Inode uint64 `json:"-"`
	// Cgroup is the holder's cgroup2 path.
	Cgroup string `json:"-"`
	// UID and CgroupID are those of the process that made the socket. CgroupID is 0 before Linux 5.8.
	UID      int    `json:"-"`
	CgroupID uint64 `json:"-"`
}

// Listening returns the listeners on the given ports, or all of them if none
// is given, sorted by port and address. It does not look for their holders.
func Listening(ports ...int) ([]Listener, error) {
	listeners, err := diagListeners()
	if err != nil {
		// Socket diagnostics are a kernel option, and sandboxes often refuse netlink.
		listeners, err = tableListeners()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list listening sockets: %w", err)
	}
	if len(ports) > 0 {
		listeners = slices.DeleteFunc(listeners, func(l Listener) bool { return !slices.Contains(ports, l.Port) })
	}
	slices.SortFunc(listeners, func(a, b Listener) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Address, b.Address), cmp.Compare(a.Inode, b.Inode))
	})
	return listeners, nil
}

// Unnamed describes a holder that has no PID.
func (l Listener) Unnamed() string {
	if l.UID == os.Getuid() {
		return "a process of yours that cannot be inspected"
	}
	return "another user's process"
}

// Local reports whether a connection to localhost can reach the listener.
func (l Listener) Local() bool {
	return slices.Contains([]string{"0.0.0.0", "::", "127.0.0.1", "::1"}, l.Address)
}

// Forwards reports whether the holder is one of the programs through which container engines publish a port.
func (l Listener) Forwards() bool {
	// The kernel cuts a name at 15 bytes.
	for _, name := range []string{"docker-proxy", "dockerd", "com.docker.", "rootlesskit", "rootlessport", "slirp4netns", "pasta", "passt", "conmon", "gvproxy"} {
		if strings.HasPrefix(l.Process, name) {
			return true
		}
	}
	return false
}
