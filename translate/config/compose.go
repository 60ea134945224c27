package config

// Compose says that a service is a container, which a Compose file defines.
type Compose struct {
	// Files are absolute, and each overrides those before it. With none, Compose finds its own from the service's Dir.
	Files   []string `json:"files,omitempty"`
	Service string   `json:"service"`
	// Targets has the container's side of each of the service's Ports.
	Targets []int `json:"targets,omitempty"`
	// Mounts has the host's path for each path of the container that is bound to one.
	Mounts map[string]string `json:"mounts,omitempty"`
	// Digest stands for the definition in the Compose file, so that a change there is one of the service.
	Digest string `json:"digest"`
	// OwnCommand says that the file replaces the image's command, which then need not open the image's ports.
	OwnCommand bool `json:"own_command,omitempty"`
}

// Mounts returns those of a container, and nil for any other service.
func (s *Service) Mounts() map[string]string {
	if s.Compose == nil {
		return nil
	}
	return s.Compose.Mounts
}

// ComposeProjectVariable holds the name of a runtime's Compose project in a container service's environment.
const ComposeProjectVariable = "COMPOSE_PROJECT_NAME"
