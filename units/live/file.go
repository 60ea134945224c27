package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"syscall"

	fastjson "github.com/segmentio/encoding/json"

	"kranz/units/linux/proc"
)

// release closes a file that holds nothing to lose.
func release(file *os.File) { _ = file.Close() }

var unmarshal = json.Unmarshal

// DecodeQuickly has this process use a quicker decoder, since decoding is the largest cost of a look at
// many services. It takes more memory, so the monitor does without. Call it before any file is read.
func DecodeQuickly() { unmarshal = fastjson.Unmarshal }

func readJSON(path string, into any) error {
	data, err := proc.ReadFile(path)
	if err != nil {
		return err
	}
	if err := unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is %w: %w", path, ErrDamaged, err)
	}
	correctTimes(data, into)
	return nil
}

// readOrZero is readJSON for a file that may be missing or damaged, and then says nothing.
func readOrZero[T any](path string) T {
	var value, zero T
	if readJSON(path, &value) != nil {
		return zero
	}
	return value
}

// writeJSON replaces a file that has one writer at a time. Nothing here is
// synced: the directory does not outlast the machine's memory.
func writeJSON(path string, value any) error { return writeJSONThen(path, value, func() {}) }

// writeJSONThen calls written once there has been room for the value, and before anyone can read it.
func writeJSONThen(path string, value any, written func()) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return replace(path, withClockSetting(data, value), written)
}

func replace(path string, data []byte, written func()) error {
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	written()
	return os.Rename(path+".new", path)
}

// names lists a directory; one that cannot be read is empty.
func names(dir string) []string {
	list, _ := proc.Names(dir)
	return list
}

// outOfDescriptors tells a failure of the reader's own from one that says something about the file.
func outOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}
