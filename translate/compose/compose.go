// Package compose asks Docker Compose what its files mean, and has it create containers.
// It parses no Compose file itself, and only Create needs a container engine.
package compose

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Project is a set of Compose files, and what they are read with.
type Project struct {
	// Dir is where Compose runs. With no Files it finds them from there.
	Dir   string
	Files []string
	// Env is Compose's whole environment, as NAME=VALUE.
	Env []string

	// program is found at the first call.
	program []string
}

// Config is what kranz uses of `docker compose config`. A literal $ in a value is written $$.
type Config struct {
	Name     string             `json:"name"`
	Services map[string]Service `json:"services"`
	Volumes  map[string]struct {
		Name string `json:"name"`
	} `json:"volumes"`

	// whole is all of the answer, and unset has the variables that Compose took as empty.
	whole []byte
	unset []string
}

// Service is one service of a Config.
type Service struct {
	Image string `json:"image"`
	Build *struct {
		Context    string `json:"context"`
		Dockerfile string `json:"dockerfile"`
		Target     string `json:"target"`
	} `json:"build"`
	Command     []string          `json:"command"`
	Entrypoint  []string          `json:"entrypoint"`
	Environment map[string]string `json:"environment"`
	Profiles    []string          `json:"profiles"`
	Ports       []Port            `json:"ports"`
	Volumes     []Mount           `json:"volumes"`
	DependsOn   map[string]struct {
		Condition string `json:"condition"`
		Required  bool   `json:"required"`
	} `json:"depends_on"`
	// EnvFiles is set only if one of the project's is missing. Otherwise they are part of Environment.
	EnvFiles        []EnvFile `json:"env_file"`
	NetworkMode     string    `json:"network_mode"`
	Restart         string    `json:"restart"`
	StopGracePeriod string    `json:"stop_grace_period"`
}

// EnvFile is a dotenv file of a Service.
type EnvFile struct {
	Path string `json:"path"`
	// Required is nil for one that is.
	Required *bool `json:"required"`
}

// Port is a port of a container that is published on the host.
type Port struct {
	HostIP string `json:"host_ip,omitempty"`
	// Published is a number, a range or empty.
	Published string `json:"published,omitempty"`
	Target    int    `json:"target"`
	Protocol  string `json:"protocol,omitempty"`
}

// Mount is a volume, or with the Type "bind" a path of the host.
type Mount struct {
	Type     string `json:"type"`
	Source   string `json:"source"`
	Target   string `json:"target"`
	ReadOnly bool   `json:"read_only"`
}

// TCPPorts returns the ports that a kranz service gets, in the order of its KRANZ_PORT_* variables.
func (s Service) TCPPorts() []Port {
	return slices.DeleteFunc(slices.Clone(s.Ports), func(p Port) bool { return !p.isTCP() })
}

func (p Port) isTCP() bool { return p.Protocol == "" || p.Protocol == "tcp" }

// ErrNotInstalled says that no program on the PATH is Compose.
var ErrNotInstalled = errors.New("found no Docker Compose 2 or later, as `docker compose`, `docker-compose` or `podman compose`")

// Read returns some services with those that they depend on, or with no names all of them, whatever their profiles.
func (p *Project) Read(ctx context.Context, services ...string) (*Config, error) {
	c, err := p.config(ctx, slices.Concat([]string{"--"}, services))
	if err == nil {
		return c, nil
	}
	// A fresh clone may lack the env_file of some other service. An old Compose has no such option.
	if c, again := p.config(ctx, slices.Concat([]string{"--no-env-resolution", "--"}, services)); again == nil {
		return c, nil
	}
	return nil, err
}

func (p *Project) config(ctx context.Context, args []string) (*Config, error) {
	var files []string
	for _, file := range p.Files {
		files = append(files, "--file", file)
	}
	cmd, err := p.command(ctx, slices.Concat(files, []string{"--profile", "*", "config", "--format", "json"}, args)...)
	if err != nil {
		return nil, err
	}
	var said bytes.Buffer
	cmd.Stderr = &said
	data, err := cmd.Output()
	lines, unset := readMessages(said.String())
	switch {
	case err != nil && unset != nil:
		return nil, fmt.Errorf("%w (%s)", explain(err, lines), DescribeUnset(unset))
	case err != nil:
		return nil, explain(err, lines)
	}
	c := &Config{whole: data, unset: unset}
	if err := json.Unmarshal(data, c); err != nil {
		return nil, fmt.Errorf("cannot read the answer of `docker compose config`: %w", err)
	}
	return c, nil
}

// readMessages splits what Compose has said into the variables that it found unset, and the lines that are no warnings.
func readMessages(said string) (lines, unset []string) {
	for line := range strings.Lines(said) {
		line = strings.TrimSpace(line)
		if before, _, found := strings.Cut(line, `\" variable is not set`); found {
			unset = append(unset, before[strings.LastIndexByte(before, '"')+1:])
		}
		// Podman adds a line of its own, which only repeats the command.
		if line != "" && !strings.Contains(line, " level=warning ") && !strings.HasPrefix(line, "Error: executing ") {
			lines = append(lines, line)
		}
	}
	slices.Sort(unset)
	return lines, slices.Compact(unset)
}

// DescribeUnset words the variables that a Compose file uses with no default, and that have no value.
func DescribeUnset(names []string) string {
	return "the Compose file uses $" + strings.Join(names, ", $") + ", which neither the environment nor .env sets"
}

func explain(err error, lines []string) error {
	if len(lines) == 0 {
		return fmt.Errorf("cannot run Compose: %w", err)
	}
	return fmt.Errorf("from Compose: %s", strings.Join(lines, " "))
}

func (p *Project) command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	build := func(words ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, words[0], words[1:]...)
		cmd.Dir = p.Dir
		cmd.Env = append(slices.Clip(p.Env), "PWD="+p.Dir, "PODMAN_COMPOSE_WARNING_LOGS=false")
		return cmd
	}
	for _, words := range [][]string{{"docker", "compose"}, {"docker-compose"}, {"podman", "compose"}} {
		if p.program != nil {
			break
		}
		if words[0] = p.lookPath(words[0]); words[0] == "" {
			continue
		}
		// Compose 1 and podman-compose word this otherwise, and cannot print JSON.
		probe := build(append(words, "version")...)
		probe.Dir = "/"
		if version, _ := probe.Output(); bytes.Contains(version, []byte("Docker Compose version")) {
			p.program = words
		}
	}
	if p.program == nil {
		return nil, errors.Join(ctx.Err(), ErrNotInstalled)
	}
	return build(slices.Concat(p.program, args)...), nil
}

func (p *Project) lookPath(name string) string {
	for _, dir := range filepath.SplitList(p.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

func (p *Project) getenv(name string) string {
	for _, entry := range slices.Backward(p.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
