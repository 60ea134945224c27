package load

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/translate/compose"
	"kranz/translate/config"
	"kranz/translate/environ"
	"kranz/translate/foreign"
)

// This file loads the services that have a compose key.

const (
	composeKey = "compose"
	// composeProject names a runtime's Compose project. Compose refuses a dot, and drops it from a directory's name too.
	composeProject = "${KRANZ_RUNTIME//./}"
	composeTimeout = 2 * time.Minute
)

// container is a service's compose key, with what Compose has said of it.
type container struct {
	config.Compose
	summary *compose.Summary
}

// containerPorts asks Compose about a service, and returns its ports: those written, and then the rest of the published ones.
func (l *loader) containerPorts(service *node, written []config.Port) []config.Port {
	n := service.get(composeKey)
	if n.isOff() && n.text == "" {
		return written
	}
	p := l.enterOwner(service, l.draft, nil)
	c := &container{summary: &compose.Summary{}}
	l.containers[service] = c
	if c.Service = cmp.Or(p.word(n), p.word(n.get("service"))); c.Service == "" {
		l.lacks(n, "compose needs the name of a service in the Compose file")
		return written
	}
	c.Files = each(n.get("file"), func(file *node) string { return config.Absolute(p.context.Dir, p.path(file)) })
	summary, err := p.askCompose(&c.Compose)
	if errors.Is(err, compose.ErrNotInstalled) {
		l.failHint(n, "Install the package docker-compose-plugin, docker-compose-v2 or docker-compose. It works with podman too.", "%s", err)
		return written
	} else if err != nil {
		l.fail(n, "%s", err)
		return written
	}
	c.summary = summary
	c.Digest = summary.Digest
	c.OwnCommand = summary.OwnCommand
	c.Mounts = map[string]string{}
	for _, m := range summary.Service.Volumes {
		if m.Type == "bind" {
			c.Mounts[m.Target] = m.Source
		}
	}

	// Two servers on the same files would destroy them. A fixed port keeps a second checkout from starting its own.
	shared := cmp.Or(summary.SharedVolume, p.sharedDirectory(summary.Service.Volumes))
	ports := slices.Clone(written)
	for i, published := range summary.Service.TCPPorts() {
		c.Targets = append(c.Targets, published.Target)
		number, _ := strconv.Atoi(published.Published) // with a range or none, any port will do
		switch {
		case i < len(written):
		case shared != "":
			ports = append(ports, config.Port{Number: cmp.Or(number, published.Target)})
			l.warn(n.at, "shared_data", "%q keeps its data in %s, which all checkouts share, so its ports stay fixed", service.key, shared)
		default:
			ports = append(ports, config.Port{Auto: true, Preferred: number})
		}
	}
	for _, port := range ports[len(c.Targets):] {
		target := cmp.Or(port.Number, port.Preferred)
		if target == 0 {
			l.failHint(service.get("ports"), "Write auto(N), where N is the container's port.", "the Compose file publishes no port for this auto to stand for")
		}
		c.Targets = append(c.Targets, target)
	}
	return ports
}

func (p place) askCompose(c *config.Compose) (*compose.Summary, error) {
	project := compose.Project{Dir: p.context.Dir, Files: c.Files}
	var names []string
	for _, v := range environ.Split(p.Inherited("")) {
		names = append(names, v.Name)
	}
	for _, name := range distinct(append(names, p.scope.Names()...)) {
		// kranz's own variables have their values only at a start.
		if value, set := p.scope.Lookup(name); set && !strings.HasPrefix(name, "KRANZ_") {
			project.Env = append(project.Env, name+"="+value)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), composeTimeout)
	defer cancel()
	return project.Summarize(ctx, c.Service, p.read)
}

// sharedDirectory returns a directory outside the project that a container may write to, or "".
func (p place) sharedDirectory(mounts []compose.Mount) string {
	for _, m := range mounts {
		info, err := os.Stat(m.Source)
		// The engine makes a directory of a path that is missing.
		isDirectory := err != nil || info.IsDir()
		// One that holds the project is its repository.
		related := filepath.IsLocal(p.display(RealPath(m.Source))) || strings.HasPrefix(p.project.Directory, m.Source+"/")
		if m.Type == "bind" && !m.ReadOnly && isDirectory && !related {
			return m.Source
		}
	}
	return ""
}

// enterService returns a service's place. A container's names the Compose project and its files, also for actions such as `docker compose exec`.
// It gets no PORT, which in a Compose file stands for the container's own port as often as for the host's.
func (l *loader) enterService(service *node, ports servicePorts) place {
	c := l.containers[service]
	if c == nil {
		return l.enterOwner(service, l.final, ports.auto())
	}
	p := l.enterOwner(service, l.final, nil)
	vars := []config.Var{{Name: config.ComposeProjectVariable, Value: composeProject}}
	if len(c.Files) > 0 {
		vars = append(vars, config.Var{Name: "COMPOSE_FILE", Value: foreign.Literal(strings.Join(c.Files, ":"))})
	}
	p.push(config.EnvLayer{Vars: vars})
	return p
}

