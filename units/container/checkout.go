package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"kranz/units/fault"
	"kranz/units/history"
)

// This file deals with what a checkout has in the engines, for callers that may have no runtime.

// orphanGrace is how long a container that has outlived its run has to stop: the engines' default.
const orphanGrace = 10 * time.Second

// Orphan returns a service's container if that still runs. The service must have no live run.
func Orphan(ctx context.Context, state history.Checkout, service string) (*Container, error) {
	all, err := state.Containers()
	noted, found := all.Started[service]
	if err != nil || !found {
		return nil, err
	}
	c := Container(noted)
	running, err := c.Running(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot tell whether the container %s has ended: %w", c.Name, err)
	}
	if !running {
		return nil, nil
	}
	return &c, nil
}

// StopOrphan stops a service's container that has outlived its run, and says so.
func StopOrphan(ctx context.Context, state history.Checkout, service string, warn fault.Warn) error {
	c, err := Orphan(ctx, state, service)
	if c == nil {
		return err
	}
	if err := c.Stop(ctx, orphanGrace); err != nil {
		return fmt.Errorf("cannot stop the container %s: %w", c.Name, err)
	}
	warn.Printf("stopped the container %s, which had outlived the last run of %s", c.Name, service)
	return nil
}

// StopOrphans is StopOrphan for all the services of a checkout that has no live run. It warns of its failures.
func StopOrphans(ctx context.Context, state history.Checkout, warn fault.Warn) {
	all, _ := state.Containers() // unreadable history is no history
	for service := range all.Started {
		if err := StopOrphan(ctx, state, service, warn); err != nil {
			warn.Printf("%v", err)
		} else {
			_ = state.ForgetContainer(service) // if it stays, the engine is asked again
		}
	}
}

// Projects returns a checkout's Compose projects, but for those whose name has passed to another that still exists.
func Projects(store history.Store, directory string) ([]Project, error) {
	own, err := store.Checkout(directory).Containers()
	if err != nil || len(own.Projects) == 0 {
		return nil, err
	}
	profiles, err := store.Profiles()
	for _, other := range profiles {
		if _, missing := os.Stat(other.Directory); other.Directory != directory && missing == nil {
			theirs, readErr := store.Checkout(other.Directory).Containers()
			err = errors.Join(err, readErr)
			own.Projects = slices.DeleteFunc(own.Projects, func(p history.ComposeProject) bool { return slices.Contains(theirs.Projects, p) })
		}
	}
	if err != nil {
		return nil, err
	}
	var projects []Project
	for _, p := range own.Projects {
		projects = append(projects, Project(p))
	}
	return projects, nil
}

// RemoveProjects removes the containers and networks of a checkout that is gone, and names the volumes that stay.
func RemoveProjects(ctx context.Context, store history.Store, directory string, warn fault.Warn) error {
	StopOrphans(ctx, store.Checkout(directory), warn)
	projects, err := Projects(store, directory)
	for _, p := range projects {
		volumes, removeErr := p.Remove(ctx)
		if removeErr != nil {
			err = errors.Join(err, fmt.Errorf("cannot remove the containers of %s: %w", directory, removeErr))
		}
		if len(volumes) > 0 {
			warn.Printf("the data of %s stays in %s, which `%s volume rm` deletes", directory, fault.List(volumes), p.engine().program())
		}
	}
	return err
}

// DeleteProjects removes all that a checkout has in the engines, volumes included.
func DeleteProjects(ctx context.Context, store history.Store, directory string) error {
	projects, err := Projects(store, directory)
	if len(projects) == 0 {
		return err
	}
	// This comes first, so that data which is deleted only in part counts as new.
	state := store.Checkout(directory)
	if err := state.UpdateContainers(func(all *history.Containers) { all.Generations = nil }); err != nil {
		return err
	}
	for _, p := range projects {
		err = errors.Join(err, p.RemoveWithVolumes(ctx))
	}
	if err != nil {
		return err
	}
	return state.UpdateContainers(func(all *history.Containers) { all.Projects = nil })
}

func (e Engine) program() string {
	if e == podman() {
		return "podman"
	}
	return "docker"
}

// LastEngine returns the engine of a checkout's latest Compose project, or "".
func LastEngine(state history.Checkout) Engine {
	all, _ := state.Containers() // unreadable history is no history
	if len(all.Projects) == 0 {
		return ""
	}
	return Engine(all.Projects[len(all.Projects)-1].Socket)
}
