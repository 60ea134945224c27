package scaffold

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kranz/translate/foreign"
)

var (
	// connectionVariable matches the usual names for the parts of a connection: a prefix and a part.
	connectionVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(PG|POSTGRES_|POSTGRESQL_|MYSQL_|MARIADB_|DB_|DATABASE_|SQL_|REDIS_)(HOST|PORT|USER|USERNAME|PASSWORD|PASS|NAME|DB|DATABASE)\b`)
	})
	railsAdapter = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`adapter:\s*["']?(postgresql|postgis|mysql2|trilogy)\b`)
	})
	databaseHost = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(?:export )?(?:DATABASE_URL\s*=\s*["']?[\w+]+://(?:\S*@)?|(?:PG|POSTGRES_|MYSQL_|DB_|DATABASE_)HOST\s*=\s*["']?)([\w.$-]+)`)
	})
	portLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\bport\W+(\d+)\b`) })
)

// client is an app, as far as it connects to a data store.
type client struct {
	*app
	// code is the text of its settings and those of its libraries, and examples that of its dotenv files.
	code, examples string
}

// readsURL reports whether it takes a database from DATABASE_URL. Rails does so unasked.
func (c client) readsURL() bool {
	return c.kind == railsApp || containsAny(c.code, "DATABASE_URL", "dj_database_url.config", "env.db(", "env.db_url(") ||
		c.kind != djangoApp && strings.Contains(c.examples, "DATABASE_URL")
}

func (c client) mentions(e *engine) bool {
	if c.kind == railsApp && e.scheme != redis {
		return containsAny(firstGroup(railsAdapter(), c.code), e.clues...)
	}
	return containsAny(strings.ToLower(c.code), e.clues...)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// connectStores points an app at the containers of its database and its Redis, and returns those.
func (d *detector) connectStores(c client) []*service {
	var database, anyDatabase, cache *container
	for _, store := range d.containers {
		switch {
		case store.engine == nil || store.Disabled || len(store.ports) == 0:
		case store.engine.scheme == redis:
			if c.mentions(store.engine) {
				cache = cmp.Or(cache, store)
			}
		case c.mentions(store.engine):
			database = cmp.Or(database, store)
		default:
			anyDatabase = cmp.Or(anyDatabase, store)
		}
	}
	// Django's settings often name no engine, and leave that to the URL.
	if database == nil && c.kind == djangoApp && c.readsURL() {
		database = anyDatabase
	}
	var used []*service
	if database != nil {
		d.connectDatabase(c, database)
		used = append(used, database.service)
	} else if c.migration != nil {
		d.checkOutsideDatabase(c)
	}
	if cache != nil {
		c.setParts(cache, login{})
		// The URL of a Redis with a password is the user's to write.
		arguments := get(cache.definition, "command")
		if !strings.Contains(scalar(arguments)+strings.Join(items(arguments), " "), "requirepass") {
			c.env["REDIS_URL"] = "redis://" + cache.address()
		}
		used = append(used, cache.service)
	}
	return used
}

// checkOutsideDatabase warns of a migration whose database is not in the stack.
// If that is on another machine, the migration runs only when it is asked for.
func (d *detector) checkOutsideDatabase(c client) {
	files := slices.Concat(readSources(c.dir, ".env", ".env.local", ".env.development"), readSources(d.root, ".env"))
	variables := joinSources(files) + strings.Join(d.environ, "\n")
	for _, match := range databaseHost().FindAllStringSubmatch(variables, -1) {
		if host := match[1]; host != "localhost" && host != "127.0.0.1" {
			c.migration.Disabled = true
			d.note(c.dir, 0, "`kranz start "+c.migration.name+"` runs it.", "%s is disabled, since its database may be on another machine", c.migration.name)
			return
		}
	}
	if slices.ContainsFunc(engines, func(e engine) bool { return e.scheme != redis && c.mentions(&e) }) || databaseHost().MatchString(variables) {
		d.note(c.dir, 0, "Give each worktree a database of its own.", "%s changes a database that is not in this stack, and that all checkouts share", c.migration.name)
	}
}

// enginePort returns the index of the port on which the engine is published.
func (c *container) enginePort() int { return max(slices.IndexFunc(c.ports, c.engine.listensOn), 0) }

// address returns the host and port at which apps reach the engine.
func (c *container) address() string { return "127.0.0.1:$" + c.portVariable(c.enginePort()) }

func (d *detector) connectDatabase(c client, db *container) {
	in, scheme := db.login(), db.engine.scheme
	switch {
	case c.kind == railsApp:
		// With a name in the URL, the tests would run on the development database, and empty it.
		in.database = ""
		scheme = firstGroup(railsAdapter(), c.code)
	case scheme == postgres && strings.Contains(c.code, "django.contrib.gis"):
		scheme = "postgis"
	}
	hasPort := c.setParts(db, in)
	if c.readsURL() || c.kind != djangoApp {
		user := escapeURL(in.user)
		if in.password != "" {
			user += ":" + escapeURL(in.password)
		}
		c.env["DATABASE_URL"] = strings.TrimSuffix(scheme+"://"+user+"@"+db.address()+"/"+escapeURL(in.database), "/")
		if hasReference(in.password) && strings.ContainsAny(db.file.expand(in.password), "@/?#% ") {
			d.noteOn(db, "Choose one of letters and digits, or percent-encode it in DATABASE_URL.", "has a password that cannot stand in a URL as it is")
		}
	}
	// The client library of Postgres takes from these whatever the settings leave out.
	if db.engine.scheme == postgres && (!c.readsURL() && !hasPort || c.env["PGPORT"] != "" || c.kind == railsApp) {
		for _, part := range []string{"HOST", "PORT", "USER", "PASSWORD", "DATABASE"} {
			c.setPart("PG", part, db, in)
		}
	}
	if hasReference(in.user + in.password + in.database) {
		for _, path := range db.dotenvs() {
			if path != filepath.Join(d.root, ".env") && (isFile(path) || slices.Contains(db.envFiles(), path)) {
				c.envFiles = append(c.envFiles, foreign.Literal(relative(c.dir, path)))
			}
		}
	}
	if !c.readsURL() && !hasPort {
		d.pinIfWritten(c, db)
	}
}

// pinIfWritten fixes a database's port if an app's settings have it as a number.
// A second checkout then fails to start its database, instead of migrating the first one's.
func (d *detector) pinIfWritten(c client, db *container) {
	index := db.enginePort()
	usual := db.usualPorts[index]
	at := c.dir
	number := 0
	for _, file := range c.settings {
		for i, line := range strings.Split(file.text, "\n") {
			if number == 0 && firstGroup(portLine(), line) == strconv.Itoa(usual) {
				at, number = file.path, i+1
			}
		}
	}
	// Where no port is written, only Postgres's clients look to the environment.
	if number != 0 || db.engine.scheme != postgres {
		db.fixPort(index)
		d.note(at, number, "Read it from $"+db.portVariable(index)+", and give "+db.name+" the port "+autoPort(usual)+".",
			"the settings fix the port of %s at %d, so only one checkout can run it", db.name, usual)
	}
}

// setParts sets those variables for the parts of a connection that the app
// names, and reports whether the port is one of them.
func (c client) setParts(store *container, in login) (hasPort bool) {
	for _, match := range connectionVariable().FindAllStringSubmatch(c.code+c.examples, -1) {
		prefix, part := match[1], match[2]
		scheme := store.engine.scheme
		switch prefix {
		case "PG", "POSTGRES_", "POSTGRESQL_":
			scheme = postgres
		case "MYSQL_", "MARIADB_":
			scheme = mysql
		case "REDIS_":
			scheme = redis
		default:
			if scheme == redis {
				continue
			}
		}
		// A dotenv file beside Django's settings may be there for Compose alone.
		if scheme == store.engine.scheme && (c.kind != djangoApp || strings.Contains(c.code, match[0])) {
			c.setPart(prefix, part, store, in)
			hasPort = hasPort || part == "PORT"
		}
	}
	return hasPort
}

func (c client) setPart(prefix, part string, store *container, in login) {
	value := in.database
	switch part {
	case "HOST":
		value, _ = cutLast(store.address())
	case "PORT":
		_, value = cutLast(store.address())
	case "USER", "USERNAME":
		value = in.user
	case "PASSWORD", "PASS":
		value = in.password
	}
	if value != "" {
		c.env[prefix+part] = value
	}
}

func hasReference(value string) bool {
	return strings.Contains(strings.ReplaceAll(value, "$$", ""), "$")
}

// escapeURL percent-encodes a value, unless it has references, which must stay whole.
func escapeURL(value string) string {
	if hasReference(value) {
		return value
	}
	return strings.ReplaceAll(url.QueryEscape(strings.ReplaceAll(value, "$$", "$")), "+", "%20")
}
