package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"kranz/translate/environ"
	"kranz/translate/load"
)

// Write puts the file in place in one step. Only force replaces one that is
// there, keeping its mode and any link to it. Its error is a *config.Error.
func (p Proposal) Write(force bool) error {
	if err := os.MkdirAll(filepath.Dir(p.Path), 0o700); err != nil {
		return refuse(InvalidArguments, "", "cannot make the directory of %s: %s", p.Path, environ.Cause(err))
	}
	switch err := p.place(force); {
	case !force && errors.Is(err, fs.ErrExist):
		return refuse(FileExists, "Use --force to replace it, or --output-file for another name.", "%s already exists", p.Path)
	case err != nil:
		return refuse(InvalidArguments, "", "cannot write %s: %s", p.Path, environ.Cause(err))
	}
	return nil
}

func (p Proposal) place(force bool) error {
	path := load.RealPath(p.Path)
	if !force {
		// Taking the name first fails even for a file that was made just now.
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_ = file.Close() // nothing was written to it
	}
	return renameio.WriteFile(path, p.Content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
