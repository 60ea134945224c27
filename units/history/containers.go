package history

// Containers is what a checkout has in container engines, which outlast its runtimes.
type Containers struct {
	// Started holds, by service, each container that nobody has seen end.
	Started map[string]Container `json:"started,omitempty"`
	// Generations stand, by service, for the data that its container last had.
	Generations map[string]string `json:"generations,omitempty"`
	// Projects are the Compose projects that it has had, each from before anything is created in it.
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

// UpdateContainers changes it. The maps that change is given are not nil.
func (c Checkout) UpdateContainers(change func(*Containers)) error {
	return c.containers().update(func(all *Containers) {
		if all.Started == nil {
			all.Started = map[string]Container{}
		}
		if all.Generations == nil {
			all.Generations = map[string]string{}
		}
		change(all)
	})
}

// ForgetContainer notes that a service's container has ended.
func (c Checkout) ForgetContainer(service string) error {
	return c.UpdateContainers(func(all *Containers) { delete(all.Started, service) })
}

func (c Checkout) containers() document[Containers] {
	return document[Containers]{c.store, c.path("containers.json")}
}
