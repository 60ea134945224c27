package scaffold

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// service is a detected service. Its exported fields are those of kranz.yaml, in the order of writing.
type service struct {
	name string
	// usualPorts are the host ports that the repository's files know it by, one for each of its own.
	usualPorts []int

	Command     string            `yaml:"command,omitempty"`
	Supervision string            `yaml:"supervision,omitempty"`
	StopOnExit  bool              `yaml:"stop_on_exit,omitempty"`
	Dir         string            `yaml:"dir,omitempty"`
	Task        bool              `yaml:"task,omitempty"`
	Disabled    bool              `yaml:"disabled,omitempty"`
	Ports       []*yaml.Node      `yaml:"ports,omitempty"`
	OfferedPort string            `yaml:"offered_port,omitempty"`
	URL         string            `yaml:"url,omitempty"`
	DependsOn   []string          `yaml:"depends_on,omitempty"`
	EnvFiles    []string          `yaml:"env_files,omitempty"`
	Env         map[string]string `yaml:"env,omitempty"`
	Lifecycle   *lifecycle        `yaml:"lifecycle,omitempty"`
	Healthcheck *healthcheck      `yaml:"healthcheck,omitempty"`
	Actions     *yaml.Node        `yaml:"actions,omitempty"`
}

// group is a detected action group.
type group struct {
	EnvFiles []string          `yaml:"env_files,omitempty"`
	Env      map[string]string `yaml:"env,omitempty"`
	Actions  *yaml.Node        `yaml:"actions"`
}

type lifecycle struct {
	Start  command `yaml:"start"`
	Stop   command `yaml:"stop"`
	Logs   command `yaml:"logs"`
	Status command `yaml:"status"`
}

type healthcheck struct {
	Readiness command `yaml:"readiness"`
}

// command is a step of a lifecycle, or a probe.
type command struct {
	Type    string `yaml:"type,omitempty"`
	Command string `yaml:"command"`
	Dir     string `yaml:"dir,omitempty"`
	Timeout string `yaml:"timeout,omitempty"`
}

func (s *service) dependOn(other *service) {
	if other != nil && other != s && !slices.Contains(s.DependsOn, other.name) {
		s.DependsOn = append(s.DependsOn, other.name)
	}
}

// portVariable names the variable that holds one of its ports.
func (s *service) portVariable(index int) string { return config.PortVariable(s.name, index) }

// addPort declares a port that is usual where that is free, and automatic otherwise. 0 is no preference.
func (s *service) addPort(usual int) {
	s.usualPorts = append(s.usualPorts, usual)
	s.Ports = append(s.Ports, text(autoPort(usual)))
}

// fixPort takes away a port's freedom to move.
func (s *service) fixPort(index int) {
	if usual := s.usualPorts[index]; usual != 0 {
		s.Ports[index] = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: fmt.Sprint(usual)}
	}
}

// serveHTTP makes it a web server on $PORT.
func (s *service) serveHTTP(usual int) {
	s.addPort(usual)
	s.URL = "http://localhost:$" + s.portVariable(0)
}

func autoPort(usual int) string {
	if usual == 0 {
		return "auto"
	}
	return fmt.Sprintf("auto(%d)", usual)
}
