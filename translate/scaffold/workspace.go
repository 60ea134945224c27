package scaffold

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"kranz/translate/config"
)

const pnpmWorkspace = "pnpm-workspace.yaml"

// readManifests returns the packages in dirs, and then the members of their workspaces.
func readManifests(dirs []string) ([]*manifest, error) {
	var all []*manifest
	seen := map[string]bool{}
	for queue := slices.Clone(dirs); len(queue) > 0; {
		dir := queue[0]
		queue = queue[1:]
		if seen[dir] {
			continue
		}
		seen[dir] = true
		m := &manifest{path: filepath.Join(dir, manifestName)}
		if isFile(m.path) {
			var err error
			m, err = readManifest(m.path)
			if err != nil {
				return nil, err
			}
			all = append(all, m)
		}
		patterns, err := m.workspacePatterns()
		if err != nil {
			return nil, err
		}
		queue = append(queue, members(dir, patterns)...)
	}
	return all, nil
}

// workspacePatterns returns the globs of a workspace's root, in pnpm's file or either form of package.json.
func (m *manifest) workspacePatterns() ([]string, error) {
	file := filepath.Join(m.dir(), pnpmWorkspace)
	if !isFile(file) {
		type object struct{ Packages []string }
		return append(lenient[[]string](m.Workspaces), lenient[object](m.Workspaces).Packages...), nil
	}
	root, err := readYAML(file)
	return items(get(root, "packages")), err
}

// members returns the directories that match a pattern, and no later one that starts with "!".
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
	dirs := make([]string, len(names))
	for i, name := range names {
		dirs[i] = filepath.Join(root, path.Dir(name))
	}
	return dirs
}

// prunedFS hides the contents of skipped directories, so that ** does not walk node_modules.
type prunedFS struct{ fs.FS }

func (p prunedFS) Open(name string) (fs.File, error) {
	if name != "." && slices.ContainsFunc(strings.Split(name, "/"), isSkipped) {
		return nil, fs.ErrNotExist
	}
	return p.FS.Open(name)
}

// packageManager is npm or one of its kind.
type packageManager struct {
	name string
	// locks are the names of its lock file.
	locks []string
	// install installs just what the lock file says, unless an install has left its mark.
	// exec runs an installed program.
	install, exec string
}

var packageManagers = []packageManager{
	{"pnpm", []string{"pnpm-lock.yaml"}, "test -e node_modules/.modules.yaml || pnpm install --frozen-lockfile", "pnpm exec"},
	{"yarn", []string{"yarn.lock"}, "test -e node_modules/.yarn-integrity || yarn install --frozen-lockfile", "yarn run"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun run"},
	{"npm", []string{"package-lock.json"}, "test -e node_modules/.package-lock.json || npm ci", "npx --no"},
}

// manager goes by the manifest's own word, then by the nearest lock file, which in a
// workspace lies above the package, then by the workspace. It returns the lock file too, or "".
func (m *manifest) manager(above map[string]*manifest) (packageManager, string) {
	var locks []string
	for _, known := range packageManagers {
		locks = append(locks, known.locks...)
	}
	clue := nearest(m.dir(), append(locks, pnpmWorkspace)...)
	name := m.declaredManager()
	for dir := m.dir(); name == "" && dir != filepath.Dir(clue) && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if parent := above[dir]; parent != nil {
			name = parent.declaredManager()
		}
	}
	for _, known := range packageManagers {
		byClue := slices.Contains(known.locks, filepath.Base(clue)) || known.name == "pnpm" && filepath.Base(clue) == pnpmWorkspace
		if known.name == name || name == "" && byClue {
			return known, nearest(m.dir(), known.locks...)
		}
	}
	return packageManagers[len(packageManagers)-1], ""
}

func (m *manifest) declaredManager() string {
	name, _, _ := strings.Cut(lenient[string](m.PackageManager), "@")
	if slices.ContainsFunc(packageManagers, func(known packageManager) bool { return known.name == name }) {
		return name
	}
	return ""
}

// run returns the shell text that runs a script with further arguments.
func (p packageManager) run(s script, arguments string) string {
	// npm keeps for itself what comes before --, and the others would pass the -- on.
	if p.name == "npm" && arguments != "" {
		arguments = "-- " + arguments
	}
	return strings.TrimSpace(p.name + " run " + config.QuoteWords([]string{s.name}) + " " + arguments)
}
