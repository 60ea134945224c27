package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	// localAddress matches an address on this machine: what leads up to its port, the port, and its path.
	localAddress = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`((?:[a-z+]+://)?(?:localhost|127\.0\.0\.1):)(\d+)([\w/.-]*)`)
	})
	// variableBefore matches the end of what precedes a variable's value in a dotenv file, or its default in code.
	variableBefore = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^(?:export )?([A-Z]\w*)=|["']([A-Z][A-Z0-9_]*)["']\s*(?:,\s*(?:default\s*=)?|\)\s*(?:\{|or)|\]\s*\|\|)|env\.([A-Z]\w*)\s*(?:\|\||\?\?))\s*["'` + "`" + `]?$`)
	})
)

// listener is one port of a service.
type listener struct {
	*service
	index int
}

// connect gives the apps the addresses of what they use, and the dependencies that follow from that.
func (d *detector) connect(all []*service) {
	listeners := d.settlePorts(all)
	owners := map[*service]*app{}
	var backEnds []*service
	for _, a := range d.apps {
		for _, s := range a.servers {
			owners[s] = a
		}
		if a.kind == djangoApp || a.kind == railsApp {
			backEnds = append(backEnds, a.servers[0])
		}
	}
	shared := readDotenvs(d.root)
	for _, a := range d.apps {
		if len(a.servers) == 0 && a.migration == nil && a != d.scriptsApp {
			continue
		}
		dotenvs := readDotenvs(a.dir)
		c := client{app: a, code: joinSources(a.settings), examples: joinSources(dotenvs)}
		for _, library := range a.libraries {
			c.code += joinSources(library.settings)
		}
		if a.dir != d.root {
			dotenvs = append(dotenvs, c.ownLines(shared)...)
		}
		stores := d.connectStores(c)
		var apis []*service
		for _, used := range d.followAddresses(a, slices.Concat(dotenvs, a.settings), listeners) {
			switch owner := owners[used]; {
			case owner == nil:
				stores = append(stores, used)
			// Not the other way: a back end names its front end only to allow it, and the two would wait for each other.
			case a.kind == frontEnd && owner.kind != frontEnd:
				apis = append(apis, used)
			}
		}
		if apis == nil && a.kind == frontEnd && len(backEnds) == 1 && owners[backEnds[0]].dir != a.dir && dirName(a.dir) != "docs" {
			apis = backEnds
		}
		a.apply(stores, apis)
	}
	for _, a := range d.apps {
		a.awaitMigrations()
	}
}

// readDotenvs returns the dotenv files in dir, those that win first.
func readDotenvs(dir string) []sourceFile {
	return readSources(dir, ".env.development.local", ".env.local", ".env.development", ".env", ".env.example", ".env.sample")
}

// variableName returns the name that a line of a dotenv file sets.
func variableName(line string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
	return name
}

// ownLines returns the root's dotenv files with only the lines that are for this app:
// those that its settings name, and those that a bundler hands to the browser.
func (c client) ownLines(files []sourceFile) []sourceFile {
	files = slices.Clone(files)
	for i, file := range files {
		lines := strings.Split(file.text, "\n")
		for j, line := range lines {
			name := variableName(line)
			isPublic := c.kind == frontEnd && containsAny(name, "VITE_", "PUBLIC_", "REACT_APP_")
			if !isPublic && !strings.Contains(c.code, name) {
				lines[j] = ""
			}
		}
		files[i].text = strings.Join(lines, "\n")
	}
	return files
}

// settlePorts returns who is known by each port. Where several enabled services are, the
// first keeps its preference, and an address with that port cannot be told to mean either.
func (d *detector) settlePorts(all []*service) map[int]listener {
	listeners, seen := map[int]listener{}, map[int]bool{}
	for _, s := range all {
		for i, port := range s.usualPorts {
			isFirst := !s.Disabled && !seen[port]
			switch {
			case isFirst:
				listeners[port], seen[port] = listener{s, i}, true
			case s.OfferedPort != "":
				s.OfferedPort = autoPort(0)
			case s.Ports[i].Tag != "!!int":
				s.Ports[i] = text(autoPort(0))
			}
			if !isFirst && !s.Disabled {
				delete(listeners, port)
			}
		}
	}
	delete(listeners, 0)
	return listeners
}

