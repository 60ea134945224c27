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

func (p Proposal) place(force bool) (err error) {
	path := load.RealPath(p.Path)
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o600), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, pending.Cleanup()) }()
	if _, err := pending.Write(p.Content); err != nil {
		return err
	}
	if force {
		return pending.CloseAtomicallyReplace()
	}
	if err := pending.Sync(); err != nil {
		return err
	}
	// Unlike a rename, a link fails if the name is taken, even by a file made just now.
	return os.Link(pending.Name(), path)
}
