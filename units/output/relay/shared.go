package relay

import (
	"errors"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sharedState is the content of Options.BudgetFile, which all the user's relays map.
// Their quotas are locks on the same file.
type sharedState struct {
	// Each journald has a rate limit of its own.
	mainBudget, overflowBudget budget
	allowances                 allowances
}

type sharedFile struct {
	*sharedState
	file    *os.File
	mapping []byte
}

func openShared(path string) (*sharedFile, error) {
	const size = unsafe.Sizeof(sharedState{})
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// Touching an unallocated page of a full tmpfs would be SIGBUS.
	if err := unix.Fallocate(int(file.Fd()), 0, 0, int64(size)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	mapping, err := unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &sharedFile{sharedState: (*sharedState)(unsafe.Pointer(&mapping[0])), file: file, mapping: mapping}, nil
}

func (s *sharedFile) close() error { return errors.Join(unix.Munmap(s.mapping), s.file.Close()) }
