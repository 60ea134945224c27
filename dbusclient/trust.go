package dbusclient

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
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
	case h.othersCanWrite(info):
		return fmt.Errorf("other users can write to %s", dir)
	}
	return h.checkWayTo(dir)
}

// CheckOwn fails if another user could have put anything into dir, or put
// another directory in its place. It may be a link. If it is missing, the way to it must be safe.
func CheckOwn(dir string) error {
	h := thisHost()
	existing := filepath.Clean(dir)
	for !exists(existing) {
		existing = filepath.Dir(existing)
	}
	if err := h.checkWayTo(filepath.Join(existing, "child")); err != nil || existing != filepath.Clean(dir) {
		return err
	}
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	return h.checkPrivate(target)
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
		case h.othersCanWrite(info) && info.Mode()&fs.ModeSticky == 0:
			return fmt.Errorf("other users can write to %s", path)
		}
	}
	return nil
}

// othersCanWrite does not count a group that is the user's alone. Where accounts
// have one, the usual umask lets it write to ~/.local.
func (h host) othersCanWrite(info fs.FileInfo) bool {
	if info.Mode()&0o022 != 0o020 {
		return info.Mode()&0o002 != 0
	}
	gid := int(info.Sys().(*syscall.Stat_t).Gid)
	group, err := user.LookupGroupId(strconv.Itoa(gid))
	return gid != os.Getegid() || err == nil && group.Name != h.userName() || err != nil && gid != h.uid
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
