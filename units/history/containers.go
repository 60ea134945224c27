package history

import "slices"

// Containers is what a checkout has in container engines, which outlast its runtimes.
type Containers struct {
	// Started holds, by service, each container that nobody has seen end.
	Started map[string]Container `json:"started,omitempty"`
	// Generations stand, by service, for the data that its container last had.
	Generations map[string]string `json:"generations,omitempty"`
	// Projects are the Compose projects that it has had.
	Projects []ComposeProject `json:"projects,omitempty"`
}

// Container is one container, and the socket of its engine.
type Container struct {
	Socket string `json:"socket"`
	ID     string `json:"id"`
	Name   string `json:"name"`
}

// ComposeProject is one Compose project, and the socket of its engine.
type ComposeProject struct {
	Socket string `json:"socket"`
	Name   string `json:"name"`
}

// Containers returns what the checkout has in container engines.
func (c Checkout) Containers() (Containers, error) { return c.containers().read() }

// AddComposeProject notes a project before anything is created in it.
func (c Checkout) AddComposeProject(p ComposeProject) error {
	return c.containers().update(func(all *Containers) {
		if !slices.Contains(all.Projects, p) {
			all.Projects = append(all.Projects, p)
		}
	})
}

// ForgetComposeProjects notes that nothing is left of them.
func (c Checkout) ForgetComposeProjects() error {
	return c.containers().update(func(all *Containers) {
		all.Projects = nil
	})
}

// SaveGeneration notes which data a service's container has.
func (c Checkout) SaveGeneration(service, generation string) error {
	return c.containers().update(func(all *Containers) {
		if all.Generations == nil {
			all.Generations = map[string]string{}
		}
		all.Generations[service] = generation
	})
}

// ForgetGenerations notes that the containers' data is being deleted.
func (c Checkout) ForgetGenerations() error {
	return c.containers().update(func(all *Containers) {
		all.Generations = nil
	})
}

// AddContainer notes a service's container before it is started.
func (c Checkout) AddContainer(service string, container Container) error {
	return c.containers().update(func(all *Containers) {
		if all.Started == nil {
			all.Started = map[string]Container{}
		}
		all.Started[service] = container
	})
}

// ForgetContainer notes that a service's container has ended.
func (c Checkout) ForgetContainer(service string) error {
	return c.containers().update(func(all *Containers) {
		delete(all.Started, service)
	})
}

func (c Checkout) containers() document[Containers] {
	return document[Containers]{c.store, c.path("containers.json")}
}
