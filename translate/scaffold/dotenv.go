package scaffold

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
	"kranz/units/lists"
)

// variable is a line of a dotenv file as it is written, or one of the caller's variables.
type variable struct {
	name, value string
	// file is "" for the caller's.
	file string
	line int
}

var (
	// dotenvNames has those that win first.
	dotenvNames  = []string{".env.development.local", ".env.local", ".env.development", ".env"}
	exampleNames = []string{".env.example", ".env.sample", ".env.template", ".env.local.example"}
)

func (v variable) isExample() bool { return slices.Contains(exampleNames, filepath.Base(v.file)) }

// isPlaceholder reports whether a value only shows the form of an address. Outside an example file, fewer words say so.
func (v variable) isPlaceholder() bool {
	words := letterWords(v.value)
	if v.isExample() && (strings.Contains(v.value, "xxx") || among(words, "your", "project", "host")) {
		return true
	}
	return among(words, "example", "password", "pass")
}

// readVariables keeps references as they are, where evaluating them would put secrets into the result.
func readVariables(paths []string) []variable {
	assignment := regexp.MustCompile(`^\s*(?:export )?([A-Z0-9_]+)\s*=\s*(.*?)(?: #.*)?$`)
	var all []variable
	for _, path := range paths {
		for i, line := range slices.Backward(strings.Split(readText(path), "\n")) {
			if match := assignment.FindStringSubmatch(line); match != nil {
				value := match[2]
				if strings.HasPrefix(value, "'") {
					value = foreign.Literal(value)
				}
				all = append(all, variable{match[1], strings.Trim(value, "\"' \t"), path, i + 1})
			}
		}
	}
	return all
}

// variablesOf returns those that an app may see, with the ones that win first.
func (d *detector) variablesOf(a *app) []variable {
	inherited := lists.Map(environ.Split(d.environ), func(v config.Var) variable { return variable{name: v.Name, value: v.Value} })
	files := slices.Concat(glob(a.dir, dotenvNames...), glob(d.root, dotenvNames...), glob(a.dir, exampleNames...), glob(d.root, exampleNames...))
	return append(inherited, readVariables(files)...)
}

// variable returns the one of that name that wins, which is empty if there is none.
func (a *app) variable(name string) variable {
	if i := slices.IndexFunc(a.variables, func(v variable) bool { return v.name == name }); i >= 0 {
		return a.variables[i]
	}
	return variable{}
}

// mayCopy reports whether a value may stand in kranz.yaml, which gets committed and wins over every dotenv file.
func (d *detector) mayCopy(a *app, v variable) bool {
	// An example's password may be a placeholder, which would then win over the real one.
	login, _, hasLogin := strings.Cut(v.value, "@")
	isReal := !hasLogin || slices.Contains(d.containerValues, login[strings.LastIndexAny(login, ":/")+1:])
	isPublic := isReal && slices.ContainsFunc(a.variables, func(other variable) bool {
		return other.isExample() && other.name == v.name && other.value == v.value
	})
	// Tests that have a database of their own would get the one for development, and empty it.
	isForTests := slices.ContainsFunc(readVariables(glob(a.dir, ".env.test*")), func(other variable) bool { return other.name == v.name })
	return v.file != "" && !isForTests && (isPublic || !config.IsSecret(v.name, v.value) && !strings.ContainsAny(v.value, "?@"))
}

// dotenvPort returns the PORT of the app's own dotenv files, or 0.
func (a *app) dotenvPort() int {
	for _, v := range a.variables {
		if v.name == "PORT" && filepath.Dir(v.file) == a.dir {
			return parsePort(v.value)
		}
	}
	return 0
}

// locatesDatabase reports whether a variable says where a database is, going by its scheme or its name.
func (v variable) locatesDatabase() bool {
	scheme, _, isURL := strings.Cut(v.value, ":")
	if isURL && among(letterWords(scheme), "postgres", "postgresql", "postgis", "psql", "mysql", "mariadb", "trilogy", "mongodb", "libsql", "prisma", "sqlserver", "mssql", "jdbc") {
		return true
	}
	words := letterWords(v.name)
	return v.name == "PGHOST" || v.name == "PGSERVICE" || v.name == "DB_CONNECTION" && v.value == "sqlite" ||
		among(words, "database", "db", "direct", "postgres", "postgresql", "pg", "mysql", "sql", "mongo", "mongodb", "supabase") &&
			among(words, "url", "uri", "dsn", "host", "hostname", "server", "string")
}

// isSQLite reports whether a variable names a SQLite database in the checkout.
func (a *app) isSQLite(v variable) bool {
	if v.name == "DB_CONNECTION" { // Laravel's file is there unless DB_DATABASE says otherwise
		return v.value == "sqlite" && a.variable("DB_DATABASE").value == ""
	}
	path, isFile := strings.CutPrefix(strings.Replace(v.value, "sqlite:///", "file:", 1), "file:")
	return isFile && filepath.IsLocal(path) && !strings.ContainsAny(path, "$~")
}

// isElsewhere reports whether a URL or a host's name is that of another machine. A container's name has no dot.
func isElsewhere(address string) bool {
	host := regexp.MustCompile(`^(?:[\w+:]+://)?(?:.*@)?(?:tcp\()?([\w.-]*)`).FindStringSubmatch(address)[1]
	return strings.Contains(strings.Trim(host, "."), ".") && !isLocal(host) && host != "0.0.0.0"
}

// doubtOfVariables returns why a program might use data that is not the developer's, or "". The first of each name counts.
func doubtOfVariables(all []variable) string {
	for i, v := range all {
		words := letterWords(v.name)
		locatesQueue := among(words, "redis", "broker", "amqp", "rabbitmq") && among(words, "url", "uri", "host")
		switch {
		case slices.ContainsFunc(all[:i], func(winner variable) bool { return winner.name == v.name }):
		case among(words, "env", "environment") && among([]string{"prod", "production", "staging"}, v.value) && !v.isExample():
			return v.name + " puts it in a mode for deployments"
		case (locatesQueue || v.locatesDatabase()) && isElsewhere(v.value), v.name == "QUEUE_CONNECTION" && v.value == "sqs":
			return v.name + " names a database or a queue on another machine"
		}
	}
	return ""
}
