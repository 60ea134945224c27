package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/lists"
)

// portVariableAt returns the variable for the port that an address means: an enabled service's on this machine, or a container's by its name.
// It is "" unless just one service is known by the port.
func (d *detector) portVariableAt(host string, port int) string {
	var found []string
	for _, s := range d.services {
		ports := s.usualPorts
		if !isLocal(host) {
			ports = s.targets
		}
		if i := slices.Index(ports, port); i >= 0 && s.isEnabled() && (isLocal(host) || host == s.key) {
			found = append(found, config.PortVariable(s.name, i))
		}
	}
	if len(found) != 1 || port == 0 {
		return ""
	}
	return found[0]
}

func isLocal(host string) bool { return host == "localhost" || host == "127.0.0.1" }

// follow returns the variables that make v mean this checkout's services, and the port variables in them.
// v holds addresses, or is an X_HOST beside an X_PORT. If it names no service, used is empty.
func (d *detector) follow(a *app, v variable) (env map[string]string, used []string) {
	rewrite := func(host, port string) (string, string) {
		to := d.portVariableAt(host, parsePort(port))
		if to == "" {
			return host, port
		}
		used = append(used, to)
		if !isLocal(host) {
			host = "127.0.0.1"
		}
		return host, "${" + to + "}"
	}
	env = map[string]string{}
	if prefix, isHost := strings.CutSuffix(v.name, "HOST"); isHost && prefix != "" && !strings.Contains(v.value, ":") {
		env[v.name], env[prefix+"PORT"] = rewrite(v.value, a.variable(prefix+"PORT").value)
	} else {
		hostAndPort := regexp.MustCompile(`[\w.-]+:\d+\b`)
		env[v.name] = hostAndPort.ReplaceAllStringFunc(v.value, func(address string) string {
			host, port, _ := strings.Cut(address, ":")
			host, port = rewrite(host, port)
			return host + ":" + port
		})
	}
	return env, used
}

// findDatabases sets hasDatabase. It takes a dotenv variable that names a container or a file of the
// checkout, which connect then fixes in kranz.yaml, and no variable anywhere that names another database.
func (d *detector) findDatabases() {
	isAllInStack := true
	for _, a := range d.apps {
		a.variables = d.variablesOf(a)
		// A real address in an example file is often the program's default too.
		written := lists.Filter(a.variables, func(v variable) bool { return v.file != "" && (!v.isExample() || !v.isPlaceholder()) })
		a.danger = cmp.Or(d.remoteDatabase(a.dir), doubtOfVariables(written))
		// Prisma and Django also read the .env of a subdirectory.
		for _, v := range append(readVariables(glob(a.dir, "*/.env")), a.variables...) {
			if !v.locatesDatabase() || v.isExample() && a.variable(v.name) != v {
				continue
			}
			_, used := d.follow(a, v)
			isInStack := used != nil || a.isSQLite(v)
			isAllInStack = isAllInStack && isInStack && d.mayCopy(a, v)
			a.hasDatabase = a.hasDatabase || a.variable(v.name) == v
		}
	}
	for _, a := range d.apps {
		a.hasDatabase = a.hasDatabase && isAllInStack
	}
}

// connect gives each app's services their variables and dependencies.
func (d *detector) connect() {
	// Every server waits for the containers, and for the migrations of the packages that have no server.
	shared := slices.Clone(d.containers)
	for _, a := range d.apps {
		if len(a.servers) == 0 {
			shared = append(shared, a.migration)
		}
	}
	for _, a := range d.apps {
		if a.isServed() || a.migration.isEnabled() {
			d.followDotenvs(a)
		}
		if a.migration != nil {
			a.migration.Env = a.env
			a.migration.dependOn(slices.Concat(a.installs, d.containers)...)
		}
		d.noteOwnPorts(a)
		for _, s := range a.servers {
			own := s.Env
			s.Env = maps.Clone(a.env)
			maps.Copy(s.Env, own)
			s.dependOn(a.installs...)
			for _, other := range s.starts {
				s.dependOn(other.installs...)
				s.dependOn(other.migration)
			}
			s.dependOn(shared...)
			s.dependOn(a.migration)
		}
	}
	// A disabled server brings its installs along when it is started, and a plain `up` has no use for them.
	for _, s := range d.services {
		isNeeded := slices.ContainsFunc(d.services, func(other *service) bool { return other.isEnabled() && slices.Contains(other.DependsOn, s.name) })
		if s.Inputs != nil && !isNeeded {
			s.disable("no enabled service needs it")
		}
	}
	d.noteUnfollowedPorts()
}

