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

// backingImages are servers that applications use. Any other image may be the application itself, or a part of its deployment.
const backingImages = `postgres postgresql postgis pgvector timescaledb timescaledb-ha mysql mysql-server mariadb mongo mongodb clickhouse-server
redis redis-stack redis-stack-server valkey memcached rabbitmq nats elasticsearch opensearch meilisearch typesense qdrant minio
mailpit mailhog maildev mailcatcher inbucket`

// container is a service of a Compose file.
type container struct {
	*service
	// key is its name in the file, and targets are its own side of each of usualPorts.
	key     string
	targets []int
}

// composeProject is the name under which plain `docker compose` keeps the volumes of a file.
type composeProject struct{ name, file string }

type composeReference struct {
	File    string `yaml:"file"`
	Service string `yaml:"service"`
}

// findContainers takes the first Compose file that Compose accepts, and one for development before any other.
func (d *detector) findContainers(dirs []string) {
	var development, usual []string
	for _, dir := range dirs {
		for _, path := range glob(dir, "*compose*.yaml", "*compose*.yml") {
			if words := letterWords(filepath.Base(path)); among(words, "dev", "development", "local") && !among(words, "process", "test") {
				development = append(development, path)
			}
		}
		if path := defaultComposeFile(dir); path != "" && !among(letterWords(relative(d.root, dir)), "deploy", "deployment", "prod", "production") {
			usual = append(usual, path)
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
	d.composeProject = composeProject{project.Name, path}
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
		c.disable(d.doubtOfContainer(definition))
		// The application's own container leaves its name to the service on the host.
		if !isBacking(definition.Image) {
			c.name = d.claim(key + "-container")
		} else {
			c.name = d.claim(key)
		}
		d.containerValues = slices.AppendSeq(d.containerValues, maps.Values(definition.Environment))
		d.containers = append(d.containers, c)
		d.services = append(d.services, c.service)
	}
	for range d.containers { // as often as a chain of dependencies can be long
		for _, c := range d.containers {
			for _, other := range d.containers {
				if _, needs := project.Services[c.key].DependsOn[other.key]; needs && other.Disabled {
					c.disable("it needs " + other.name)
				}
			}
		}
	}
	return nil
}

func isBacking(image string) bool {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	return slices.Contains(strings.Fields(backingImages), name)
}

func (d *detector) doubtOfContainer(s compose.Service) string {
	switch {
	case s.Build != nil:
		return "it is built from this repository, and may be the application itself"
	case !isBacking(s.Image):
		return "its image is no database or the like, and may be the application itself"
	case len(s.Profiles) > 0:
		return "Compose starts it only with a profile"
	case len(s.TCPPorts()) == 0:
		return "it publishes no port, so it may be a deployment's. To use it, add ports: [auto(N)] with the container's port"
	case slices.ContainsFunc(s.Volumes, func(m compose.Mount) bool { return m.Type == "bind" && !m.ReadOnly && !d.holds(m.Source) }):
		return "it writes to a path outside the checkout"
	}
	return ""
}
