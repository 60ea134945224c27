package scaffold

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// composeProject names a runtime's Compose project. Compose refuses a dot, and drops it from a directory's name too.
const composeProject = "${KRANZ_RUNTIME//./}"

// container is a service of a Compose file.
type container struct {
	*service
	file *composeFile
	// key and definition are its name and entry in the file.
	key        *yaml.Node
	definition *yaml.Node
	// engine is nil for an image that is not known.
	engine *engine
	// ports are those that the service declares, and otherPorts the rest of those that it publishes.
	ports, otherPorts []publishedPort
}

// compose detects the services of a Compose file, but for those that are one of the apps.
func (d *detector) compose(path string) error {
	f, err := readCompose(path, d.environ)
	if err != nil {
		return err
	}
	if get(f.root, "include") != nil {
		d.note(path, get(f.root, "include").Line, "", "the services of included files are left out")
	}
	byKey := map[string]*container{}
	for key, definition := range entries(get(f.root, "services")) {
		c := &container{file: f, key: key, definition: definition}
		if definition.Kind != yaml.MappingNode {
			continue // the override file has reset it
		}
		c.engine = c.findEngine()
		if d.runsOnHost(c) {
			d.noteOn(c, "", "is left out, since its code runs on the host")
			continue
		}
		c.service = &service{name: d.claim(key.Value, key.Value+"-container"), Dir: d.dirField(f.dir())}
		c.Env = map[string]string{"COMPOSE_PROJECT_NAME": composeProject}
		c.Disabled = len(list(get(definition, "profiles"))) > 0
		d.containers = append(d.containers, c)
		byKey[key.Value] = c
	}
	d.orderContainers(f, byKey)
	for _, c := range d.containers {
		if c.Task {
			c.Command = c.composeCommand("run --rm --no-deps -T", "")
			continue
		}
		c.declarePorts()
		d.checkIsolation(c)
		c.defineLifecycle(len(d.containers) > 1)
	}
	return nil
}

func (d *detector) noteOn(c *container, hint, format string, args ...any) {
	d.note(c.file.path, 0, hint, "%s %s", c.key.Value, fmt.Sprintf(format, args...))
}

// runsOnHost reports whether a container is built from, or mounts, the code of a detected server.
func (d *detector) runsOnHost(c *container) bool {
	if c.engine != nil {
		return false
	}
	var dirs []string
	build := get(c.definition, "build")
	if build != nil {
		context := c.file.resolve(cmp.Or(scalar(build), scalar(get(build, "context"))))
		dirs = append(dirs, context, filepath.Join(context, filepath.Dir(scalar(get(build, "dockerfile")))))
	}
	if build != nil || slices.Contains([]string{"node", "bun", "python", "ruby"}, c.imageName()) {
		for _, source := range c.file.writableMounts(c.definition) {
			dirs = append(dirs, c.file.resolve(source))
		}
	}
	return slices.ContainsFunc(d.apps, func(a *app) bool {
		return len(a.servers) > 0 && slices.Contains(dirs, a.dir)
	})
}

// imageName returns the image with no registry, owner, tag or digest.
func (c *container) imageName() string {
	image, _, _ := strings.Cut(c.file.expand(scalar(get(c.definition, "image"))), "@")
	name, _, _ := strings.Cut(image[strings.LastIndexByte(image, '/')+1:], ":")
	return name
}

// orderContainers carries depends_on over. A container whose end another waits for is a task.
func (d *detector) orderContainers(f *composeFile, byKey map[string]*container) {
	for _, c := range d.containers {
		written := get(c.definition, "depends_on")
		for _, key := range items(written) {
			other := byKey[key]
			switch {
			case scalar(get(get(written, key), "required")) == "false":
			case other == nil:
				c.Disabled = true
				d.noteOn(c, "", "is disabled, since it needs the container %s, which is left out", key)
			default:
				c.dependOn(other.service)
			}
		}
		c.Task = scalar(get(c.definition, "restart")) == "no" && get(c.definition, "ports") == nil && c.engine == nil
	}
	// Those that are left out can be the ones that wait.
	for _, definition := range entries(get(f.root, "services")) {
		for key, wait := range entries(get(definition, "depends_on")) {
			if other := byKey[key.Value]; other != nil && scalar(get(wait, "condition")) == "service_completed_successfully" {
				other.Task = true
			}
		}
	}
}

func (c *container) declarePorts() {
	published := c.file.ports(c.definition)
	if c.engine != nil && c.hasOwnNetwork() && len(published) == 0 {
		// Its clients were containers too, and are now on the host.
		usual := strconv.Itoa(c.engine.port)
		published = append(published, publishedPort{address: "127.0.0.1", host: usual, target: usual})
	}
	for _, port := range published {
		if port.isMovable() {
			c.ports = append(c.ports, port)
			c.addPort(parsePort(port.host))
		} else {
			c.otherPorts = append(c.otherPorts, port)
		}
	}
}

func (c *container) hasOwnNetwork() bool { return get(c.definition, "network_mode") == nil }

