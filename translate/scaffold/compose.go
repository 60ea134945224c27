package scaffold

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kranz/translate/compose"
	"kranz/translate/foreign"
)

// backingImages are servers that applications use, by their port. Any other image may be the application itself, or a part of its deployment.
var backingImages = map[int]string{
	5432: "postgres postgresql postgis pgvector timescaledb timescaledb-ha", 3306: "mysql mysql-server mariadb", 27017: "mongo mongodb", 8123: "clickhouse-server",
	6379: "redis redis-stack redis-stack-server valkey", 11211: "memcached", 5672: "rabbitmq", 4222: "nats", 9000: "minio", 9200: "elasticsearch opensearch",
	7700: "meilisearch", 8108: "typesense", 6333: "qdrant", 1025: "mailpit mailhog maildev mailcatcher", 2500: "inbucket",
}

// container is a service of a Compose file.
type container struct {
	*service
	// key is its name in the file, and targets are its own side of each of usualPorts.
	key     string
	targets []int
}

type composeReference struct {
	File    string `yaml:"file"`
	Service string `yaml:"service"`
}

// findContainers takes the first Compose file that Compose accepts, and one for development before any other.
func (d *detector) findContainers() {
	var development, usual []string
	for _, dir := range d.dirs {
		for _, path := range glob(dir, "*compose*.yaml", "*compose*.yml") {
			switch {
			case among(letterWords(relative(d.root, path)), "process", "test", "testing", "deploy", "deployment", "prod", "production"):
			case among(letterWords(filepath.Base(relative(d.root, dir))+" "+filepath.Base(path)), "dev", "development", "local"):
				development = append(development, path)
			case path == defaultComposeFile(dir) && slices.ContainsFunc(d.apps, func(a *app) bool { return a.dir == dir }):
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

// defaultComposeFile returns the file that Compose would read in dir, or "".
func defaultComposeFile(dir string) string {
	return firstFile(dir, "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
}

// addContainers adds every service of a Compose file, and enables those that are plainly a database or the like.
func (d *detector) addContainers(path string) error {
	// Compose adds the override file only where it is left to find its files.
	files := compose.Project{Dir: filepath.Dir(path), Env: d.environ}
	if path != defaultComposeFile(files.Dir) {
		files.Dir = d.root
		files.Files = []string{path}
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	project, err := files.Read(ctx)
	if err != nil {
		return err
	}
	d.composeName = project.Name
	d.composeFile = path
	for _, key := range slices.Sorted(maps.Keys(project.Services)) {
		definition := project.Services[key]
		c := &container{service: &service{Compose: key, Dir: d.dirField(files.Dir)}, key: key}
		if files.Files != nil {
			c.Compose = composeReference{foreign.Literal(relative(d.root, path)), key}
		}
		for _, port := range definition.TCPPorts() {
			c.usualPorts = append(c.usualPorts, parsePort(port.Published))
			c.targets = append(c.targets, port.Target)
		}
		if port := backingPort(definition.Image); port != 0 && c.targets == nil && mountsSource(project) {
			c.usualPorts = []int{port}
			c.targets = []int{port}
			c.Ports = []string{autoPort(port)}
		}
		c.disable(d.doubtOfContainer(project, key))
		// The application's own container leaves its name to the service on the host.
		if backingPort(definition.Image) == 0 {
			key += "-container"
		}
		c.name = d.freeName(key)
		d.containerValues = slices.AppendSeq(d.containerValues, maps.Values(definition.Environment))
		d.containers = append(d.containers, c)
		d.services = append(d.services, c.service)
	}
	return nil
}

// backingPort returns the port of one of backingImages, and 0 for any other image.
func backingPort(image string) int {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	for port, names := range backingImages {
		if among(strings.Fields(names), name) {
			return port
		}
	}
	return 0
}

// mountsSource reports whether a container runs the very directory that it is built from, as only one for development does.
func mountsSource(project *compose.Config) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(project.Services)), func(s compose.Service) bool {
		return s.Build != nil && slices.ContainsFunc(s.Volumes, func(m compose.Mount) bool { return m.Source == s.Build.Context })
	})
}

func (d *detector) doubtOfContainer(project *compose.Config, key string) string {
	s := project.Services[key]
	switch {
	case s.Build != nil || backingPort(s.Image) == 0:
		return "it is no stock image of a database or the like, and may be the application itself"
	case len(s.Profiles) > 0:
		return "Compose starts it only with a profile"
	case len(s.TCPPorts()) == 0 && !mountsSource(project):
		return "it publishes no port, so it may be a deployment's. To use it, add ports: [auto(N)] with the container's port"
	case slices.ContainsFunc(s.Volumes, func(m compose.Mount) bool { return m.Type == "bind" && !m.ReadOnly && !d.holds(m.Source) }):
		return "it writes to a path outside the checkout"
	}
	// Compose has refused a cycle.
	for _, other := range slices.Sorted(maps.Keys(s.DependsOn)) {
		if d.doubtOfContainer(project, other) != "" {
			return "it needs the container " + other
		}
	}
	return ""
}