// warnOfMissing names what a container's Compose file needs and lacks. The warning is the same for each of its services, and so is given once.
func (p place) warnOfMissing(at config.Position, summary *compose.Summary) {
	if len(summary.Unset) > 0 {
		p.warn(config.Position{File: at.File}, "compose_variable_unset", "%s", compose.DescribeUnset(summary.Unset))
	}
	for _, file := range summary.Service.EnvFiles {
		if _, err := os.Stat(file.Path); err != nil && (file.Required == nil || *file.Required) {
			p.warn(config.Position{File: at.File}, "compose_env_file_missing", "a container cannot start without its env_file %s", p.display(file.Path))
		}
	}
}

// container makes a service the container that its compose key names, if it has one.
func (p place) container(n *node, s *config.Service) {
	c := p.containers[n]
	if c == nil {
		return
	}
	for _, at := range []*node{
		n.get("command"), n.get("lifecycle"), n.get("supervision"), n.get("limits"), n.get("offered_port"), n.get("detect_ports"),
		n.get("shutdown").get("command"), n.get("shutdown").get("signal"), n.get("shutdown").get("parent_only"),
	} {
		if at.isSet() {
			p.failHint(at, "Set it in the Compose file.", "%q is a container, so it cannot have %s", s.Name, at.key)
		}
	}
	if s.TTY {
		p.failHint(n.get("tty"), "Set it in the Compose file.", "%q is a container, so it cannot have tty", s.Name)
	}
	if !s.Disabled {
		p.warnOfMissing(n.at, c.summary)
	}
	s.Compose = &c.Compose
	s.DetectPorts = false
	// This is for display: the launcher does the same in steps.
	s.Lifecycle.Start = &config.Command{Context: p.context, Argv: []string{"docker", "compose", "up", c.Service}}

	defined := c.summary.Service
	if grace, err := time.ParseDuration(defined.StopGracePeriod); err == nil && !n.get("shutdown").get("timeout").isSet() {
		s.Shutdown.Timeout = grace
	}
	// systemd restarts it in the engine's place, so that each start is a run, and none follows a reboot.
	switch policy, limit, _ := strings.Cut(defined.Restart, ":"); {
	case n.get("availability").isSet():
	case policy == "on-failure":
		s.Availability.Restart = config.RestartOnFailure
		s.Availability.MaxRestarts, _ = strconv.Atoi(limit) // with no number there is no limit
	case (policy == "always" || policy == "unless-stopped") && !s.Task:
		s.Availability.Restart = config.RestartAlways
	}
}

// containerDependencies adds a Compose file's depends_on to a service's own.
func (k linker) containerDependencies(n *node, s *config.Service) {
	c := k.containers[n]
	if c == nil {
		return
	}
	at := n.get(composeKey)
	runnerOf := func(name string) *config.Service {
		i := slices.IndexFunc(k.project.Services, func(s config.Service) bool { return s.Compose != nil && s.Compose.Service == name })
		if i < 0 {
			return nil
		}
		return &k.project.Services[i]
	}
	if first := runnerOf(c.Service); first != s {
		k.fail(at, "%q runs a Compose service named %q already, and a runtime is one Compose project", first.Name, c.Service)
	}
	needs := c.summary.Service.DependsOn
	for _, name := range slices.Sorted(maps.Keys(needs)) {
		other := runnerOf(name)
		if other == nil && needs[name].Required {
			k.warn(at.at, "container_not_run", "%q depends on the Compose service %q, which no service here runs", s.Name, name)
		}
		if other == nil || slices.Contains(s.Dependencies(), other.Name) || other.Disabled && !needs[name].Required {
			continue
		}
		condition := config.Healthy
		switch needs[name].Condition {
		case "service_started":
			condition = config.Started
		case "service_completed_successfully":
			condition = config.CompletedSuccessfully
			other.Awaited = true
		}
		s.DependsOn = append(s.DependsOn, config.Dependency{Service: other.Name, Condition: condition})
		k.edges[s.Name] = append(k.edges[s.Name], at.at)
	}
}

// probeContainers has the engine say when a container is ready, unless its service has another way.
func probeContainers(services []config.Service) {
	for i := range services {
		if s := &services[i]; s.Compose != nil && s.Readiness == nil && s.ReadyLogLine == "" && !s.IsTask() {
			s.Readiness = &config.Probe{Type: config.ContainerProbe, Interval: time.Second, Timeout: 2 * time.Second, FailureThreshold: 1}
		}
	}
}
