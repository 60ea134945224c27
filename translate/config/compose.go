package config

// Compose says that a service is a container, which a Compose file defines.
type Compose struct {
	// File is absolute. If it is empty, Compose finds its files from the service's Dir.
	File    string `json:"file,omitempty"`
	Service string `json:"service"`
	// Targets has the container's side of each of the service's Ports.
	Targets []int `json:"targets,omitempty"`
	// Digest stands for the definition in the Compose file, so that a change there is one of the service.
	Digest string `json:"digest"`
	// OwnCommand says that the file replaces the image's command, which then need not open the image's ports.
	OwnCommand bool `json:"own_command,omitempty"`
}

// Files returns File as a list, which is empty if Compose is to find its own.
func (c *Compose) Files() []string {
	if c.File == "" {
		return nil
	}
	return []string{c.File}
}

// ComposeProjectVariable holds the name of a runtime's Compose project in a container service's environment.
const ComposeProjectVariable = "COMPOSE_PROJECT_NAME"
