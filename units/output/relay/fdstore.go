package relay

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/coreos/go-systemd/v22/activation"
	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
	"kranz/units/output/stream"
)

const storePrefix = "stream-"

// fdStore is the unit's file descriptor store, which keeps the FIFOs open, and
// so their contents alive, while no relay runs.
type fdStore struct {
	socket string
	// inherited holds, by name, what earlier relays stored and no stream has claimed.
	inherited map[string]*os.File
}

func inheritStore() *fdStore {
	s := &fdStore{socket: os.Getenv("NOTIFY_SOCKET"), inherited: map[string]*os.File{}}
	for _, file := range activation.Files(true) {
		var stat unix.Stat_t
		if unix.Fstat(int(file.Fd()), &stat) == nil && stat.Nlink > 0 {
			s.inherited[file.Name()] = file
			continue
		}
		// Its directory was deleted, so no Sync will come for it.
		if strings.HasPrefix(file.Name(), storePrefix) {
			_ = s.forget(file.Name())
		}
		_ = file.Close()
	}
	return s
}

// storeName is short and free of colons, as systemd requires, whatever the path.
func storeName(fifo string) string {
	sum := sha256.Sum256([]byte(fifo))
	return fmt.Sprintf("%s%x", storePrefix, sum[:12])
}

// hold opens a FIFO for reading and sees to it that the store has it. kept
// reports that it already had.
func (s *fdStore) hold(fifo string) (fd int, kept bool, err error) {
	if fd, err = unix.Open(fifo, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err != nil {
		return 0, false, &os.PathError{Op: "open", Path: fifo, Err: err}
	}
	name := storeName(fifo)
	if old := s.inherited[name]; old != nil {
		delete(s.inherited, name)
		_ = old.Close()
		return fd, true, nil
	}
	// Without FDPOLL=0 systemd would drop it when the last writer leaves. A
	// descriptor is safe from the moment it is in the socket's queue.
	if err := proc.Notify(s.socket, "FDSTORE=1\nFDPOLL=0\nFDNAME="+name, fd); err != nil {
		return 0, false, errors.Join(err, unix.Close(fd))
	}
	return fd, false, nil
}

// drop takes a stream's FIFOs out of the store.
func (s *fdStore) drop(dir string) (err error) {
	for _, source := range stream.Sources() {
		err = errors.Join(err, s.forget(storeName(filepath.Join(dir, source))))
	}
	return err
}

func (s *fdStore) forget(name string) error {
	return proc.Notify(s.socket, "FDSTOREREMOVE=1\nFDNAME="+name)
}

func (s *fdStore) close() {
	for _, file := range s.inherited {
		_ = file.Close()
	}
}