// checkIsolation names what the checkouts would share. Where that is data, the
// ports stay fixed, which keeps a second copy from starting on the same files.
func (d *detector) checkIsolation(c *container) {
	const once = "so only one checkout can run it"
	for _, source := range c.file.writableMounts(c.definition) {
		isPath := strings.ContainsAny(source[:1], "./~")
		outside := isPath && (source[0] == '~' || !d.holds(c.file.resolve(source)))
		if c.file.hasOwnName("volumes", source) || outside && c.engine != nil {
			for i := range c.ports {
				c.fixPort(i)
			}
			d.noteOn(c, "Use a volume that has no name or external of its own, and make the ports auto(N).",
				"keeps its data in %s, which all checkouts would share, so its ports stay fixed", source)
		}
	}
	for _, port := range c.otherPorts {
		if port.host != "" {
			d.noteOn(c, "", "publishes %s, which is no single TCP port, %s", port, once)
		}
	}
	if scalar(get(c.definition, "network_mode")) == "host" {
		d.noteOn(c, "Publish ports instead.", "uses the host's network, %s", once)
	}
	networks := items(get(c.definition, "networks"))
	if networks == nil && c.hasOwnNetwork() {
		networks = []string{"default"}
	}
	for _, network := range networks {
		if c.file.hasOwnName("networks", network) {
			d.noteOn(c, "", "is on the network %s, which all checkouts share, so other containers may reach another checkout's", network)
		}
	}
	if get(c.definition, "extends") != nil {
		d.noteOn(c, "List its ports in this file.", "extends a service whose ports and volumes are not read")
	}
}

func (c *container) defineLifecycle(hasCompany bool) {
	name := c.key.Value
	start := c.composeCommand("up -d --no-deps", c.overrides())
	if hasCompany {
		// Two at once would both create the project's network, and one would fail.
		start = "flock -o " + config.QuoteWords([]string{"./" + filepath.Base(c.file.path)}) + " " + start
	}
	status := "docker compose ps -q --status running " + name + " | grep -q ."
	if len(c.ports) > 0 {
		// A container that plain `docker compose up` left on another port does not count, and so is made anew.
		status = fmt.Sprintf("docker compose port %s %s | grep -q :$%s'$'", name, c.ports[0].target, c.portVariable(0))
	}
	c.Supervision, c.StopOnExit = string(config.Detached), true
	c.Lifecycle = &lifecycle{
		Start: command{Command: start},
		// The project's name is enough for Compose, also after a worktree has been removed.
		Stop:   command{Command: "docker compose stop " + name, Dir: "/"},
		Logs:   command{Command: "docker compose logs -f --tail 20 --no-log-prefix " + name},
		Status: dockerProbe(status),
	}
	// Docker's forwarder accepts connections before the server does, so the port alone proves little.
	check := get(c.definition, "healthcheck")
	switch {
	case c.engine != nil && c.speaksOnUsualPort():
		c.Healthcheck = &healthcheck{dockerProbe("docker compose exec -T " + name + " " + c.engine.check)}
	case get(check, "test") != nil && scalar(get(check, "disable")) != "true" && !slices.Contains(items(get(check, "test")), "NONE"):
		c.Healthcheck = &healthcheck{dockerProbe("docker compose ps --format '{{.Health}}' " + name + " | grep -qx healthy")}
	}
}

func (c *container) speaksOnUsualPort() bool {
	return len(c.ports) == 0 || slices.ContainsFunc(c.ports, c.engine.listensOn)
}

// dockerProbe has time for a Docker engine that is busy.
func dockerProbe(script string) command {
	return command{Type: string(config.CommandProbe), Command: script, Timeout: "10s"}
}

// composeCommand returns a command for this container that reads the files, and then overrides.
func (c *container) composeCommand(verb, overrides string) string {
	words := []string{"docker compose -f", config.QuoteWords([]string{filepath.Base(c.file.path)})}
	if c.file.override != "" {
		// Compose finds it by itself only with no -f. It is seldom committed, so a worktree may lack it.
		words = append(words, fmt.Sprintf("$(test -e %[1]s && echo -f %[1]s)", filepath.Base(c.file.override)))
	}
	if overrides == "" {
		return strings.Join(append(words, verb, c.key.Value), " ")
	}
	return strings.Join(append(words, "-f -", verb, c.key.Value, "<<'EOF'\n"+overrides+"EOF\n"), " ")
}

// overrides returns a Compose file that takes from the container what two checkouts cannot share.
func (c *container) overrides() string {
	// Compose, not the shell, expands this text.
	literal := func(text string) string { return strconv.Quote(strings.ReplaceAll(text, "$", "")) }
	var lines, ports []string
	for i, port := range c.ports {
		port.host = "@"
		ports = append(ports, strings.Replace(literal(port.String()), "@", "${"+c.portVariable(i)+"}", 1))
	}
	if ports != nil {
		for _, port := range c.otherPorts {
			ports = append(ports, literal(port.String()))
		}
		lines = append(lines, "ports: !override ["+strings.Join(ports, ", ")+"]")
	}
	if name := scalar(get(c.definition, "container_name")); name != "" && !strings.Contains(name, "COMPOSE_PROJECT_NAME") {
		lines = append(lines, "container_name: !reset null")
		if c.hasOwnNetwork() && name != c.key.Value && len(values(get(c.file.root, "services"))) > 1 {
			// Other containers may know it by that name.
			network := append(items(get(c.definition, "networks")), "default")[0]
			lines = append(lines, "networks: {"+literal(network)+": {aliases: ["+literal(c.file.expand(name))+"]}}")
		}
	}
	if lines == nil {
		return ""
	}
	return "services:\n  " + strconv.Quote(c.key.Value) + ":\n    " + strings.Join(lines, "\n    ") + "\n"
}
