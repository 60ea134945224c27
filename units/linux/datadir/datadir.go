// Package datadir keeps the directories in which services hold their data, under .kranz in the checkout.
// Each has a generation, which changes whenever its data is made anew.
package datadir

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"kranz/translate/config"
	"kranz/units/linux/proc"
)

// generations is the directory that has a file for each data directory. That file
// cannot be inside, since initdb and others refuse a directory that is not empty.
const generations = "generations"

// filled follows the generation in that file once the directory has been seen to hold something.
const filled = " filled"

func top(dir string) string { return filepath.Dir(filepath.Dir(dir)) }

func generationFile(dir string) string {
	return filepath.Join(top(dir), generations, filepath.Base(dir))
}

// look returns the generation, whether the directory holds something, and whether that is on record.
func look(dir string) (generation string, holds, noted bool) {
	text, _ := os.ReadFile(generationFile(dir)) // without it the data is of no known generation
	generation, noted = strings.CutSuffix(string(text), filled)
	file, err := os.Open(dir)
	if err == nil {
		_, err = file.Readdirnames(1)
		_ = file.Close() // it is only read
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) && noted {
		return "", false, false
	}
	// One that cannot be read has been taken over by a container's user.
	return generation, !errors.Is(err, io.EOF), noted
}

// Generation stands for the data in a directory. It is "" if the directory is gone, or has been emptied.
func Generation(dir string) string {
	generation, _, _ := look(dir)
	return generation
}

// Prepare makes the directory if need be, and returns its generation, which is a new one if it had none.
func Prepare(dir string) (string, error) {
	generation, holds, noted := look(dir)
	if generation != "" && holds == noted {
		return generation, ignoreInGit(top(dir))
	}
	if generation == "" {
		generation = rand.Text()
	}
	text := generation
	if holds {
		text += filled
	}
	err := errors.Join(os.MkdirAll(dir, 0o700), os.MkdirAll(filepath.Dir(generationFile(dir)), 0o700))
	if err == nil {
		// A half-written file would read as new data, and have the tasks run over the old.
		err = errors.Join(ignoreInGit(top(dir)), renameio.WriteFile(generationFile(dir), []byte(text), 0o600))
	}
	if err != nil {
		return "", fmt.Errorf("cannot make its data directory: %w", err)
	}
	return generation, nil
}

func ignoreInGit(top string) error {
	path := filepath.Join(top, ".gitignore")
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	return os.WriteFile(path, []byte("*\n"), 0o600)
}

// ErrLink is the refusal to delete through a .kranz that is a symbolic link.
var ErrLink = errors.New("is a symbolic link, and nothing outside the checkout is deleted")

// List returns the names of a checkout's data directories, or fails with ErrLink.
func List(checkout string) ([]string, error) {
	top := filepath.Join(checkout, config.DataRoot)
	data := filepath.Join(top, config.DataFolder)
	for _, dir := range []string{top, data} {
		if info, err := os.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, fmt.Errorf("%s %w", dir, ErrLink)
		}
	}
	return proc.Names(data)
}

// Remove deletes all of a checkout's data directories. Of a link in one, only the link goes.
func Remove(checkout string) error {
	if _, err := List(checkout); err != nil {
		return err
	}
	top := filepath.Join(checkout, config.DataRoot)
	// The generations go first, so that data which is deleted only in part counts as new.
	if err := os.RemoveAll(filepath.Join(top, generations)); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(top, config.DataFolder))
}
