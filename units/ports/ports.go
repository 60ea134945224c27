// Package ports finds TCP listeners, the processes that hold them, and free
// ports. It asks the kernel about this network namespace, over IPv4 and IPv6,
// and never opens a connection.
package ports

import (
	"cmp"
	"fmt"
	"slices"
)

// Listener is one listening socket.
type Listener struct {
	Port     int    `json:"port"`
	Address  string `json:"address"`
	Protocol string `json:"protocol"`
	// PID is 0 when the holder was not looked up or belongs to another user.
	PID     int    `json:"pid"`
	Process string `json:"process,omitempty"`
	Command string `json:"command,omitempty"`
	// Inode identifies the socket for as long as it is open.
	Inode uint64 `json:"-"`
	// Cgroup is the holder's cgroup2 path.
	Cgroup string `json:"-"`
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
