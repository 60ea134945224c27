package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// ledger is a file of JSON lines that grows by appending, with a counter
// beside it. An append costs the same however long the history is: the file
// is compacted only when it has doubled.
type ledger[T any] struct {
	store Store
	// path lacks the extensions .jsonl and .count.
	path string
	// compact returns the entries worth keeping.
	compact func([]T) []T
	// number returns the counter's value that an entry carries.
	number func(T) int
}

// minCompaction is the size below which a ledger is never compacted.
const minCompaction = 64 << 10

// counter is the content of a ledger's .count file, which is also its lock. It
// has a fixed width and is overwritten in place, so it advances on a full disk.
type counter struct {
	file *os.File
	// last is the highest number given out; kept is the size after the last compaction.
	last, kept int
}

func (c *counter) text() string {
	numbers := fmt.Sprintf("%012d %012d", c.last, c.kept)
	return fmt.Sprintf("%s %08x\n", numbers, crc32.ChecksumIEEE([]byte(numbers)))
}

// parse reports whether the text is whole.
func (c *counter) parse(text []byte) bool {
	_, _ = fmt.Sscanf(string(text), "%d %d", &c.last, &c.kept) // the checksum judges it
	return c.text() == string(text)
}

func (c *counter) save() error {
	_, err := c.file.WriteAt([]byte(c.text()), 0)
	return err
}

func (c *counter) add(count int) error {
	c.last += count
	return c.save()
}

// locked runs fn with the ledger's lock held.
func (l ledger[T]) locked(fn func(*counter) error) error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	file, err := l.store.lock(l.path + ".count")
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // save reports write errors
	c := &counter{file: file}
	text := make([]byte, len(c.text()))
	n, _ := file.ReadAt(text, 0)
	if !c.parse(text[:n]) {
		// New or damaged: the entries tell how far it had come.
		entries, _, err := l.parse()
		if err != nil {
			return err
		}
		c.last, c.kept = l.marked(), 0
		for _, e := range entries {
			c.last = max(c.last, l.number(e))
		}
	}
	return fn(c)
}

// last returns the highest number given out, or 0. It takes the lock only if the counter is damaged or being written.
func (l ledger[T]) last() (number int) {
	var c counter
	text, err := os.ReadFile(l.path + ".count")
	if err != nil || c.parse(text) {
		return max(c.last, l.marked())
	}
	_ = l.locked(func(c *counter) error { // whoever takes the next number reports it
		number = c.last
		return nil
	})
	return number
}

// mark keeps a number in a link, which outlasts damage to both of the ledger's
// files: a crash that empties files leaves links whole. The lock must be held.
func (l ledger[T]) mark(number int) {
	_ = os.Remove(l.path + ".next")
	if os.Symlink(strconv.Itoa(number), l.path+".next") == nil {
		_ = os.Rename(l.path+".next", l.path+".last") // it is only a second copy
	}
}

func (l ledger[T]) marked() int {
	text, _ := os.Readlink(l.path + ".last")
	number, _ := strconv.Atoi(text) // 0 with no mark
	return number
}

// append adds an entry. The lock must be held.
func (l ledger[T]) append(c *counter, entry T) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(l.path+".jsonl", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // Write reports write errors
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// The newline comes first, so that a torn entry never swallows the next.
	if _, err := file.Write(append([]byte{'\n'}, line...)); err != nil {
		return errors.Join(err, file.Truncate(info.Size()))
	}
	if int(info.Size()) >= max(2*c.kept, minCompaction) {
		_, _ = l.rewrite(c) // the entry is stored, and the next one tries again
	}
	return nil
}

// flush writes the files, and their names, through to the disk. It takes no lock.
func (l ledger[T]) flush() error {
	for _, path := range []string{l.path + ".count", l.path + ".jsonl", filepath.Dir(l.path)} {
		file, err := os.Open(path)
		if err == nil {
			err = errors.Join(file.Sync(), file.Close())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// read returns the entries worth keeping, mending the file if it is damaged.
func (l ledger[T]) read() ([]T, error) {
	entries, damaged, err := l.parse()
	if err != nil || !damaged {
		return l.compact(entries), err
	}
	// It may be an append in progress; under the lock it cannot be.
	err = l.locked(func(c *counter) (err error) {
		entries, err = l.rewrite(c)
		return err
	})
	if errors.Is(err, syscall.ENOSPC) {
		err = nil // what could be read is still the answer
	}
	return entries, err
}

func (l ledger[T]) parse() (entries []T, damaged bool, err error) {
	data, err := os.ReadFile(l.path + ".jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	}
	for line := range bytes.SplitSeq(data, []byte{'\n'}) {
		var entry T
		switch {
		case len(line) == 0:
		case json.Unmarshal(line, &entry) != nil || l.number(entry) < 1:
			damaged = true
		default:
			entries = append(entries, entry)
		}
	}
	return entries, damaged, err
}

// rewrite compacts the file and returns its entries. The lock must be held.
func (l ledger[T]) rewrite(c *counter) ([]T, error) {
	entries, damaged, err := l.parse()
	if err != nil {
		return nil, err
	}
	entries = l.compact(entries)
	var data bytes.Buffer
	for _, e := range entries {
		if err := json.NewEncoder(&data).Encode(e); err != nil {
			return entries, err
		}
	}
	// The new file is complete before the old one is touched.
	if err := replace(l.path+".new", data.Bytes()); err != nil {
		return entries, err
	}
	if damaged {
		if err := l.store.setAside(l.path + ".jsonl"); err != nil {
			return entries, err
		}
	}
	c.kept = data.Len()
	return entries, errors.Join(os.Rename(l.path+".new", l.path+".jsonl"), c.save())
}
