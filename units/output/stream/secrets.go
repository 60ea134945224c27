package stream

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// secretsFile has entries parted by NULs, which no variable or argument can hold.
// The first byte of each says what it is. It only ever grows.
const (
	secretsFile = "secrets"
	secretEntry = "s"
	nameEntry   = "n"
)

// Secrets is what config.NewMasker takes.
type Secrets struct{ Values, PlainNames []string }

// AddSecrets adds to the secrets in a directory. The relay masks them in all that is written from now on
// to a stream that shares them. A command adds its own before it starts, and must not start if this fails.
func AddSecrets(dir string, more Secrets) error {
	path := filepath.Join(dir, secretsFile)
	old, _ := os.ReadFile(path) // without it, some entries are written twice
	has := map[string]bool{}
	for entry := range strings.SplitSeq(string(old), "\x00") {
		has[entry] = true
	}
	var added strings.Builder
	add := func(kind string, texts []string) {
		for _, text := range texts {
			if !has[kind+text] {
				has[kind+text] = true
				// The NUL comes first, to close whatever a full file system cut short.
				added.WriteString("\x00" + kind + text)
			}
		}
	}
	add(nameEntry, more.PlainNames)
	add(secretEntry, more.Values)

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.WriteString(added.String())
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot hand over the secrets to mask: %w", err)
	}
	return nil
}

// ShareSecrets gives a stream the secrets in a directory, with those that are added later.
// It makes a hard link, which still holds when the stream has outlived that directory.
func ShareSecrets(dir, streamDir string) error {
	err := os.Link(filepath.Join(dir, secretsFile), filepath.Join(streamDir, secretsFile))
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("cannot hand over the secrets to mask: %w", err)
	}
	return nil
}

// ReadSecrets returns all that was added, and a version of it. If that is still
// the given version, which is 0 at first, it returns no secrets.
func ReadSecrets(dir string, version int64) (secrets Secrets, current int64, err error) {
	path := filepath.Join(dir, secretsFile)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == version {
		return secrets, version, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return secrets, version, err
	}
	for entry := range strings.SplitSeq(string(data), "\x00") {
		if value, ok := strings.CutPrefix(entry, secretEntry); ok {
			secrets.Values = append(secrets.Values, value)
		} else if name, ok := strings.CutPrefix(entry, nameEntry); ok {
			secrets.PlainNames = append(secrets.PlainNames, name)
		}
	}
	return secrets, int64(len(data)), nil
}
