package scaffold

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"kranz/translate/compose"
	"kranz/translate/foreign"
	"kranz/units/lists"
)

// isStock reports whether an image is a server that applications use. Any other may be the application itself, or a part of its deployment.
func isStock(image string) bool {
	return among(strings.Fields(`postgres postgresql postgis pgvector timescaledb timescaledb-ha mysql mysql-server mariadb mongo mongodb clickhouse-server
		redis redis-stack redis-stack-server valkey memcached rabbitmq nats minio elasticsearch opensearch meilisearch typesense qdrant
		mailpit mailhog maildev mailcatcher inbucket`), imageName(image))
}

type composeReference struct {
	// File is a path, or a list of them.
	File    any    `yaml:"file,flow"`
	Service string `yaml:"service"`
}

// findContainers takes the first Compose file that Compose accepts, and one for development before any other.
func (d *detector) findContainers() {
	var development, usual []string
	for _, dir := range d.dirs {
		paths := glob(dir, "*compose*.yaml", "*compose*.yml", "compose/{dev,development,local}.{yaml,yml}")
		slices.SortStableFunc(paths, func(a, b string) int { return len(a) - len(b) }) // the longer names are variants
		for _, path := range paths {
			switch {
			case among(letterWords(relative(d.root, path)), "process", "test", "testing", "deploy", "deployment", "prod", "production"):
			case d.isNamedForDevelopment(path):
				development = append(development, path)
			case path != defaultComposeFile(dir):
			case filepath.Dir(dir) == filepath.Join(d.root, "docker"),
				slices.ContainsFunc(d.apps, func(a *app) bool { return a.dir == dir }),
				d.apps[0].documented(`docker[ -]compose .*-f (\./)?`+regexp.QuoteMeta(relative(d.root, path))+` .*`) != "":
				usual = append(usual, path)
			}
		}
	}
	for _, path := range slices.Concat(development, usual) {
		err := d.addContainers(path)
		if err == nil {
			return
		}
		d.note(path, 0, "To add them, mend that and run `kranz init --force`.", "its containers are left out: %v", err)
	}
}

func (d *detector) isNamedForDevelopment(path string) bool {
	return among(letterWords(filepath.Base(relative(d.root, filepath.Dir(path)))+" "+filepath.Base(path)), "dev", "development", "local")
}

// defaultComposeFile returns the file that Compose would read in dir, or "".
func defaultComposeFile(dir string) string {
	return firstFile(dir, "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
}

// addContainers adds every service of a Compose file, which it reads alone, or else as an override of the default file beside it.
func (d *detector) addContainers(path string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// Compose adds the override file only where it is left to find its files.
	files := compose.Project{Dir: filepath.Dir(path), Env: d.environ}
	base := defaultComposeFile(files.Dir)
	if path != base {
		files.Dir = d.root
		files.Files = []string{path}
	}
	project, err := files.Read(ctx)
	if err != nil && base != "" && base != path {
		files.Files = []string{base, path}
		project, err = files.Read(ctx)
	}
	if err != nil {
		return err
	}
	d.composeName = project.Name
	d.composeFile = path
	started := d.documentedContainers(project)
	isForDevelopment := d.isForDevelopment(project, started)
	for _, key := range slices.Sorted(maps.Keys(project.Services)) {
		definition := project.Services[key]
		c := &service{key: key, Compose: key, Dir: d.dirField(files.Dir), Task: isSetupStep(key, definition)}
		if paths := lists.Map(files.Files, func(file string) string { return foreign.Literal(relative(d.root, file)) }); len(paths) == 1 {
			c.Compose = composeReference{paths[0], key}
		} else if len(paths) > 1 {
			c.Compose = composeReference{paths, key}
		}
		for _, port := range definition.TCPPorts() {
			c.usualPorts = append(c.usualPorts, parsePort(port.Published))
			c.targets = append(c.targets, port.Target)
		}
		isChosen := len(started) < len(project.Services) && slices.Contains(started, key) && definition.Build == nil
		c.disable(d.doubtOfContainer(project, key, isForDevelopment || isChosen))
		if isStock(definition.Image) {
			d.containers = append(d.containers, c)
		} else if c.Disabled {
			key += "-container" // the application's own container leaves its name to the service on the host
		}
		c.name = d.freeName(key)
		d.containerValues = slices.AppendSeq(d.containerValues, maps.Values(definition.Environment))
		d.services = append(d.services, c)
	}
	return nil
}

// isSetupStep guesses that a container is meant to end.
func isSetupStep(key string, s compose.Service) bool {
	return len(s.Ports) == 0 && (s.Restart == "no" && s.Command != nil || among(letterWords(key), "init", "setup", "create", "createbuckets", "migrate", "migration", "migrations"))
}

func imageName(image string) string {
	name, _, _ := strings.Cut(strings.Replace(filepath.Base(image), "@", ":", 1), ":")
	return name
}

// addDocumentedRedis adds a Redis that the README starts with `docker run`. A database would lose its data at each stop.
func (d *detector) addDocumentedRedis() {
	if command := d.apps[0].documented(`docker run .* ([\w./]+/)?(redis|valkey)(:\S+)?`); command != "" && !slices.ContainsFunc(d.containers, (*service).isEnabled) {
		d.addRedis("redis", "docker run --rm -p 127.0.0.1:$PORT:6379 "+lastWord(command))
	}
}

// addRedis adds one whose command listens on $PORT. The programs wait for it as for a container.
func (d *detector) addRedis(name, command string) {
	s := &service{name: d.freeName(name), Command: command, Ports: []string{autoPort(6379)}, usualPorts: []int{6379}}
	if d.portVariableAt("localhost", 6379) != "" {
		s.disable("the stack has a Redis already")
	}
	d.containers = append(d.containers, s)
	d.services = append(d.services, s)
}
