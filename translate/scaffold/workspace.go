package scaffold

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"kranz/translate/yamlfile"

	"github.com/bmatcuk/doublestar/v4"
)

const pnpmWorkspace = "pnpm-workspace.yaml"

// readApps returns an app for each of dirs, and then for the members of their workspaces.
func readApps(dirs []string) ([]*app, error) {
	var apps []*app
	byDir := map[string]*app{}
	add := func(dir string) *app {
		if byDir[dir] == nil {
			byDir[dir] = &app{dir: dir, env: map[string]string{}}
			apps = append(apps, byDir[dir])
		}
		return byDir[dir]
	}
	for _, dir := range dirs {
		add(dir)
	}
	for i := 0; i < len(apps); i++ {
		a := apps[i]
		if err := a.readDeclarations(); err != nil {
			return nil, err
		}
		patterns, err := a.workspacePatterns()
		if err != nil {
			return nil, err
		}
		for _, name := range members(a.dir, patterns) {
			if dir := filepath.Join(a.dir, path.Dir(name)); dir != a.dir {
				add(dir).workspace = a
			}
		}
	}
	return apps, nil
}

// workspacePatterns returns the globs of a workspace's root, in pnpm's file or either form of package.json.
func (a *app) workspacePatterns() ([]string, error) {
	var object struct{ Packages []string }
	file := filepath.Join(a.dir, pnpmWorkspace)
	if !isFile(file) {
		_ = json.Unmarshal(a.manifest.Workspaces, &object) // it may be a list instead
		return append(lenient[[]string](a.manifest.Workspaces), object.Packages...), nil
	}
	data, err := readSource(file)
	if err != nil || strings.TrimSpace(withoutComments(string(data))) == "" {
		return nil, err
	}
	root, err := yamlfile.Parse(file, data)
	if err != nil {
		return nil, asInvalidSource(err)
	}
	_ = root.Decode(&object) // what is no list of patterns has no members
	return object.Packages, nil
}

// members returns the package.json of each directory that matches a pattern, and no later one that starts with "!".
func members(root string, patterns []string) []string {
	var names []string
	for _, pattern := range patterns {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		pattern = path.Join(pattern, manifestName)
		if excludes {
			names = slices.DeleteFunc(names, func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) })
			continue
		}
		// A pattern that is malformed, or leads out of the root, matches nothing.
		found, _ := doublestar.Glob(prunedFS{os.DirFS(root)}, pattern, doublestar.WithNoFollow())
		slices.Sort(found)
		names = append(names, found...)
	}
	return names
}

// prunedFS hides the contents of skipped directories, so that ** does not walk node_modules.
type prunedFS struct{ fs.FS }

func (p prunedFS) Open(name string) (fs.File, error) {
	if name != "." && slices.ContainsFunc(strings.Split(name, "/"), isSkipped) {
		return nil, fs.ErrNotExist
	}
	return p.FS.Open(name)
}
