package scaffold

import (
	"fmt"
	"slices"

	"kranz/translate/config"
)

// service is a detected service. Its exported fields are those of kranz.yaml, in the order of writing.
type service struct {
	name string
	// reason says why it is disabled.
	reason string
	// usualPorts are the ports that the repository's files know it by, one for each of its own.
	usualPorts []int
	// key is a container's name in its Compose file, and targets are its own side of each of usualPorts.
	key     string
	targets []int
	// hasOwnPort says that its command or its settings choose a port, which kranz leaves alone.
	hasOwnPort bool
	// isPlain says that neither its name nor its command speaks of development.
	isPlain bool
	// runs is its command, with the scripts and tasks that the command calls.
	runs string
	// starts are the other directories that its command starts.
	starts []*app

	// Compose is the name of a container, or a composeReference.
	Compose     any               `yaml:"compose,omitempty"`
	Command     string            `yaml:"command,omitempty"`
	Dir         string            `yaml:"dir,omitempty"`
	Task        bool              `yaml:"task,omitempty"`
	Disabled    bool              `yaml:"disabled,omitempty"`
	Inputs      []string          `yaml:"inputs,omitempty"`
	Outputs     []string          `yaml:"outputs,omitempty"`
	Ports       []string          `yaml:"ports,omitempty"`
	OfferedPort string            `yaml:"offered_port,omitempty"`
	DependsOn   []string          `yaml:"depends_on,omitempty"`
	Env         map[string]string `yaml:"env,omitempty"`
	URL         string            `yaml:"url,omitempty"`
	Actions     map[string]action `yaml:"actions,omitempty"`
}

type action struct {
	Command string `yaml:"command"`
	Confirm bool   `yaml:"confirm,omitempty"`
}

type group struct {
	Env     map[string]string `yaml:"env,omitempty"`
	Actions map[string]action `yaml:"actions"`
}

// disable keeps the first reason that it is given. An empty one changes nothing.
func (s *service) disable(reason string) {
	if reason != "" && !s.Disabled {
		s.Disabled = true
		s.reason = reason
	}
}

func (s *service) isEnabled() bool { return s != nil && !s.Disabled }

// dependOn passes over what is disabled, since a dependency would start all the same.
func (s *service) dependOn(others ...*service) {
	for _, other := range others {
		if other.isEnabled() && other != s && !slices.Contains(s.DependsOn, other.name) {
			s.DependsOn = append(s.DependsOn, other.name)
		}
	}
}

// serveHTTP makes it a web server on $PORT.
func (s *service) serveHTTP(usual int) {
	s.usualPorts = []int{usual}
	s.Ports = []string{autoPort(usual)}
	s.URL = "http://localhost:$" + config.PortVariable(s.name, 0)
}

// offerPort gives it a PORT, unless usual is 0, that it need not listen on, so that a wrong guess does not keep it from being ready.
func (s *service) offerPort(usual int) {
	if usual != 0 {
		s.usualPorts = []int{usual}
		s.OfferedPort = autoPort(usual)
	}
}

func autoPort(usual int) string { return fmt.Sprintf("auto(%d)", usual) }
