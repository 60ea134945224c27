package history

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"kranz/journalread"
	"kranz/translate"
	"kranz/units/linux/place"
	"kranz/units/linux/proc"
	"kranz/units/record"
)

// Checkout is the lasting state of one project directory.
type Checkout struct {
	store Store
	// ID derives from the checkout's directory.
	ID string
}

// Profile is what is remembered of a checkout's latest runtime.
type Profile struct {
	Directory string `json:"directory"`
	// Identity is the directory's, by which it is known after a move, and Former holds the paths that it has left.
	Identity place.Identity `json:"identity,omitempty"`
	Former   []string       `json:"former,omitempty"`
	// Disk is where the directory was last seen. Release 0.2.0 stored none.
	Disk    place.Disk `json:"disk,omitzero"`
	Project string     `json:"project"`
	// Claim is the runtime name that this checkout keeps, for as long as its
	// configuration asks for the name Wanted.
	Wanted string `json:"wanted"`
	Claim  string `json:"claim"`
	// Name is the latest runtime's, which -p can make differ from Claim.
	Name      string              `json:"name"`
	RuntimeID string              `json:"runtime_id"`
	StartedAt time.Time           `json:"started_at"`
	Files     Files               `json:"files"`
	Journal   journalread.Journal `json:"journal"`
	// Exit is set when an availability rule ended that runtime.
	Exit *record.Exit `json:"exit,omitempty"`
}

// Files says which files a project is loaded from. Paths are absolute.
type Files struct {
	// Configs is empty when the root file is found by discovery.
	Configs        []string `json:"configs,omitempty"`
	Overrides      []string `json:"overrides,omitempty"`
	FollowSymlinks bool     `json:"follow_symlinks,omitempty"`
}

// JournalID returns what marks the checkout's entries in the journal, or ""
// if it has none. It is random, and lives and dies with the run numbers: the
// journal cannot delete, and a later checkout in the same place counts from 1.
func (c Checkout) JournalID() string {
	id, _ := os.Readlink(c.path("journal-id"))
	return id
}

// ClaimJournalID stores id unless the checkout has one, and returns the one that holds.
func (c Checkout) ClaimJournalID(id string) (string, error) {
	if err := os.MkdirAll(c.path(), 0o700); err != nil {
		return "", err
	}
	// A symlink is made whole or not at all, and only once.
	if err := os.Symlink(id, c.path("journal-id")); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return os.Readlink(c.path("journal-id"))
}

// Checkout returns the state of the checkout rooted at a real path. It creates nothing.
func (s Store) Checkout(directory string) Checkout {
	return Checkout{store: s, ID: translate.Digest(directory)}
}

// Profiles returns every checkout that has had a runtime.
func (s Store) Profiles() ([]Profile, error) {
	ids, err := proc.Names(filepath.Join(s.Dir, "checkouts"))
	if err != nil {
		return nil, err
	}
	var profiles []Profile
	for _, id := range ids {
		p, err := Checkout{store: s, ID: id}.Profile()
		if err != nil && !errors.Is(err, ErrNewerFormat) {
			return nil, err
		}
		if p.Directory != "" {
			profiles = append(profiles, p)
		}
	}
	return profiles, nil
}

// Profile returns the checkout's profile, which is empty before its first runtime.
func (c Checkout) Profile() (Profile, error) { return c.profile().read() }

// UpdateProfile changes the profile.
func (c Checkout) UpdateProfile(change func(*Profile)) error {
	return c.profile().update(func(p *Profile) {
		change(p)
		p.Disk = cmp.Or(place.DiskOf(p.Directory), p.Disk)
	})
}

// MayBeUnplugged reports whether a directory that is missing may only be on a disk that is not mounted.
// With no disk on record, the sign of that is a parent directory that is missing or empty too.
func (p Profile) MayBeUnplugged() bool {
	if p.Disk.Mount != "" {
		return !p.Disk.Mounted()
	}
	siblings, _ := proc.Names(filepath.Dir(p.Directory))
	return len(siblings) == 0
}

// OpenExecLock opens the file that commands lock while they use the checkout's services.
// Its name is part of the stored format.
func (c Checkout) OpenExecLock() (*os.File, error) {
	if err := os.MkdirAll(c.path(), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(c.path("loan.lock"), os.O_RDWR|os.O_CREATE, 0o600)
}

// Forget removes all that is stored for the checkout.
func (c Checkout) Forget() error {
	return errors.Join(c.ReleasePorts(""), os.RemoveAll(c.path()))
}

func (c Checkout) profile() document[Profile] {
	return document[Profile]{c.store, c.path("checkout.json")}
}

func (c Checkout) path(elem ...string) string {
	return filepath.Join(append([]string{c.store.Dir, "checkouts", c.ID}, elem...)...)
}
