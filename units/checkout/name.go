package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/engine"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// claim returns the name that this checkout keeps: the configured one, or that
// with a suffix from its directory if another checkout has it or is the main one.
func (c *Checkout) claim(project *config.Project, runtimes []*live.Runtime) (string, error) {
	profiles, err := c.Store().Profiles()
	if err != nil {
		return "", err
	}
	wanted := project.RuntimeName
	taken, own := map[string]bool{}, ""
	for _, rt := range runtimes {
		taken[rt.Name] = true
	}
	for _, other := range profiles {
		if other.Directory == c.Directory && (other.Wanted == wanted || followsRename(other, wanted)) {
			own = other.Claim
		} else if other.Directory != c.Directory && !Missing(other.Directory) {
			taken[other.Claim] = true
		}
	}
	if own != "" && !taken[own] {
		return own, nil
	}
	worktree := place.Find(c.Directory)
	if !worktree.Linked() {
		return unusedName(wanted, c.Directory, taken), nil
	}
	taken[wanted] = taken[wanted] || mainWants(wanted, worktree.InMain(c.Directory), c.Directory)
	return unusedName(wanted, worktree.Root, taken), nil
}

func directoryName(directory string) string { return config.Slug(filepath.Base(directory)) }

// followsRename reports whether the wanted name has changed only because it is the directory's, as a Procfile's is.
func followsRename(profile history.Profile, wanted string) bool {
	named := func(directory string) bool { return directoryName(directory) == profile.Wanted }
	return wanted == directoryName(profile.Directory) && slices.ContainsFunc(profile.Former, named)
}

// mainWants reports whether the project in the main checkout would ask for the name that its worktree does.
// With no main checkout, the name is kept from every worktree alike, unless it is this one's directory's.
func mainWants(name, main, directory string) bool {
	if main == "" {
		return name != directoryName(directory)
	}
	if root, ok := load.RootFile(main); ok {
		project, err := load.Load(load.Options{Directory: main, Paths: []string{root}, Inherited: func(string) []string { return os.Environ() }})
		if err == nil {
			return project.RuntimeName == name
		}
	}
	// It will once it has the worktree's file, unless the name comes from the directory.
	return name != directoryName(directory) || name == directoryName(main)
}

func unusedName(wanted, directory string, taken map[string]bool) string {
	if !taken[wanted] {
		return wanted
	}
	suffix := directoryName(directory)
	if suffix == wanted {
		suffix = directoryName(filepath.Dir(directory))
	}
	const room = 63 - len("-999")
	stem := wanted + "-" + strings.TrimPrefix(suffix, wanted+"-")
	stem = config.Slug(stem[:min(len(stem), room)])
	name := stem
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// RuntimeName returns the name that the checkout's runtime has, or would be given.
// It differs from the configured one where another checkout has that.
func (c *Checkout) RuntimeName(ctx context.Context, project *config.Project) (string, error) {
	rt, err := c.OptionalRuntime(ctx)
	if err != nil {
		return "", err
	}
	site, err := c.Site(rt, project)
	return site.Name, err
}

// Site returns the name and directory that the checkout's runtime has, or would be given.
func (c *Checkout) Site(e *engine.Engine, project *config.Project) (site translate.Runtime, err error) {
	if e != nil {
		return e.Site(), nil
	}
	site.Name = c.WantedName
	if site.Name == "" {
		site.Name, err = c.claim(project, live.Listed())
	}
	home, _ := live.FindHome() // units can be shown on a host that cannot run them
	if home.Manager.RuntimeDir == "" {
		home = live.HomeOf(dbusclient.Manager{RuntimeDir: "/run/user/UID"})
	}
	site.Dir = home.RuntimeDir(site.Name)
	return site, err
}
