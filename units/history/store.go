// Package history keeps what outlasts a runtime: each checkout's name, run
// numbers, run summaries and changes, and the ports given out. Many processes
// write it at once, under file locks. What is running is not kept here.
package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"kranz/units/linux/proc"
)

// Format is the version of the stored files.
const Format = 1

// ErrNewerFormat is returned for state that a later kranz wrote.
var ErrNewerFormat = errors.New("was written by a newer kranz")

// Store is one user's lasting state.
type Store struct {
	Dir string
	// Warn is told of each damaged file that is set aside. It may be nil.
	Warn func(message string)
	// Locker should have a Limit, since no context ends a wait for these brief locks.
	Locker proc.Locker
}

func (s Store) lock(path string) (*os.File, error) { return s.Locker.Lock(context.Background(), path) }

// DefaultDir returns the directory of the state, following XDG_STATE_HOME.
func DefaultDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "kranz"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, ".local", "state", "kranz"), nil
}

// document is a JSON file that is replaced as a whole.
type document[T any] struct {
	store Store
	path  string
}

type versioned[T any] struct {
	Format int `json:"format"`
	Data   T   `json:"data"`
}

// read returns the zero value for a file that is missing or damaged.
func (d document[T]) read() (T, error) {
	var zero T
	data, err := os.ReadFile(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return zero, nil
	} else if err != nil {
		return zero, err
	}
	var file versioned[T]
	err = json.Unmarshal(data, &file)
	if file.Format > Format {
		return zero, fmt.Errorf("%s %w", d.path, ErrNewerFormat)
	}
	if err != nil || file.Format == 0 {
		return zero, d.store.setAside(d.path)
	}
	return file.Data, nil
}

// update changes the file under a lock.
func (d document[T]) update(change func(*T)) error {
	if err := os.MkdirAll(filepath.Dir(d.path), 0o700); err != nil {
		return err
	}
	lock, err := d.store.lock(d.path + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // closing releases the lock whatever it reports
	value, err := d.read()
	if err != nil {
		return err
	}
	change(&value)
	data, err := json.Marshal(versioned[T]{Format, value})
	if err != nil {
		return err
	}
	return replace(d.path, data)
}

func replace(path string, data []byte) error {
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func (s Store) setAside(path string) error {
	if err := os.Rename(path, path+".damaged"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if s.Warn != nil {
		s.Warn(fmt.Sprintf("%s was damaged and is set aside as %s.damaged", path, filepath.Base(path)))
	}
	return nil
}
