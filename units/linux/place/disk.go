package place

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Disk is the mounted file system that holds a directory.
type Disk struct {
	Mount string `json:"mount"`
	// Root tells two disks apart that take turns at one mount point. It is empty where a restart makes a new one.
	Root Identity `json:"root,omitempty"`
}

// DiskOf returns the disk of a real path, or the zero value if nothing is there.
func DiskOf(path string) Disk {
	mount, exists := mountOf(path)
	if !exists {
		return Disk{}
	}
	for path != "/" {
		if above, _ := mountOf(filepath.Dir(path)); above != mount {
			break
		}
		path = filepath.Dir(path)
	}
	var fs unix.Statfs_t
	if path == "/" || unix.Statfs(path, &fs) == nil && fs.Type == unix.TMPFS_MAGIC {
		return Disk{Mount: path}
	}
	return Disk{Mount: path, Root: Identify(path)}
}

// Mounted reports whether the disk is where it was found.
func (d Disk) Mounted() bool { return DiskOf(d.Mount) == d }

// mountOf returns the id of a path's mount or, before Linux 5.8, its device.
func mountOf(path string) (id uint64, exists bool) {
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_MNT_ID, &stat)
	if stat.Mask&unix.STATX_MNT_ID == 0 {
		return unix.Mkdev(stat.Dev_major, stat.Dev_minor), err == nil
	}
	return stat.Mnt_id, err == nil
}
