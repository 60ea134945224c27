package history

import (
	"os"
	"path/filepath"
	"slices"

	"kranz/units/linux/place"
)

// Origin returns the first directory that the checkout is known to have had, or "" if it has never moved.
func (p Profile) Origin() string {
	if len(p.Former) == 0 {
		return ""
	}
	return p.Former[0]
}

// Rebased returns the files as they are named once a directory has moved.
func (f Files) Rebased(from, to string) Files {
	rebase := func(paths []string) (moved []string) {
		for _, path := range paths {
			moved = append(moved, place.Rebase(path, from, to))
		}
		return moved
	}
	return Files{Configs: rebase(f.Configs), Overrides: rebase(f.Overrides), FollowSymlinks: f.FollowSymlinks}
}

// Aside names a directory that does not exist, for the state of a checkout whose place another has taken.
// From there it can be pruned, or moved on if that checkout turns up.
func Aside(directory, runtimeID string) string {
	return directory + " (replaced " + runtimeID[:min(8, len(runtimeID))] + ")"
}

// Move gives all that is stored of the checkout with an identity to its new directory.
// It does nothing if the state at from is not that checkout's, as when another process was first.
func (s Store) Move(id place.Identity, from, to string) error {
	lock, err := s.lock(filepath.Join(s.Dir, "move.lock"))
	if err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // closing releases the lock whatever it reports
	moving, err := s.Checkout(from).Profile()
	if err != nil || moving.Directory == "" || moving.Identity != id {
		return err
	}
	occupant, err := s.Checkout(to).Profile()
	if err == nil && occupant.Directory != "" {
		err = s.move(to, Aside(to, occupant.RuntimeID))
	}
	if err != nil {
		return err
	}
	return s.move(from, to)
}

func (s Store) move(from, to string) error {
	old, moved := s.Checkout(from), s.Checkout(to)
	// What is there has no profile: the ports of a checkout that never ran, or the late write of one that has left.
	if err := moved.Forget(); err != nil {
		return err
	}
	if err := os.Rename(old.path(), moved.path()); err != nil {
		return err
	}
	err := moved.UpdateProfile(func(p *Profile) {
		p.Directory = to
		p.Files = p.Files.Rebased(from, to)
		if !slices.Contains(p.Former, from) {
			p.Former = append(p.Former, from)
		}
	})
	if err != nil {
		return err
	}
	return s.leases().update(func(all *[]Lease) {
		for i, l := range *all {
			if l.Checkout == old.ID {
				(*all)[i].Checkout = moved.ID
			}
		}
	})
}
