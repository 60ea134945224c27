// Package terminal runs a service on a pseudo-terminal that people can join.
//
// Serve owns the master side, in a process of its own. Acquire gives the other
// side to the service, and Connect joins a user's terminal to it. They meet in
// a private directory. Lend goes the other way, and runs a command on the user's.
package terminal

import (
	"errors"
	"net"
	"strconv"

	"golang.org/x/sys/unix"
)

// ErrEnded is what Connect returns when the run is over.
var ErrEnded = errors.New("the run has ended")

// The files in a terminal's directory.
const (
	deviceLink = "tty"
	socketFile = "socket"
	recentFile = "recent"
)

// Each packet on the socket starts with its kind. An offset is a 64-bit count
// of all the bytes that the terminal has put out.
const (
	// From a client. Join is first, with the offset to resume at, or 0.
	joinPacket  = 'j'
	inputPacket = 'i'
	// sizePacket holds rows and columns, 16 bits each.
	sizePacket = 's'

	// From the server. Output holds the offset of its end, then the bytes.
	outputPacket = 'o'
	endPacket    = 'e'
)

const (
	offsetSize = 8
	maxPayload = 16 << 10
	maxPacket  = 1 + offsetSize + maxPayload
)

// atSocket calls use with an address for name in dir. It goes through a
// descriptor, as dir may be longer than the 108 bytes that an address holds.
func atSocket[T any](dir, name string, use func(*net.UnixAddr) (T, error)) (T, error) {
	fd, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		var none T
		return none, err
	}
	defer func() { _ = unix.Close(fd) }()
	return use(&net.UnixAddr{Net: "unixpacket", Name: "/proc/self/fd/" + strconv.Itoa(fd) + "/" + name})
}

// receive reads one packet into buf, which holds maxPacket bytes.
func receive(conn net.Conn, buf []byte) (kind byte, body []byte, err error) {
	n, err := conn.Read(buf)
	// A peer that leaves packets unread causes one reset, ahead of what it sent.
	if errors.Is(err, unix.ECONNRESET) {
		n, err = conn.Read(buf)
	}
	if err != nil {
		return 0, nil, err
	}
	return buf[0], buf[1:n], nil
}
