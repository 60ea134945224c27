package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// engine is a data store whose image is known.
type engine struct {
	// scheme is that of its URL.
	scheme string
	images []string
	port   int
	// check passes, in the container, once it takes queries. It goes over TCP,
	// since the database images first set themselves up on a Unix socket.
	check string
	// clues are what the settings of its clients hold, in lower case.
	clues []string
}

const (
	postgres = "postgres"
	mysql    = "mysql"
	redis    = "redis"
)

var (
	mysqlClues = []string{"mysql", "mariadb", "trilogy"}
	redisClues = []string{"redis", "valkey", "sidekiq", `"bullmq"`}

	engines = []engine{
		{postgres, []string{"postgres", "postgresql", "postgis", "pgvector", "timescaledb", "timescaledb-ha"}, 5432,
			"pg_isready -q -h 127.0.0.1", []string{"postgres", "postgis", "psycopg", `"pg"`, "pghost", "pgport", "pgdatabase"}},
		{mysql, []string{"mysql"}, 3306, "mysqladmin ping -h 127.0.0.1", mysqlClues},
		{mysql, []string{"mariadb"}, 3306, "mariadb-admin ping -h 127.0.0.1", mysqlClues},
		{redis, []string{"redis", "redis-stack", "redis-stack-server"}, 6379, "redis-cli ping | grep -qE 'PONG|NOAUTH'", redisClues},
		{redis, []string{"valkey"}, 6379, "valkey-cli ping | grep -qE 'PONG|NOAUTH'", redisClues},
	}
)

// findEngine goes by the image, or by the service's name where the image is built.
func (c *container) findEngine() *engine {
	name := c.imageName()
	if get(c.definition, "build") != nil {
		name = c.key.Value
	}
	for i := range engines {
		if slices.Contains(engines[i].images, name) {
			return &engines[i]
		}
	}
	return nil
}

func (e *engine) listensOn(port publishedPort) bool { return port.target == strconv.Itoa(e.port) }

// login is how a client gets into a database. Its fields may hold ${NAME} references.
type login struct{ user, password, database string }

// login reads the variables by which the official images set up their first account.
func (c *container) login() login {
	if c.engine.scheme == postgres {
		user := c.variable("POSTGRES_USER", "postgres")
		return login{user, c.variable("POSTGRES_PASSWORD", ""), c.variable("POSTGRES_DB", user)}
	}
	prefix := "MYSQL_"
	if slices.ContainsFunc(items(get(c.definition, "environment")), func(name string) bool { return strings.HasPrefix(name, "MARIADB_") }) {
		prefix = "MARIADB_"
	}
	// Only root may create the databases that tests and db:prepare make.
	root := login{"root", c.variable(prefix+"ROOT_PASSWORD", ""), c.variable(prefix+"DATABASE", "")}
	if c.variable(prefix+"RANDOM_ROOT_PASSWORD", "") == "" || c.envFiles() != nil {
		return root
	}
	return login{c.variable(prefix+"USER", ""), c.variable(prefix+"PASSWORD", ""), root.database}
}

// variable returns the value of one of the container's variables as it is written,
// or a reference where an env_file may set it. No value leaves a dotenv file.
func (c *container) variable(name, otherwise string) string {
	written := get(get(c.definition, "environment"), name)
	switch {
	case written != nil && written.ShortTag() != "!!null":
		return cmp.Or(written.Value, otherwise)
	case written != nil || c.envFiles() != nil:
		return "${" + name + ":-" + otherwise + "}"
	}
	return otherwise
}

// envFiles returns the paths in the container's env_file.
func (c *container) envFiles() []string {
	written := get(c.definition, "env_file")
	all := list(written)
	if scalar(written) != "" {
		all = []*yaml.Node{written}
	}
	var paths []string
	for _, entry := range all {
		paths = append(paths, c.file.resolve(cmp.Or(scalar(entry), scalar(get(entry, "path")))))
	}
	return paths
}

// dotenvs returns the files that give the references of a login their values.
func (c *container) dotenvs() []string {
	return append([]string{filepath.Join(c.file.dir(), ".env")}, c.envFiles()...)
}
