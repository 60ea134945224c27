package stream

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// secretsFile holds the secrets to mask, parted by NULs, which no variable or argument can hold.
const secretsFile = "secrets"

// AddSecrets has the relay mask these secrets, as config.RunSecrets returns them,
// in all that is written from now on. Each command of a run adds its own before it
// starts, and must not start if this fails. With none, nothing is masked.
func AddSecrets(dir string, secrets []string) error {
	if len(secrets) == 0 {
		return nil
	}
	file, err := os.OpenFile(filepath.Join(dir, secretsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		// The first NUL closes whatever a full file system cut short.
		_, err = file.WriteString("\x00" + strings.Join(secrets, "\x00"))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot hand over the secrets to mask: %w", err)
	}
	return nil
}

// ReadSecrets returns all that was added, and a version of it. If that is still
// the given version, which is 0 at first, it returns no secrets.
func ReadSecrets(dir string, version int64) (secrets []string, current int64, err error) {
	path := filepath.Join(dir, secretsFile)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == version {
		return nil, version, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, version, err
	}
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 }), int64(len(data)), nil
}
