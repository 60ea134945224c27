package live

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sys/unix"

	"kranz/translate"
)

// Self is this build of kranz, even after its file was replaced or deleted. A test
// that calls the API in its own process names the binary under test instead.
var Self = "/proc/self/exe"

// installBinary gives a runtime a copy of this program, so that `go run` and
// upgrades cannot strand its units. It is a copy and not a link to the
// original, which could be overwritten in place. Runtimes share equal copies.
func (h Home) installBinary(rt *Runtime) error {
	path := rt.Program()
	var mount unix.Statfs_t
	if err := unix.Statfs(rt.Dir, &mount); err != nil {
		return err
	}
	if mount.Flags&unix.ST_NOEXEC != 0 {
		copied := filepath.Join(rt.StateDir, "bin", rt.ID, translate.Binary)
		if err := os.MkdirAll(filepath.Dir(copied), 0o700); err != nil {
			return err
		}
		return errors.Join(copySelf(copied), os.Symlink(copied, path))
	}
	for _, other := range h.Runtimes() {
		if !other.OtherBuild() && os.Link(other.Program(), path) == nil {
			return nil
		}
	}
	return copySelf(path)
}

// Program returns the path of the runtime's own copy of kranz. It is the same in every build.
func (rt *Runtime) Program() string { return rt.Path(translate.Binary) }

// ownBuild identifies this program by its first page, which has Go's build id and the size of each segment.
var ownBuild = sync.OnceValue(func() string {
	var page [4096]byte
	if file, err := os.Open(Self); err == nil {
		defer release(file)
		_, _ = io.ReadFull(file, page[:])
	}
	return translate.Digest(string(page[:]))
})

func copySelf(path string) error {
	from, err := os.Open(Self)
	if err != nil {
		return err
	}
	defer release(from)
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, io.LimitReader(from, loadedSize(from)))
	if err := errors.Join(err, to.Close()); err != nil {
		return fmt.Errorf("cannot copy kranz for the runtime: %w", err)
	}
	return nil
}

// loadedSize returns how much of a program the kernel maps. The symbols that follow are a third of the file.
// It reads the headers itself, since debug/elf would add its decompressors and DWARF to what every process loads.
func loadedSize(program io.ReaderAt) int64 {
	var header struct {
		Magic    [5]byte
		_        [27]byte
		Segments int64
		_        [16]byte
		Count    uint16
	}
	err := binary.Read(io.NewSectionReader(program, 0, math.MaxInt64), binary.NativeEndian, &header)
	segments := make([]struct{ _, Offset, _, _, Size, _, _ int64 }, header.Count)
	err = errors.Join(err, binary.Read(io.NewSectionReader(program, header.Segments, math.MaxInt32), binary.NativeEndian, segments))
	if err != nil || string(header.Magic[:]) != "\x7fELF\x02" { // only 64-bit programs have this layout
		return math.MaxInt64
	}
	var end int64
	for _, segment := range segments {
		end = max(end, segment.Offset+segment.Size)
	}
	return end
}
