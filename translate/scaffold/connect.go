package scaffold

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/units/lists"
)

// listener is one port of a service.
type listener struct {
	*service
	index int
}

func (l listener) variable() string { return config.PortVariable(l.name, l.index) }

// listenerAt returns the enabled service that an address means: one on this machine, or a container by its name.
// There is none if two services are known by the port.
func (d *detector) listenerAt(host string, port int) (listener, bool) {
	var found []listener
	for _, s := range d.services {
		if i := slices.Index(s.usualPorts, port); i >= 0 && s.isEnabled() && isLocal(host) {
			found = append(found, listener{s, i})
		}
	}
	for _, c := range d.containers {
		if i := slices.Index(c.targets, port); i >= 0 && c.isEnabled() && host == c.key {
			found = append(found, listener{c.service, i})
		}
	}
	if len(found) != 1 || port == 0 {
		return listener{}, false
	}
	return found[0], true
}

func isLocal(host string) bool { return host == "localhost" || host == "127.0.0.1" }

// follow returns the variables that make v mean this checkout's services, and those services.
// v holds addresses, or is an X_HOST beside an X_PORT. Both results are empty if it names no service.
func (d *detector) follow(a *app, v variable) (env map[string]string, used []*service) {
	rewrite := func(host, port string) (string, string) {
		to, found := d.listenerAt(host, parsePort(port))
		if !found {
			return host, port
		}
		used = append(used, to.service)
		if !isLocal(host) {
			host = "127.0.0.1"
		}
		return host, "${" + to.variable() + "}"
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
	if used == nil {
		return nil, nil
	}
	return env, used
}

// findDatabases sets hasDatabase. It takes a dotenv variable that names a container or a file of the
// checkout, which connect then fixes in kranz.yaml, and no variable anywhere that names another database.
func (d *detector) findDatabases() {
	isAllInStack := true
	for _, a := range d.apps {
		a.variables = d.variablesOf(a)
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

// doubtOfQueue returns why a worker might take jobs that are not the developer's, or "".
func (d *detector) doubtOfQueue(a *app) string {
	for _, v := range a.variables {
		words := letterWords(v.name)
		locatesQueue := among(words, "redis", "broker", "amqp", "rabbitmq") && among(words, "url", "uri", "host") || v.name == "QUEUE_CONNECTION"
		_, used := d.follow(a, v)
		isHere := used != nil || a.isSQLite(v) || among([]string{"", "sync", "database", "redis"}, v.value) ||
			slices.ContainsFunc(strings.FieldsFunc(v.value, func(r rune) bool { return strings.ContainsRune(":/@", r) }), isLocal)
		if a.variable(v.name) == v && (locatesQueue || v.locatesDatabase()) && !isHere {
			return "its queue may be on another machine, going by " + v.name
		}
	}
	return ""
}

// connect gives each app's services their variables and dependencies.
func (d *detector) connect() {
	// Every server waits for the containers, and for the migrations of the packages that have no server.
	containers := lists.Map(d.containers, func(c *container) *service { return c.service })
	shared := slices.Clone(containers)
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
			a.migration.dependOn(slices.Concat(a.installs, containers)...)
		}
		for _, s := range a.servers {
			if s.hasOwnPort && s.isEnabled() {
				d.note(a.dir, 0, "Have it listen on $PORT, and give it an auto port.", "%s chooses its own port, which two checkouts cannot share", s.name)
			}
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
			used[0].isFollowed = true
		default:
			d.note(v.file, v.line, "Write $"+config.PortVariable(used[0].name, 0)+" in place of the port.",
				"%s has a fixed port, so in a worktree it would reach another checkout's %s", v.name, used[0].name)
		}
	}
	// With a name in the URL, Rails would run its tests on the development database, and empty it.
	if url := a.env["DATABASE_URL"]; a.isRails() && strings.Count(url, "/") == 3 {
		a.env["DATABASE_URL"] = url[:strings.LastIndexByte(url, '/')]
	}
	if example := firstFile(a.dir, exampleNames...); example != "" && firstFile(a.dir, dotenvNames...) == "" {
		d.note(example, 0, "Copy it and fill it in, if the README says so.", "there is no .env beside it")
	}
}

// noteUnfollowedPorts names what would reach the main checkout from a worktree: the first
// localhost:PORT in the source for each automatic port, and a container that no variable points to.
func (d *detector) noteUnfollowedPorts() {
	extensions := strings.Fields(".js .jsx .mjs .cjs .ts .tsx .mts .vue .svelte .py .rb .php .go .exs .json .toml .yml .yaml")
	address := regexp.MustCompile(`localhost:(\d+)`)
	noted := map[listener]bool{}
	for _, dir := range d.dirs {
		for _, path := range glob(dir, "[^.]*") {
			if !slices.Contains(extensions, filepath.Ext(path)) || among(letterWords(filepath.Base(path)), "compose", "kranz", "test", "spec") {
				continue
			}
			source := strings.ReplaceAll(readText(path), "127.0.0.1:", "localhost:")
			for _, at := range address.FindAllStringSubmatchIndex(source, -1) {
				port := source[at[2]:at[3]]
				if to, found := d.listenerAt("localhost", parsePort(port)); found && !noted[to] {
					noted[to] = true
					d.note(path, strings.Count(source[:at[0]], "\n")+1, "Take the port from $"+to.variable()+", here and wherever else it stands.",
						"port %s is %s in the main checkout only; in a worktree it would be another checkout's", port, to.name)
				}
			}
		}
	}
	for _, c := range d.containers {
		if c.isEnabled() && d.hasApplication() && !noted[listener{c.service, 0}] && !c.isFollowed {
			d.note(d.composeFile, 0, "Have the application take it from $"+config.PortVariable(c.name, 0)+".",
				"no variable gives the application the port of %s, which differs from checkout to checkout", c.name)
		}
	}
}
