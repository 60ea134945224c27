package units

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/load"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// claim returns the name that this checkout keeps: the configured one, or that
// with a suffix from its directory if another checkout has it or is the main one.
func (p *Project) claim(project *config.Project, runtimes []*live.Runtime) (string, error) {
	profiles, err := p.store().Profiles()
	if err != nil {
		return "", err
	}
	wanted := project.RuntimeName
	taken, own := map[string]bool{}, ""
	for _, rt := range runtimes {
		taken[rt.Name] = true
	}
	for _, other := range profiles {
		if other.Directory == p.directory && (other.Wanted == wanted || followsRename(other, wanted)) {
			own = other.Claim
		} else if other.Directory != p.directory && !missing(other.Directory) {
			taken[other.Claim] = true
		}
	}
	if own != "" && !taken[own] {
		return own, nil
	}
	worktree := place.Find(p.directory)
	main := worktree.InMain(p.directory)
	if main == "" {
		return unusedName(wanted, p.directory, taken), nil
	}
	taken[wanted] = taken[wanted] || mainWants(wanted, main, p.directory)
	return unusedName(wanted, worktree.Root, taken), nil
}

func directoryName(directory string) string { return config.Slug(filepath.Base(directory)) }

// followsRename reports whether the wanted name has changed only because it is the directory's, as a Procfile's is.
func followsRename(profile history.Profile, wanted string) bool {
	named := func(directory string) bool { return directoryName(directory) == profile.Wanted }
	return wanted == directoryName(profile.Directory) && slices.ContainsFunc(profile.Former, named)
}

// mainWants reports whether the project in the main checkout would ask for the name that its worktree does.
func mainWants(name, main, directory string) bool {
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
