package container

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"kranz/units/history"
)

// Project is a Compose project. All that is in it is found by its labels, with no file and no Compose.
type Project history.ComposeProject

func (p Project) engine() Engine { return Engine(p.Socket) }

func (p Project) filter(labels ...string) string {
	return filter("label", append(labels, "com.docker.compose.project="+p.Name)...)
}

// Container returns the one container of a service.
func (p Project) Container(ctx context.Context, service string) (Container, error) {
	all, err := p.engine().list(ctx, "all=1&"+p.filter("com.docker.compose.service="+service, "com.docker.compose.oneoff=False"))
	if err != nil {
		return Container{}, err
	}
	if len(all) != 1 {
		return Container{}, fmt.Errorf("its Compose service has %d containers, and kranz runs exactly one", len(all))
	}
	return p.engine().container(all[0]), nil
}

// Remove removes the project's containers and networks, and returns the names of its volumes, which stay.
func (p Project) Remove(ctx context.Context) (volumes []string, err error) {
	e := p.engine()
	volumes, err = p.Volumes(ctx)
	if err != nil {
		return nil, err
	}
	all, err := e.list(ctx, "all=1&"+p.filter())
	for _, l := range all {
		err = errors.Join(err, e.remove(ctx, "/containers/"+l.ID+"?force=1"))
	}
	var networks []struct{ ID, Name string }
	err = errors.Join(err, e.call(ctx, http.MethodGet, "/networks?"+p.filter(), &networks))
	for _, network := range networks {
		if p.owns(network.Name) {
			err = errors.Join(err, e.remove(ctx, "/networks/"+network.ID))
		}
	}
	return volumes, err
}

// owns reports whether a volume or network is the project's alone. One with
// a name of its own has the label of whichever project came first, and is shared.
func (p Project) owns(name string) bool { return strings.HasPrefix(name, p.Name+"_") }

// Volumes returns the names of the project's own volumes, and of those that the engine has made up for its containers.
func (p Project) Volumes(ctx context.Context) (names []string, err error) {
	var named struct{ Volumes []struct{ Name string } }
	if err := p.engine().call(ctx, http.MethodGet, "/volumes?"+p.filter(), &named); err != nil {
		return nil, err
	}
	for _, volume := range named.Volumes {
		if p.owns(volume.Name) {
			names = append(names, volume.Name)
		}
	}
	all, err := p.engine().list(ctx, "all=1&"+p.filter())
	for _, l := range all {
		d, inspectErr := p.engine().container(l).Inspect(ctx)
		err = errors.Join(err, inspectErr)
		for _, m := range d.Mounts {
			if m.Type == "volume" && isMadeUp(m.Name) {
				names = append(names, m.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func isMadeUp(volume string) bool {
	return len(volume) == 64 && strings.Trim(volume, "0123456789abcdef") == ""
}

// RemoveWithVolumes is Remove, and deletes the volumes too.
func (p Project) RemoveWithVolumes(ctx context.Context) error {
	volumes, err := p.Remove(ctx)
	for _, name := range volumes {
		err = errors.Join(err, p.engine().remove(ctx, "/volumes/"+name))
	}
	return err
}

func (e Engine) remove(ctx context.Context, path string) error {
	if err := e.call(ctx, http.MethodDelete, path, nil); !IsGone(err) {
		return err
	}
	return nil
}
