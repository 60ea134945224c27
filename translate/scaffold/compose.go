package scaffold

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/environ"
)

// composeFile is a Compose file, with its override file merged in.
type composeFile struct {
	path string
	// override is the path of the override file, or "".
	override string
	root     *yaml.Node
	// lookup has the variables that Compose would expand the file with.
	lookup environ.Lookup
}

// findComposeFile returns the file that Compose would read in dir, or "".
func findComposeFile(dir string) string {
	return firstFile(dir, "compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
}

func readCompose(path string, inherited []string) (*composeFile, error) {
	root, err := readYAML(path)
	if err != nil {
		return nil, err
	}
	f := &composeFile{path: path, root: root}
	if path == findComposeFile(f.dir()) {
		f.override = firstFile(f.dir(), "compose.override.yml", "compose.override.yaml", "docker-compose.override.yml", "docker-compose.override.yaml")
	}
	if err := checkCompose(path, root); err != nil {
		return nil, err
	}
	if f.override != "" {
		above, err := readYAML(f.override)
		if err != nil {
			return nil, err
		}
		if err := checkCompose(f.override, above); err != nil {
			return nil, err
		}
		f.root = mergeCompose(root, above)
	}
	f.lookup, err = lookupIn(f.dir(), inherited)
	return f, err
}

// checkCompose refuses what Compose refuses too, as far as it would reach a command, and
// turns each list of variables into a map.
func checkCompose(path string, root *yaml.Node) error {
	fail := func(at *yaml.Node, message string) error {
		position := config.Position{File: path, Line: at.Line, Column: at.Column}
		return &config.Error{Code: InvalidSource, Faults: []config.Diagnostic{{Position: position, Message: message}}}
	}
	services := get(root, "services")
	if services == nil || services.ShortTag() == "!!null" {
		return nil
	}
	if services.Kind != yaml.MappingNode {
		return fail(services, "services must be a map")
	}
	if len(services.Content)/2 > config.MaxServices {
		return fail(services, config.TooManyServices)
	}
	for name, definition := range entries(services) {
		if !config.ValidRuntimeName(strings.ToLower(strings.TrimLeft(name.Value, "_"))) {
			return fail(name, `a service's name must be up to 63 letters, digits, ".", "_" and "-", and start with a letter or digit`)
		}
		if definition.Kind != yaml.MappingNode && definition.ShortTag() != "!!null" && definition.Tag != "!reset" {
			return fail(definition, "the service "+name.Value+" must be a map")
		}
		if variables := get(definition, "environment"); variables != nil && variables.Kind == yaml.SequenceNode {
			entries := items(variables)
			variables.Kind, variables.Content = yaml.MappingNode, nil
			for _, entry := range entries {
				name, value, assigns := strings.Cut(entry, "=")
				if !assigns {
					value = "${" + name + "}"
				}
				set(variables, name, text(value))
			}
		}
	}
	return nil
}

// mergeCompose lays an override file's value over another: maps merge and lists add up.
func mergeCompose(below, above *yaml.Node) *yaml.Node {
	switch {
	case above.Tag == "!reset":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	case above.ShortTag() == "!!null":
		return below
	case above.Tag == "!override", above.Kind != below.Kind, above.Kind == yaml.ScalarNode:
		return above
	case above.Kind == yaml.SequenceNode:
		below.Content = append(below.Content, above.Content...)
		return below
	}
	known := map[string]*yaml.Node{}
	for key, value := range entries(below) {
		known[key.Value] = value
	}
	for pair := range slices.Chunk(above.Content, 2) {
		if old := known[pair[0].Value]; old != nil {
			*old = *mergeCompose(old, pair[1])
		} else {
			below.Content = append(below.Content, pair...)
		}
	}
	return below
}

func (f *composeFile) dir() string { return filepath.Dir(f.path) }

// expand returns a value as Compose sees it today.
func (f *composeFile) expand(value string) string {
	expanded, _, _ := environ.Expand(value, f.lookup) // a fault is Compose's to report
	return expanded
}

// resolve makes a path of the file absolute.
func (f *composeFile) resolve(path string) string {
	if path = f.expand(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.dir(), path)
}

// projectName returns the name under which plain `docker compose` keeps the containers and volumes.
func (f *composeFile) projectName() string {
	name, _ := f.lookup("COMPOSE_PROJECT_NAME")
	name = cmp.Or(name, f.expand(scalar(get(f.root, "name"))), filepath.Base(f.dir()))
	return strings.TrimLeft(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '_' || r == '-' {
			return r
		}
		return -1
	}, strings.ToLower(name)), "_-")
}

// publishedPort is an entry of a service's ports.
type publishedPort struct {
	// address is the host's, or "" for all.
	address string
	// host and target are each a number or a range. An empty host leaves the choice to Docker.
	host, target, protocol string
}

func (f *composeFile) ports(definition *yaml.Node) []publishedPort {
	var ports []publishedPort
	for _, entry := range list(get(definition, "ports")) {
		field := func(key string) string { return f.expand(scalar(get(entry, key))) }
		port := publishedPort{strings.Trim(field("host_ip"), "[]"), field("published"), field("target"), field("protocol")}
		if entry.Kind == yaml.ScalarNode {
			var rest string
			rest, port.protocol, _ = strings.Cut(f.expand(entry.Value), "/")
			rest, port.target = cutLast(rest)
			rest, port.host = cutLast(rest)
			port.address = strings.Trim(rest, "[]")
		}
		port.protocol = strings.TrimPrefix(strings.ToLower(port.protocol), "tcp")
		if !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// cutLast splits text at its last colon. With none, all of it comes after.
func cutLast(text string) (before, after string) {
	i := strings.LastIndexByte(text, ':')
	return text[:max(i, 0)], text[i+1:]
}

// isMovable reports whether kranz can choose the host's side: it is a single TCP port.
func (p publishedPort) isMovable() bool { return p.protocol == "" && parsePort(p.target) != 0 }

// String returns the short syntax.
func (p publishedPort) String() string {
	spelt := p.target
	if p.host != "" || p.address != "" {
		spelt = p.host + ":" + spelt
	}
	if strings.Contains(p.address, ":") {
		spelt = "[" + p.address + "]:" + spelt
	} else if p.address != "" {
		spelt = p.address + ":" + spelt
	}
	return strings.TrimSuffix(spelt+"/"+p.protocol, "/")
}

// writableMounts returns the sources of a service's volumes, as written: names and paths.
func (f *composeFile) writableMounts(definition *yaml.Node) []string {
	var sources []string
	for _, entry := range list(get(definition, "volumes")) {
		source, readOnly := f.expand(scalar(get(entry, "source"))), scalar(get(entry, "read_only")) == "true"
		if parts := strings.Split(f.expand(entry.Value), ":"); len(parts) > 1 {
			source, readOnly = parts[0], len(parts) > 2 && slices.Contains(strings.Split(parts[2], ","), "ro")
		}
		if source != "" && !readOnly {
			sources = append(sources, source)
		}
	}
	return sources
}

// hasOwnName reports whether a volume or network is named apart from the project, and so is one for all checkouts.
func (f *composeFile) hasOwnName(section, key string) bool {
	definition := get(get(f.root, section), key)
	name, external := scalar(get(definition, "name")), get(definition, "external")
	return name != "" && !strings.Contains(name, "COMPOSE_PROJECT_NAME") || external != nil && external.Value != "false"
}
