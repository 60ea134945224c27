package editing

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"kranz/translate/config"
	"kranz/translate/edit"
	"kranz/translate/load"
	"kranz/units/checkout"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/place"
)

// splice turns a file's bytes into its new bytes.
type splice func(data []byte) ([]byte, error)

// edited is a change that has been written.
type edited struct {
	path, revision string
	before, after  *config.Project
}

// editFile changes the file that choose names, if the whole project still loads, and reloads.
func (ed Editor) editFile(ctx context.Context, choose func(*config.Project) (string, splice, error)) (*edited, error) {
	rt, err := ed.OptionalRuntime(ctx)
	if err != nil {
		return nil, err
	}
	// The lock is on the directory, because the file is replaced and a lock file would be litter.
	dir, err := ed.Locks.Lock(ctx, ed.Directory)
	if err != nil {
		return nil, err
	}
	defer dir.Close() //nolint:errcheck // closing releases the lock whatever it reports

	e := &edited{}
	var data []byte
	e.before, err = ed.Loader(rt).Load()
	if err != nil {
		return nil, err
	}
	if e.before.Format == config.NoFile {
		data = edit.New(filepath.Base(ed.Directory))
		e.before.Sources[0] = config.Source{Path: filepath.Join(ed.Directory, "kranz.yaml"), Format: config.Native}
	}
	path, change, err := choose(e.before)
	if err != nil {
		return nil, err
	}
	e.path, path = path, load.RealPath(path)
	if err := ed.Confine(path); err != nil {
		return nil, err
	}
	stored, err := os.ReadFile(path)
	if data == nil {
		data = stored
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err != nil {
		return nil, err
	}
	data, err = change(data)
	if err != nil {
		return nil, explainEdit(err)
	}
	e.after, err = ed.Loader(rt).LoadEdited(e.before, path, data)
	if err != nil {
		return nil, refuseEdit(ed.Directory, path, err)
	}
	if len(e.after.AdHoc) > 0 {
		if _, err := ed.Loader(rt).OfFilesOnly().LoadEdited(e.before, path, data); err != nil {
			return nil, checkout.Classify(refuseEdit(ed.Directory, path, err)).
				WithHint("Nothing was written. A file cannot rely on a service that %v has started, which ends with the runtime: delete that one and declare it first.", fault.Try(fault.Run))
		}
	}
	e.revision = edit.Revision(data)
	if bytes.Equal(data, stored) {
		return e, nil
	}

	// An editor takes no lock, so look once more just before replacing its work.
	if now, _ := os.ReadFile(path); !bytes.Equal(now, stored) {
		return nil, changedMeanwhile(e.path)
	}
	ed.recordEdits(rt, "") // so that an earlier edit by hand is not taken for the caller's
	if err := replaceFile(path, data); err != nil {
		return nil, err
	}
	ed.recordEdits(rt, e.path)
	if rt != nil {
		if _, err := ed.Reload(ctx, checkout.ReloadOptions{}); err != nil {
			ed.Warn.Printf("%s is written, but the runtime has not reloaded it: %s", e.path, checkout.Classify(err).Message)
		}
	}
	return e, nil
}

// recordEdits tells history of the files that have changed, with the caller as the author of the one that it has written.
func (ed Editor) recordEdits(rt *engine.Engine, written string) {
	if rt == nil {
		return
	}
	if cfg, err := rt.Config(); err == nil { // else the reload that follows reports it
		rt.RecordEditsBy(cfg, written, ed.Finder.Author)
	}
}

// Confine fails if the Editor is Confined, and a real path lies outside the checkout or in a worktree nested in it.
func (ed Editor) Confine(path string) error {
	relative, err := filepath.Rel(ed.Directory, path)
	if !ed.Confined || err == nil && filepath.IsLocal(relative) && !place.Find(ed.Directory).IsSibling(place.Find(path)) {
		return nil
	}
	return fault.New(fault.RuntimePinned, "this server is pinned to the project in %s, and %s is outside it", ed.Directory, path).
		WithHint("Nothing was changed. The user can do that by hand.")
}

// replaceFile writes a file atomically. It keeps its mode and, as far as this user may, its owner.
func replaceFile(path string, data []byte) error {
	next, err := renameio.NewPendingFile(path, renameio.WithPermissions(0o644), renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer next.Cleanup() //nolint:errcheck // it only removes what a failure left
	var old syscall.Stat_t
	if syscall.Stat(path, &old) == nil && next.Chown(int(old.Uid), int(old.Gid)) != nil {
		_ = next.Chown(-1, int(old.Gid)) // only root can give a file away
	}
	if _, err := next.Write(data); err != nil {
		return err
	}
	return next.CloseAtomicallyReplace()
}

// refuseEdit words the faults of contents that were not written, and whose lines therefore cannot be looked up.
func refuseEdit(directory, path string, err error) error {
	invalid, ok := errors.AsType[*config.Error](err)
	if !ok {
		return err
	}
	for i, d := range invalid.Faults {
		if d.File == path || load.RealPath(filepath.Join(directory, d.File)) == path {
			invalid.Faults[i].Position = config.Position{File: d.File}
		}
	}
	f := checkout.ConfigFault(invalid)
	return f.WithHint("Nothing was written. %s", cmp.Or(f.Hint.String(), "Correct that, and try again."))
}

func changedMeanwhile(path string) error {
	return fault.New(fault.ConfigChanged, "%s has changed since it was read", path).WithHint("Get the service again, and make the change on that.")
}

func explainEdit(err error) error {
	switch {
	case errors.Is(err, edit.ErrExists):
		return fault.New(fault.ServiceExists, "%v", err)
	case errors.Is(err, edit.ErrNotFound):
		return fault.New(fault.ServiceNotFound, "%v", err).WithHint("It comes from an override or an anchor; edit the file by hand.")
	case errors.Is(err, edit.ErrUnsafe):
		return fault.New(fault.InvalidConfig, "%v", err).WithHint("Nothing was written. Edit the file by hand, then %v.", fault.Try(fault.Up))
	}
	return err
}
