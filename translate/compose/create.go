package compose

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Publish says on which port of the host a container's port is to be.
type Publish struct{ Host, Target int }

// Definition is a project as Compose has resolved it, with one service changed to run under kranz.
type Definition struct {
	project *Project
	service string
	file    []byte
	// Environment is the container's, as NAME=VALUE.
	Environment []string
}

// Define reads a service as it is now. The ports stand for its TCP ports in order, and further ones are added.
func (p *Project) Define(ctx context.Context, service string, ports []Publish) (*Definition, error) {
	builder := p.builderOf(ctx, service)
	c, err := p.Read(ctx, service, builder)
	if err != nil {
		return nil, err
	}
	d := &Definition{project: p, service: service}
	for name, value := range c.Services[service].Environment {
		d.Environment = append(d.Environment, name+"="+strings.ReplaceAll(value, "$$", "$"))
	}
	d.file, err = adapt(c.whole, service, builder, republish(c.Services[service], ports))
	return d, err
}

// builderOf returns the service whose build makes a service's image, or else that service itself.
func (p *Project) builderOf(ctx context.Context, service string) string {
	c, err := p.Read(ctx)
	if err != nil || c.Services[service].Build != nil {
		return service
	}
	image := func(name string) string {
		return strings.TrimSuffix(cmp.Or(c.Services[name].Image, c.Name+"-"+name), ":latest")
	}
	for _, other := range slices.Sorted(maps.Keys(c.Services)) {
		if c.Services[other].Build != nil && image(other) == image(service) {
			return other
		}
	}
	return service
}

// republish returns a service's ports with the host's side of the TCP ones replaced.
func republish(s Service, wanted []Publish) []Port {
	published := s.TCPPorts()
	ports := slices.DeleteFunc(slices.Clone(s.Ports), Port.isTCP)
	for i, w := range wanted {
		port := Port{HostIP: "127.0.0.1", Published: strconv.Itoa(w.Host), Target: w.Target}
		if i < len(published) {
			port.HostIP = published[i].HostIP
		}
		ports = append(ports, port)
	}
	return ports
}

// adapt takes from a resolved project what two checkouts cannot share, and the restart policy, which is systemd's.
// It keeps every key that it does not know, and so works on untyped maps.
func adapt(data []byte, name, builder string, ports []Port) ([]byte, error) {
	type object = map[string]any
	var project object
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&project); err != nil {
		return nil, err
	}
	child := func(parent object, key string) object {
		value, ok := parent[key].(object)
		if !ok {
			value = object{}
			parent[key] = value
		}
		return value
	}
	service := child(child(project, "services"), name)
	service["restart"] = "no"
	// Whichever of the two starts first builds the image.
	if builder != name {
		service["build"] = child(child(project, "services"), builder)["build"]
	}
	if deploy, ok := service["deploy"].(object); ok {
		delete(deploy, "restart_policy")
	}
	if len(ports) > 0 {
		service["ports"] = ports
	}
	if alias, named := service["container_name"]; named {
		delete(service, "container_name")
		// Other containers may know it by that name.
		networks, _ := service["networks"].(object)
		for key := range networks {
			network := child(networks, key)
			aliases, _ := network["aliases"].([]any)
			network["aliases"] = append(aliases, alias)
		}
	}
	return json.Marshal(project)
}

// Create pulls or builds the image if it is missing, and makes the container unless the last one
// still fits. It does not start it. What Compose has to say goes to progress.
func (d *Definition) Create(ctx context.Context, progress io.Writer) error {
	cmd, err := d.project.command(ctx, "--file", "-", "--profile", "*", "--ansi", "never", "up", "--no-start", "--no-deps", "--quiet-pull", "--", d.service)
	if err != nil {
		return err
	}
	// The project's other containers are not in this file.
	cmd.Env = append(cmd.Env, "COMPOSE_IGNORE_ORPHANS=true", "COMPOSE_REMOVE_ORPHANS=false")
	var said bytes.Buffer
	cmd.Stdin = bytes.NewReader(d.file)
	cmd.Stdout = progress
	cmd.Stderr = io.MultiWriter(progress, &said)
	if err := cmd.Run(); err != nil {
		lines, _ := readMessages(said.String())
		return explain(err, lines[max(len(lines)-1, 0):]) // the others are progress
	}
	return nil
}
