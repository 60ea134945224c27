package units

import (
	"fmt"
	"path/filepath"
	"strings"

	"kranz/translate/config"
	"kranz/units/live"
)

// claim returns the name that this checkout keeps: the configured one, or that
// with a suffix from its directory if another checkout has it.
func (p *Project) claim(project *config.Project, runtimes []*live.Runtime) (string, error) {
	profiles, err := p.store().Profiles()
	if err != nil {
		return "", err
	}
	taken, own := map[string]bool{}, ""
	for _, rt := range runtimes {
		taken[rt.Name] = true
	}
	for _, other := range profiles {
		if other.Directory == p.directory && other.Wanted == project.RuntimeName {
			own = other.Claim
		} else if other.Directory != p.directory && !missing(other.Directory) {
			taken[other.Claim] = true
		}
	}
	if own != "" && !taken[own] {
		return own, nil
	}
	return unusedName(project.RuntimeName, p.directory, taken), nil
}

func unusedName(wanted, directory string, taken map[string]bool) string {
	if !taken[wanted] {
		return wanted
	}
	suffix := config.Slug(filepath.Base(directory))
	if suffix == wanted {
		suffix = config.Slug(filepath.Base(filepath.Dir(directory)))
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
