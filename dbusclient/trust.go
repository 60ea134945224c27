package dbusclient

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// checkPrivate fails unless dir is a directory of ours that no other user can
// write to or replace. The error is fs.ErrNotExist if it is missing.
func (h host) checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	switch {
	case err != nil:
		return err
	case owner(info) != h.uid:
		return foreign(dir, info)
	case !info.IsDir():
		return fmt.Errorf("%s is not a directory", dir)
	case info.Mode()&0o022 != 0:
		return fmt.Errorf("other users can write to %s", dir)
	}
	return h.checkWayTo(dir)
}

// checkWayTo fails if another user could redirect path by changing one of
// the directories or links that lead to it.
func (h host) checkWayTo(path string) error {
	// In a user namespace root has another number.
	top, err := os.Stat("/")
	if err != nil {
		return err
	}
	for path != "/" {
		path = filepath.Dir(path)
		info, err := os.Lstat(path)
		switch {
		case err != nil:
			return err
		case owner(info) != h.uid && owner(info) != owner(top):
			return foreign(path, info)
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := filepath.EvalSymlinks(path)
			if err != nil {
				return err
			}
			if err := h.checkWayTo(filepath.Join(target, "child")); err != nil {
				return err
			}
		case info.Mode()&0o022 != 0 && info.Mode()&fs.ModeSticky == 0:
			return fmt.Errorf("other users can write to %s", path)
		}
	}
	return nil
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

func foreign(path string, info fs.FileInfo) error {
	return fmt.Errorf("%s belongs to another user (uid %d)", path, owner(info))
}

// checkPeer fails unless the other end of socket was opened by uid.
func checkPeer(socket *net.UnixConn, uid int) error {
	return withFD(socket, func(fd int) error {
		peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err != nil {
			return err
		}
		if int(peer.Uid) != uid {
			return &UnavailableError{
				Reason: fmt.Sprintf("%s is served by another user (uid %d)", socket.RemoteAddr(), peer.Uid),
				Fix:    "Run `unset XDG_RUNTIME_DIR " + DirVariable + "` and try again.",
			}
		}
		return nil
	})
}

func withFD(socket *net.UnixConn, use func(fd int) error) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var useErr error
	if err := raw.Control(func(fd uintptr) { useErr = use(int(fd)) }); err != nil {
		return err
	}
	return useErr
}
