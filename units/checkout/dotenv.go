package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"kranz/translate/config"
	"kranz/units/linux/place"
)

// MissingDotenv is a dotenv file that a linked worktree lacks and its main checkout has.
type MissingDotenv struct {
	// Name is its path from the project's directory.
	Name   string
	inMain string
}

func (m MissingDotenv) String() string {
	return fmt.Sprintf("this worktree has no %s, but the main checkout has %s; git does not bring ignored files along, so copy it or write one", m.Name, m.inMain)
}

// MissingDotenvs looks for the files of a project's environments, or only for its .env if project is nil.
func MissingDotenvs(directory string, project *config.Project) []MissingDotenv {
	worktree := place.Find(directory)
	if worktree.InMain(directory) == "" {
		return nil
	}
	paths := []string{filepath.Join(directory, ".env")}
	add := func(c config.Context) {
		for _, layer := range c.Environment {
			if layer.File != "" {
				paths = append(paths, layer.File)
			}
		}
	}
	if project != nil {
		for _, s := range project.Services {
			add(s.Context)
		}
		for _, g := range project.Groups {
			add(g.Context)
		}
	}
	slices.Sort(paths)
	var all []MissingDotenv
	for _, path := range slices.Compact(paths) {
		inMain := worktree.InMain(path)
		// A directory named .env is usually a Python virtual environment.
		if info, err := os.Stat(inMain); err == nil && !info.IsDir() && Missing(path) {
			name, _ := filepath.Rel(directory, path) // both are absolute
			all = append(all, MissingDotenv{name, inMain})
		}
	}
	return all
}

// WarnOfDotenvs warns of each of MissingDotenvs.
func (c *Checkout) WarnOfDotenvs(project *config.Project) {
	for _, lack := range MissingDotenvs(c.Directory, project) {
		c.Warn.Print(lack.String())
	}
}
