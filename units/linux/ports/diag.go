package ports

import (
	"encoding/binary"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The layout of inet_diag_req_v2 and inet_diag_msg, from linux/inet_diag.h.
const (
	requestSize  = 56
	replySize    = 72
	replyPort    = 4
	replyAddress = 8
	replyUID     = 64
	replyInode   = 68
	// cgroupAttribute is INET_DIAG_CGROUP_ID.
	cgroupAttribute = 21
)

// replyBuffers keeps frequent polling from feeding the garbage collector. The
// kernel fits each part of a dump to the reader's buffer, from 8 KiB up.
var replyBuffers = sync.Pool{New: func() any { return new([8192]byte) }}

// diagListeners asks over netlink, which visits only listening sockets.
// Reading /proc/net/tcp walks the whole connection table and takes
// milliseconds even when that is empty.
func diagListeners() ([]Listener, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	defer func() { _ = unix.Close(fd) }()

	listeners := []Listener{}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		if _, err := unix.Write(fd, dumpRequest(family)); err != nil {
			return nil, os.NewSyscallError("sock_diag", err)
		}
		if listeners, err = readDump(fd, listeners); err != nil {
			return nil, os.NewSyscallError("sock_diag", err)
		}
	}
	return listeners, nil
}

func dumpRequest(family byte) []byte {
	message := make([]byte, unix.SizeofNlMsghdr+requestSize)
	binary.NativeEndian.PutUint32(message, uint32(len(message)))
	binary.NativeEndian.PutUint16(message[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(message[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	request := message[unix.SizeofNlMsghdr:]
	request[0], request[1] = family, unix.IPPROTO_TCP
	binary.NativeEndian.PutUint32(request[4:], 1<<unix.BPF_TCP_LISTEN)
	return message
}

func readDump(fd int, listeners []Listener) ([]Listener, error) {
	buf := replyBuffers.Get().(*[8192]byte)
	defer replyBuffers.Put(buf)
	for {
		n, err := unix.Read(fd, buf[:])
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buf[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			switch {
			case m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR:
				if len(m.Data) >= 4 {
					if code := int32(binary.NativeEndian.Uint32(m.Data)); code < 0 {
						return nil, unix.Errno(-code)
					}
				}
				return listeners, nil
			case len(m.Data) >= replySize:
				listeners = append(listeners, parseReply(m.Data))
			}
		}
	}
}

func parseReply(reply []byte) Listener {
	address := reply[replyAddress : replyAddress+16]
	if reply[0] == unix.AF_INET {
		address = address[:4]
	}
	port := binary.BigEndian.Uint16(reply[replyPort:])
	l := newListener(address, port, uint64(binary.NativeEndian.Uint32(reply[replyInode:])))
	l.UID = int(binary.NativeEndian.Uint32(reply[replyUID:]))
	for rest := reply[replySize:]; len(rest) >= unix.SizeofRtAttr; {
		size := max(int(binary.NativeEndian.Uint16(rest)), unix.SizeofRtAttr)
		if binary.NativeEndian.Uint16(rest[2:]) == cgroupAttribute && len(rest) >= unix.SizeofRtAttr+8 {
			l.CgroupID = binary.NativeEndian.Uint64(rest[unix.SizeofRtAttr:])
		}
		rest = rest[min((size+unix.RTA_ALIGNTO-1)&^(unix.RTA_ALIGNTO-1), len(rest)):]
	}
	return l
}

func newListener(address []byte, port uint16, inode uint64) Listener {
	ip, _ := netip.AddrFromSlice(address)
	return Listener{Port: int(port), Address: ip.Unmap().String(), Protocol: "tcp", Inode: inode}
}
