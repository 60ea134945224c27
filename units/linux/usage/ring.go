package usage

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
)

// A ring file holds the count of samples ever appended, then one slot for each
// of the latest: run, time in nanoseconds, CPU and memory, 64 bits each.
const (
	slots    = 720 + 1
	slotSize = 32
	// headerSize keeps every slot within one page.
	headerSize = slotSize
)

// Append adds a sample to the ring file at path, which it creates if need be.
// The file keeps the last 720 samples: an hour at one every five seconds. It
// takes one writer, which may be killed at any moment, and any number of readers.
func Append(path string, run int, s Sample) error {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return proc.FileError("open", path, err)
	}
	defer func() { _ = unix.Close(fd) }()

	var header [8]byte
	if _, err := unix.Pread(fd, header[:], 0); err != nil {
		return proc.FileError("read", path, err)
	}
	count := binary.LittleEndian.Uint64(header[:])
	binary.LittleEndian.PutUint64(header[:], count+1)

	slot := make([]byte, 0, slotSize)
	for _, word := range []uint64{uint64(run), uint64(s.At.UnixNano()), math.Float64bits(s.CPUPercent), s.MemoryBytes} {
		slot = binary.LittleEndian.AppendUint64(slot, word)
	}
	// The count goes last, so that it never covers an unwritten slot.
	if _, err = unix.Pwrite(fd, slot, int64(slotOffset(count))); err == nil {
		_, err = unix.Pwrite(fd, header[:], 0)
	}
	if err != nil {
		return proc.FileError("write", path, err)
	}
	return nil
}

// Read summarises the latest run's samples from since onwards. A missing file
// gives an empty series.
func Read(path string, since time.Time) (Series, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return summarise(0, nil), err
	}
	if len(data) < headerSize {
		return summarise(0, nil), nil
	}
	count := binary.LittleEndian.Uint64(data)
	var latest int
	var newest Sample
	var samples []Sample
	// The oldest slot of a full ring is left out: it may be half overwritten.
	for age := range min(count, slots-1) {
		offset := slotOffset(count - 1 - age)
		if offset+slotSize > len(data) {
			break
		}
		run, s := parseSlot(data[offset:])
		if age == 0 && !math.IsNaN(s.CPUPercent) {
			latest, newest = run, s
		}
		if run != latest || s.At.Before(since) || math.IsNaN(s.CPUPercent) {
			break
		}
		samples = append(samples, s)
	}
	slices.Reverse(samples)
	series := summarise(latest, samples)
	// The present values do not depend on the window, which may be shorter than the sampling.
	series.CPUPercent, series.MemoryBytes = newest.CPUPercent, newest.MemoryBytes
	series.PeakMemoryBytes = max(series.PeakMemoryBytes, newest.MemoryBytes)
	return series, nil
}

func slotOffset(index uint64) int { return headerSize + int(index%slots)*slotSize }

func parseSlot(slot []byte) (run int, s Sample) {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(slot[8*i:]) }
	return int(word(0)), Sample{
		At:          time.Unix(0, int64(word(1))),
		CPUPercent:  math.Float64frombits(word(2)),
		MemoryBytes: word(3),
	}
}