// noteOwnPorts names the servers that set a port, and the first of a directory in which none gets one.
func (d *detector) noteOwnPorts(a *app) {
	enabled := lists.Filter(a.servers, (*service).isEnabled)
	anyHasPort := slices.ContainsFunc(enabled, func(s *service) bool { return s.hasOwnPort || s.usualPorts != nil })
	for i, s := range enabled {
		if s.hasOwnPort || i == 0 && !anyHasPort {
			d.note(a.dir, 0, "If it listens, have it take $PORT, and give it an auto port.", "%s chooses its own port, which two checkouts cannot share", s.name)
		}
	}
}

// followDotenvs makes the addresses in an app's dotenv files follow the ports of the stack.
func (d *detector) followDotenvs(a *app) {
	for _, v := range a.variables {
		env, used := d.follow(a, v)
		switch {
		case a.variable(v.name) != v || v.file == "":
		case a.hasDatabase && v.locatesDatabase() && a.isSQLite(v):
			a.env[v.name] = v.value
		case used == nil:
		case d.mayCopy(a, v):
			maps.Copy(a.env, env)
		default:
			d.note(v.file, v.line, "Write $"+used[0]+" in place of the port.", "%s has a fixed port, so in a worktree it would reach another checkout", v.name)
		}
	}
	// With a name in the URL, Rails would run its tests on the development database, and empty it.
	if url := a.env["DATABASE_URL"]; a.isRails() && strings.Count(url, "/") == 3 {
		a.env["DATABASE_URL"] = url[:strings.LastIndexByte(url, '/')]
	}
	// Turborepo would keep from its tasks every variable that turbo.json does not name.
	if len(a.env) > 0 && len(a.declared[turbo]) > 0 {
		a.env["TURBO_ENV_MODE"] = "loose"
	}
	if example := firstFile(a.dir, exampleNames...); example != "" && firstFile(a.dir, dotenvNames...) == "" {
		d.note(example, 0, "Copy it and fill it in, if the README says so.", "there is no .env beside it")
	}
}

// noteUnfollowedPorts names what would reach the main checkout from a worktree: the first
// localhost:PORT in the source for each automatic port, and a container that no variable points to.
func (d *detector) noteUnfollowedPorts() {
	var noted []string
	for _, found := range d.addresses {
		_, port, _ := strings.Cut(found.value, "localhost:")
		if to := d.portVariableAt("localhost", parsePort(port)); to != "" && !slices.Contains(noted, to) {
			noted = append(noted, to)
			d.note(found.file, found.line, "Take the port from $"+to+", here and wherever else it stands.", "port %s is fixed, so in a worktree it would reach another checkout", port)
		}
	}
	for _, c := range d.containers {
		port := config.PortVariable(c.name, 0)
		isGiven := slices.ContainsFunc(d.apps, func(a *app) bool { return strings.Contains(fmt.Sprint(a.env), "{"+port) })
		if c.isEnabled() && c.usualPorts != nil && d.contained == nil && d.hasApplication() && !isGiven && !slices.Contains(noted, port) {
			d.note(cmp.Or(d.composeFile, d.root), 0, "Have the application take it from $"+port+".",
				"no variable gives the application the port of %s, which differs from checkout to checkout", c.name)
		}
	}
}

// findAddresses is the one search of the source: for a port on this machine, and for a database's URL with a password, which JDBC has beside it.
func (d *detector) findAddresses() {
	extensions := strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .vue .svelte .py .rb .php .go .exs .json .toml .yml .yaml .properties")
	// One pattern for all would have no literal start, and take several times as long.
	const login = `[\w+]*://[\w.-]+:[\w%.!-]+@[\w.-]+`
	patterns := lists.Map([]string{`localhost:\d+`, "mongodb" + login, "postgres" + login, "mysql" + login, `jdbc:\w+://[\w.-]+`}, regexp.MustCompile)
	for _, dir := range d.dirs {
		for _, path := range glob(dir, "[^.]*") {
			if !slices.Contains(extensions, filepath.Ext(path)) || among(letterWords(filepath.Base(path)), "compose", "kranz", "test", "spec") {
				continue
			}
			source := strings.ReplaceAll(readText(path), "127.0.0.1:", "localhost:")
			for _, at := range slices.Concat(lists.Map(patterns, func(p *regexp.Regexp) [][]int { return p.FindAllStringIndex(source, -1) })...) {
				d.addresses = append(d.addresses, variable{value: source[at[0]:at[1]], file: path, line: strings.Count(source[:at[0]], "\n") + 1})
			}
		}
	}
}

// remoteDatabase returns why the programs of a directory would use another machine's database, going by its source, or "".
func (d *detector) remoteDatabase(dir string) string {
	for _, found := range d.addresses {
		if filepath.IsLocal(relative(dir, found.file)) && isElsewhere(found.value) && !found.isPlaceholder() {
			return fmt.Sprintf("%q names a database on another machine, in line %d", relative(d.root, found.file), found.line)
		}
	}
	return ""
}
