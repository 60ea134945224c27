package live

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"kranz/units/history"
	"kranz/units/linux/place"
)

// A checkout can be renamed while its services run. Only runtime.json and the
// lasting state are then rewritten: every other file is corrected as it is read.

// portableJSON returns the JSON of plain data, made the same wherever its checkout is.
func portableJSON(value any, directory string) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only plain data is passed
	}
	return string(rebase(data, directory, "."))
}

// rebase changes the strings in JSON that are a directory, or begin with a path in it, to name another.
func rebase(data []byte, from, to string) []byte {
	opening := func(path string) string {
		quoted, _ := json.Marshal(path) // any string can be encoded
		return string(quoted[:len(quoted)-1])
	}
	if from == "" || from == to {
		return data
	}
	return []byte(strings.NewReplacer(opening(from)+`"`, opening(to)+`"`, opening(from)+"/", opening(to)+"/").Replace(string(data)))
}

// directoryNow returns where the checkout is on record, which another process may have changed since the runtime was opened.
func (rt *Runtime) directoryNow() string {
	var now Header
	if readJSON(rt.Path("runtime.json"), &now) == nil && now.ID == rt.ID {
		return now.Directory
	}
	return rt.Directory
}

// readRelocated is readJSON for a file that names paths in the checkout, as it was when
// the file was written. written returns that directory once the file has been read.
func (rt *Runtime) readRelocated(path string, into any, written func() string) error {
	if err := readJSON(path, into); err != nil {
		return err
	}
	was, now := written(), rt.directoryNow()
	if was == now {
		return nil
	}
	data, err := json.Marshal(into)
	if err != nil {
		return err
	}
	reflect.ValueOf(into).Elem().SetZero() // or maps would keep the old paths among their keys
	return json.Unmarshal(rebase(data, was, now), into)
}

// MovedTo returns where the checkout has been moved since the runtime last noted it, or "".
// While a service runs, the monitor works in that directory, so the kernel knows.
func (rt *Runtime) MovedTo() string {
	if rt.OtherBuild() || place.Identify(rt.Directory) == rt.Identity {
		return ""
	}
	to, _ := place.WorkingDirectory(rt.MonitorPID())
	if to == "" || to == "/" {
		to = rt.Identity.RenamedTo(rt.Directory)
	}
	if !rt.Identity.Moved(rt.Directory, to) || !utf8.ValidString(to) {
		return ""
	}
	return to
}

// Replaced reports whether a new directory is at the checkout's path, as after a change of
// branch and back. It is the same checkout, unless the old one has moved or git has removed it.
func (rt *Runtime) Replaced() bool {
	now := place.Identify(rt.Directory)
	return !rt.OtherBuild() && now != "" && now != rt.Identity && !rt.Worktree.Removed() && rt.MovedTo() == ""
}

// whileLatest passes change the runtime as it is now on record, under the home's lock, unless another has taken its name.
func (rt *Runtime) whileLatest(ctx context.Context, change func(now *Runtime) error) error {
	unlock, err := rt.Home().Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	now, err := rt.Home().Open(rt.Name)
	if err != nil || now.ID != rt.ID {
		return err
	}
	now.Warn = rt.Warn
	return change(now)
}

// Follow notes that the checkout has moved to a directory, in the runtime and in the lasting state.
func (rt *Runtime) Follow(ctx context.Context, to string) error {
	return rt.whileLatest(ctx, func(now *Runtime) error {
		if !now.Identity.Moved(now.Directory, to) {
			return nil
		}
		// Another runtime's checkout there must have been deleted or moved, since this one is now in its place.
		if other := RootedAt(rt.Home().Runtimes(), to); other != nil {
			if other.OtherBuild() {
				return fmt.Errorf("runtime %s, of another build, is still on record there", other.Name)
			}
			if err := other.moveTo(history.Aside(to, other.ID)); err != nil {
				return err
			}
		}
		return now.moveTo(to)
	})
}

// Reidentify notes which directory is now at the checkout's path, and where git now keeps its worktree.
func (rt *Runtime) Reidentify(ctx context.Context) error {
	return rt.whileLatest(ctx, func(now *Runtime) error {
		if now.Replaced() {
			now.Identity = place.Identify(now.Directory)
			if err := now.Checkout().UpdateProfile(now.Describe); err != nil {
				return err
			}
		}
		now.Worktree = place.Find(now.Directory)
		return writeJSON(rt.Path("runtime.json"), now.Info)
	})
}

// moveTo needs the home's lock.
func (rt *Runtime) moveTo(to string) error {
	info := rt.Info
	info.Directory = to
	info.Files = info.Files.Rebased(rt.Directory, to)
	info.Worktree = place.Worktree{}
	if place.Identify(to) != "" {
		info.Worktree = place.Find(to)
	}
	rt.WarnUnsaved(Store(rt.StateDir, rt.Locker, rt.Warn).Move(rt.Identity, rt.Directory, to))
	if err := writeJSON(rt.Path("runtime.json"), info); err != nil {
		return err
	}
	rt.Wakeup().Wake()
	return nil
}