// followAddresses makes the local addresses in an app's files follow the ports of
// the stack, where a variable gives them, and names the rest. It returns the services that they mean.
func (d *detector) followAddresses(a *app, files []sourceFile, listeners map[int]listener) []*service {
	var used []*service
	// A URL that was made from the container's own login is better than one from a sample.
	followed := map[string]bool{"DATABASE_URL": a.env["DATABASE_URL"] != ""}
	for _, file := range files {
		isDotenv := strings.HasPrefix(filepath.Base(file.path), ".env")
		for i, line := range strings.Split(file.text, "\n") {
			const longest = 1000 // a longer line is a bundler's
			if len(line) > longest {
				continue
			}
			name := ""
			if isDotenv {
				name = variableName(line)
			}
			// The first file to set a variable is the one that counts, also if its address is elsewhere.
			if followed[name] {
				continue
			}
			for _, at := range localAddress().FindAllStringSubmatchIndex(line, -1) {
				to, known := listeners[parsePort(line[at[4]:at[5]])]
				if !known {
					continue
				}
				if !slices.Contains(used, to.service) {
					used = append(used, to.service)
				}
				variable := "${" + to.portVariable(to.index) + "}"
				whole := variableOf(line[:at[0]], line[at[1]:])
				switch {
				case whole != "" && !followed[whole]:
					a.env[whole] = line[at[2]:at[3]] + variable + line[at[6]:at[7]]
					followed[whole] = true
				case whole != "", isGiven(a, line), filepath.Base(file.path) == manifestName && !strings.HasPrefix(line, `"proxy"`):
				case to.OfferedPort != "" || to.Ports[to.index].Tag != "!!int":
					d.note(file.path, i+1, "Take the port from $"+to.portVariable(to.index)+".",
						"%s is %s in the main checkout only; in a worktree it would be another checkout's", line[at[2]:at[5]], to.name)
				}
			}
			if name != "" && !strings.HasSuffix(line, "=") {
				followed[name] = true
			}
		}
	}
	return used
}

// variableOf returns the variable whose whole value, or default, stands between before and after. It is "" if there is none.
func variableOf(before, after string) string {
	match := variableBefore().FindStringSubmatch(before)
	if match == nil || after != "" && !strings.ContainsAny(after[:1], "\"'` ") {
		return ""
	}
	return cmp.Or(match[1:]...)
}

// isGiven reports whether a line has only the default for a variable that the app is given.
func isGiven(a *app, line string) bool {
	for name := range a.env {
		if name != "PATH" && strings.Contains(line, name) {
			return true
		}
	}
	return a.env["DATABASE_URL"] != "" && containsAny(line, "postgres://", "postgresql://", "postgis://", "mysql://")
}

// apply writes what an app uses into its services.
func (a *app) apply(stores, apis []*service) {
	services := slices.Clone(a.servers)
	if a.migration != nil {
		services = append(services, a.migration)
	}
	for _, s := range services {
		s.Env, s.EnvFiles = maps.Clone(a.env), a.envFiles
		for _, store := range stores {
			s.dependOn(store)
		}
	}
	for _, s := range a.servers {
		for _, api := range apis {
			s.dependOn(api)
		}
	}
}

// awaitMigrations has an app's servers wait for its migration, and for those of its libraries.
func (a *app) awaitMigrations() {
	for _, owner := range append([]*app{a}, a.libraries...) {
		if owner.migration == nil || owner.migration.Disabled {
			continue
		}
		for _, s := range a.servers {
			s.dependOn(owner.migration)
		}
	}
}
