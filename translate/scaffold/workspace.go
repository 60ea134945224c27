package scaffold

import (
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/yamlfile"

	"github.com/bmatcuk/doublestar/v4"
)

const pnpmWorkspace = "pnpm-workspace.yaml"

// readApps makes an app of each of dirs, and then of the members of their workspaces.
func (d *detector) readApps(dirs []string) error {
	workspaces := map[string]*app{}
	for i := 0; i < len(dirs); i++ {
		a := &app{dir: dirs[i], workspace: workspaces[dirs[i]], env: map[string]string{}, readme: readmeCommands(dirs[i])}
		d.apps = append(d.apps, a)
		if err := a.readDeclarations(); err != nil {
			return err
		}
		root := d.apps[0]
		isTheBackend := (a.findFramework().launcher != "" || a.isNamedAsServer()) && root.framework.launcher == ""
		if a != root && (isTheBackend || slices.Contains(visitedDirectories(root.readme), filepath.Base(a.dir))) {
			a.readme = append(a.readme, root.readme...)
		}
		a.framework = a.findFramework()
		patterns, err := a.workspacePatterns()
		if err != nil {
			return err
		}
		for _, dir := range d.dirs {
			if way := relative(a.dir, dir); dir != a.dir && filepath.IsLocal(way) && isMember(way, patterns) && isFile(filepath.Join(dir, manifestName)) {
				workspaces[dir] = a
				if !slices.Contains(dirs, dir) {
					dirs = append(dirs, dir)
				}
			}
		}
	}
	return nil
}

// workspacePatterns returns the globs of a workspace's root, in pnpm's file or either form of package.json.
func (a *app) workspacePatterns() ([]string, error) {
	type object struct{ Packages []string }
	file := filepath.Join(a.dir, pnpmWorkspace)
	if strings.TrimSpace(readText(file)) == "" {
		return append(lenient[[]string](a.manifest.Workspaces), lenient[object](a.manifest.Workspaces).Packages...), nil
	}
	root, err := yamlfile.Parse(file, []byte(readText(file)))
	if err != nil {
		return nil, asInvalidSource(err)
	}
	var workspace object
	_ = root.Decode(&workspace) // what is no list of patterns has no members
	return workspace.Packages, nil
}

// isMember goes by the last pattern that matches a directory. One that starts with "!" excludes it.
func isMember(dir string, patterns []string) bool {
	for _, pattern := range slices.Backward(patterns) {
		if pattern, excludes := strings.CutPrefix(pattern, "!"); doublestar.MatchUnvalidated(filepath.Clean(pattern), dir) {
			return !excludes
		}
	}
	return false
}
