package checkout

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/fault"
	"kranz/units/history"
	"kranz/units/lists"
	"kranz/units/live"
)

// Address says which project is meant, as the global options do.
type Address struct {
	// Directory stands in for the working directory.
	Directory      string
	Configs        []string
	Overrides      []string
	FollowSymlinks bool
	// Runtime is a name, an id or a unique prefix of one.
	Runtime string
	// Naming makes Runtime the name to give to this checkout's runtime, as `up` has it.
	Naming bool
	// MayBeEmpty accepts a directory that has no configuration. Its git checkout, or else the directory, is then the project.
	MayBeEmpty bool
}

// Open finds the project at an address. It reads no configuration, and writes only to note that a checkout has moved.
func (finder *Finder) Open(ctx context.Context, a Address, warn fault.Warn) (*Checkout, error) {
	runtimes := followMoves(ctx, live.Listed())
	if a.Runtime == "" {
		return finder.openCheckout(ctx, a, runtimes, warn)
	}
	if a.Naming || len(a.Configs) > 0 {
		c, err := finder.openCheckout(ctx, a, runtimes, warn)
		if err == nil {
			return c, c.name(a.Runtime, runtimes)
		} else if !hasCode(err, fault.NoProject) {
			return nil, err
		}
	}
	return finder.openName(ctx, a, runtimes, warn)
}

func (finder *Finder) openCheckout(ctx context.Context, a Address, runtimes []*live.Runtime, warn fault.Warn) (*Checkout, error) {
	c, err := finder.openDirectory(a, runtimes, warn)
	if err == nil {
		err = checkUTF8(slices.Concat([]string{c.Directory}, c.Files.Configs, c.Files.Overrides)...)
	}
	if err == nil {
		err = takeOverFromFormerPath(ctx, c, runtimes)
	}
	return c, err
}

// checkUTF8 refuses paths that JSON, in which the state is kept, would turn into others.
func checkUTF8(paths ...string) error {
	for _, path := range paths {
		if !utf8.ValidString(path) {
			return fault.New(fault.Directory, "the path %q is not UTF-8", path).WithHint("Rename it. -p NAME reaches a runtime from anywhere.")
		}
	}
	return nil
}

func (finder *Finder) openDirectory(a Address, runtimes []*live.Runtime, warn fault.Warn) (*Checkout, error) {
	base, err := Absolute(a.Directory)
	if err != nil {
		return nil, err
	}
	c := finder.withFiles(a, base, warn)
	if info, err := os.Stat(base); errors.Is(err, fs.ErrNotExist) {
		c.Directory = formerCheckout(c.Store(), base, runtimes)
		if c.Directory != "" {
			return c, nil
		}
		return nil, fault.New(fault.Directory, "the directory %s does not exist", base).WithHint("%v lists the live runtimes; -p NAME reaches one from anywhere.", fault.Try(fault.Runtimes))
	} else if err != nil || !info.IsDir() {
		return nil, fault.New(fault.Directory, "%s is not a directory that can be read", base).WithHint("-C takes a directory, and -f a file.")
	}

	if len(a.Configs) > 0 {
		c.Directory, err = load.RootDirectory(load.Options{Directory: base, Paths: a.Configs, FollowSymlinks: a.FollowSymlinks})
		dir, _ := filepath.EvalSymlinks(filepath.Dir(c.Files.Configs[0]))
		if rt := live.RootedAt(runtimes, dir); err != nil && rt != nil && (rt.OtherBuild() || c.agrees(rt) == nil) {
			c.Directory, err = dir, nil // the file is gone, and its runtime is not
		}
		return c, err
	}
	found, err := load.Discover(base, func(dir string) bool {
		// Only a file or git makes one project of a tree, or a run in the home directory would claim all that is below.
		rt := live.RootedAt(runtimes, dir)
		return rt != nil && (!rt.Bare || dir == load.CheckoutRoot(base))
	})
	if hasCode(err, fault.NoProject) && a.MayBeEmpty {
		c.Directory = load.CheckoutRoot(base)
		c.MayBeEmpty = true
		return c, nil
	}
	if hasCode(err, fault.NoProject) {
		// With its file gone, a checkout still has its history.
		c.Directory, _ = filepath.EvalSymlinks(base)
		if c.Profile().Directory != "" {
			return c, nil
		}
	}
	c.Directory = found.Directory
	c.MayBeEmpty = a.MayBeEmpty && found.Path == "" // its runtime may end meanwhile
	return c, err
}

// Absolute makes a path absolute, even when the working directory has been deleted.
func Absolute(dir string) (string, error) {
	path, err := filepath.Abs(dir)
	if pwd := os.Getenv("PWD"); err != nil && filepath.IsAbs(pwd) {
		return filepath.Join(pwd, dir), nil
	} else if err != nil {
		return "", fault.New(fault.Directory, "the working directory is gone").WithHint("Name a runtime with -p, or a directory with -C.")
	}
	return path, nil
}

