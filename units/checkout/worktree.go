package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/lists"
)

// MissingDotenv is a dotenv file that a linked worktree lacks and its main checkout has, untracked.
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
	if project == nil {
		return missingDotenvs(directory, []config.Context{{Environment: config.Environment{{File: filepath.Join(directory, ".env")}}}})
	}
	contexts := slices.Concat(
		lists.Map(project.Services, func(s config.Service) config.Context { return s.Context }),
		lists.Map(project.Groups, func(g config.Group) config.Context { return g.Context }),
	)
	return missingDotenvs(directory, contexts)
}

// RequireDotenvs fails if a command would run without such a file, and so with its
// fallbacks, which may name a database that other checkouts use.
func (c *Checkout) RequireDotenvs(contexts ...config.Context) error {
	missing := missingDotenvs(c.Directory, contexts)
	if missing == nil {
		return nil
	}
	var copies, paths []string
	for _, m := range missing {
		path := filepath.Join(c.Directory, m.Name)
		copies = append(copies, "cp "+config.QuoteWords([]string{m.inMain, path}))
		paths = append(paths, path)
	}
	return fault.New(fault.InvalidConfig, "this worktree has no %s, but the main checkout has %s", missing[0].Name, missing[0].inMain).
		WithHint("Nothing was started. Copy it with `%s`, or go without with `touch %s`.", strings.Join(copies, " && "), config.QuoteWords(paths))
}

func missingDotenvs(directory string, contexts []config.Context) []MissingDotenv {
	var paths []string
	for _, c := range contexts {
		for _, layer := range c.Environment {
			if layer.File != "" {
				paths = append(paths, layer.File)
			}
			if layer.Reader != nil {
				own := filepath.Join(c.Dir, ".env") // which its program may read by itself
				paths = append(paths, layer.File+environ.LocalSuffix, own, own+environ.LocalSuffix)
			}
		}
	}
	if paths == nil {
		return nil
	}
	worktree := place.Find(directory)
	slices.Sort(paths)
	var all []MissingDotenv
	for _, path := range slices.Compact(paths) {
		inMain := worktree.InMain(path)
		// A directory named .env is usually a Python virtual environment. A worktree that lacks a tracked file does so by its branch.
		if info, err := os.Stat(inMain); err == nil && !info.IsDir() && Missing(path) && !place.IsTracked(inMain) {
			name, _ := filepath.Rel(directory, path) // both are absolute
			all = append(all, MissingDotenv{name, inMain})
		}
	}
	return all
}

// PrepareWorktree gives a new worktree what .worktreeinclude lists. A start
// calls it before it loads the project, which may need those files.
func (c *Checkout) PrepareWorktree() error {
	copied, err := place.Find(c.Directory).CopyIncluded()
	if len(copied) > 0 {
		c.Warn.Printf("copied %s from the main checkout, as %s asks", fault.List(copied), place.IncludeFile)
	}
	if err != nil {
		return fault.New(fault.OperationFailed, "cannot copy what %s lists: %v", place.IncludeFile, err).
			WithHint("Nothing was started. Copy it by hand, or take it off the list.")
	}
	return nil
}

// HasSiblings reports whether the project's repository has other worktrees, whether or not they are up.
func (c *Checkout) HasSiblings() bool { return place.Find(c.Directory).HasSiblings() }
