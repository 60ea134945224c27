package environ

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"kranz/translate/config"
)

// ReadFile reads at most one byte more than config.MaxFileSize, which is enough
// for config.Text to refuse a file that is too large.
func ReadFile(path string) ([]byte, error) {
	// O_NONBLOCK keeps a FIFO with no writer from hanging the open.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, config.MaxFileSize+1))
	return data, errors.Join(err, file.Close())
}

// Cause words a file error without the path, for a message that has it already.
func Cause(err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err.Error()
	}
	return err.Error()
}

// absent reports whether a read error means that there is no dotenv file.
// A directory named .env is usually a Python virtual environment.
func absent(err error, adjacent bool) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || adjacent && errors.Is(err, syscall.EISDIR)
}