// withFiles returns a checkout that has the address's files, and no directory yet.
func (finder *Finder) withFiles(a Address, base string, warn fault.Warn) *Checkout {
	absolute := func(path string) string { return config.Absolute(base, path) }
	c := finder.At("", warn)
	c.Files = history.Files{Configs: lists.Map(a.Configs, absolute), Overrides: lists.Map(a.Overrides, absolute), FollowSymlinks: a.FollowSymlinks}
	return c
}

// formerCheckout returns the deleted checkout that a deleted directory was in.
// One that still exists does not count: the directory may have been a project of its own.
func formerCheckout(store history.Store, deleted string, runtimes []*live.Runtime) string {
	for dir := load.RealPath(deleted); Missing(dir); dir = filepath.Dir(dir) {
		if profile, _ := store.Checkout(dir).Profile(); profile.Directory != "" || live.RootedAt(runtimes, dir) != nil {
			return dir
		}
	}
	return ""
}

// Missing reports whether nothing is at a path.
func Missing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// name has the project's next runtime take a name, unless that contradicts a live one.
func (c *Checkout) name(name string, runtimes []*live.Runtime) error {
	rt, err := pick(runtimes, name)
	switch {
	case err != nil:
		return err
	case rt != nil:
		c.WantedName = rt.Name
	case config.ValidRuntimeName(name):
		c.WantedName = name
	default:
		return fault.New(fault.InvalidArguments, "%q cannot be a runtime name", name).
			WithHint("Use up to 63 lower-case letters, digits, dots, dashes and underscores, such as %q.", config.Slug(name))
	}
	return nil
}

// pick returns the runtime with this name or id, or the only one whose id starts so.
func pick(runtimes []*live.Runtime, wanted string) (*live.Runtime, error) {
	if at := slices.IndexFunc(runtimes, func(rt *live.Runtime) bool { return rt.Name == wanted }); at >= 0 {
		return runtimes[at], nil
	}
	matches := lists.Filter(runtimes, func(rt *live.Runtime) bool { return strings.HasPrefix(rt.ID, wanted) })
	if len(matches) > 1 {
		return nil, fault.New(fault.AmbiguousRuntime, "%d runtime ids start with %q", len(matches), wanted).
			WithHint("Give more of the id, or the name.").With(fault.Facts{Candidates: candidates(matches)})
	}
	if len(matches) == 0 {
		return nil, nil
	}
	return matches[0], nil
}

func (finder *Finder) openName(ctx context.Context, a Address, runtimes []*live.Runtime, warn fault.Warn) (*Checkout, error) {
	base, _ := Absolute(a.Directory)
	c := finder.withFiles(a, base, warn)
	profiles, err := c.Store().Profiles()
	if err != nil {
		return nil, err
	}
	slices.SortFunc(profiles, func(a, b history.Profile) int { return b.StartedAt.Compare(a.StartedAt) })
	stopped := slices.IndexFunc(profiles, func(c history.Profile) bool { return c.Name == a.Runtime })

	// The name of a stopped checkout is a better match than the start of an id.
	rt, err := pick(runtimes, a.Runtime)
	switch {
	case rt != nil && (rt.Name == a.Runtime || stopped < 0):
		c.Directory, c.WantedName = rt.Directory, rt.Name
	case stopped >= 0:
		c.Directory, c.WantedName = profiles[stopped].Directory, a.Runtime
		if len(a.Overrides) == 0 {
			c.Files = profiles[stopped].Files
		}
	case err != nil:
		return nil, err
	default:
		rt, _ = pick(finder.RuntimesWithoutFiles(ctx), a.Runtime) // with no ids, none is ambiguous
		if rt == nil {
			return nil, finder.runtimeNotFound(ctx, a.Runtime)
		}
		c.Directory = rt.Directory
	}
	return c, nil
}

func (finder *Finder) runtimeNotFound(ctx context.Context, name string) error {
	all, err := finder.Candidates(ctx)
	if err != nil {
		return err
	}
	names := lists.Map(all, func(c fault.Candidate) string { return c.Runtime })
	return fault.New(fault.RuntimeNotFound, "no runtime is called %q", name).
		WithSuggestion(name, names, "%v lists the live runtimes.", fault.Try(fault.Runtimes)).With(fault.Facts{Candidates: all})
}

// RealDirectory returns the real path of a directory that the user has named.
func RealDirectory(dir string) (string, error) {
	real, err := Absolute(dir)
	if err == nil {
		real, err = filepath.EvalSymlinks(real)
	}
	if info, statErr := os.Stat(real); err != nil || statErr != nil || !info.IsDir() {
		return "", fault.New(fault.Directory, "%s is not a directory", dir).WithHint("Give the path of one that exists.")
	}
	return real, nil
}
