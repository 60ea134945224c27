package proc

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Notify is sd_notify with descriptors, which go-systemd lacks. Socket is $NOTIFY_SOCKET; with none it does nothing.
func Notify(socket, state string, fds ...int) error {
	if socket == "" {
		return nil
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		err = errors.Join(unix.Sendmsg(fd, []byte(state), rights, &unix.SockaddrUnix{Name: socket}, 0), unix.Close(fd))
	}
	if err != nil {
		return fmt.Errorf("cannot notify systemd: %w", err)
	}
	return nil
}
