package live

import (
	"errors"
	"os"

	"kranz/units/history"
)

// ContainerFile, in a target's directory, also tells the hook that a container has to be ended.
const ContainerFile = "container"

// Container is the container of a service's run.
type Container struct {
	history.Container
	Run int `json:"run"`
	// Cgroup is empty if the engine runs it on another kernel, as Docker Desktop does.
	Cgroup string `json:"cgroup,omitempty"`
}

// Container returns a service's container, from before its start until it is seen to have ended, and otherwise nil.
func (rt *Runtime) Container(key string) *Container {
	return readOrZero[*Container](rt.TargetPath(key, ContainerFile))
}

// SaveContainer notes a service's container, here and in the lasting state, since it can outlive the runtime.
func (rt *Runtime) SaveContainer(key, service string, c Container) error {
	err := rt.Checkout().UpdateContainers(func(all *history.Containers) { all.Started[service] = c.Container })
	return errors.Join(err, writeJSON(rt.TargetPath(key, ContainerFile), c))
}

// ForgetContainer undoes SaveContainer.
func (rt *Runtime) ForgetContainer(key, service string) error {
	rt.WarnUnsaved(rt.Checkout().ForgetContainer(service))
	return os.RemoveAll(rt.TargetPath(key, ContainerFile))
}
