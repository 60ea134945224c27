package monitor

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/container"
	"kranz/units/history"
	"kranz/units/linux/ports"
	"kranz/units/live"
	"kranz/units/probe"
)

// containerWatch follows the container of a service that has a compose key.
type containerWatch struct {
	*runWatch
	container.Container
	service *config.Service
	cgroup  string
	// details are as of the container's last event, and nil until the engine has answered.
	details atomic.Pointer[container.Details]
}

// newContainerWatch returns nil for any other service.
func newContainerWatch(run *runWatch, service *config.Service) *containerWatch {
	noted := run.rt.Container(run.key)
	if service.Compose == nil || noted == nil {
		return nil
	}
	return &containerWatch{runWatch: run, Container: container.Container(noted.Container), service: service, cgroup: noted.Cgroup}
}

// followEvents and followOutput begin again when the engine hangs up, as it does when it restarts a container.
func (w *containerWatch) followEvents(ctx context.Context) {
	for ctx.Err() == nil {
		_ = w.Watch(ctx, w.details.Store) // the loss of the engine ends the run
		_ = live.Pause(ctx, tick)
	}
}

func (w *containerWatch) followOutput(ctx context.Context) {
	for ctx.Err() == nil {
		_ = w.FollowLogs(ctx, w.rt.StreamDir(w.key, w.run)) // the hook tries once more, and reports a failure
		_ = live.Pause(ctx, tick)
	}
}

// listeners are those on the ports that it publishes or exposes, which the host's table lacks. A nil watch has none.
func (w *containerWatch) listeners() []ports.Listener {
	if w == nil || w.cgroup == "" {
		return nil
	}
	numbers := w.service.Compose.Targets
	if details := w.details.Load(); details != nil {
		numbers = slices.Concat(numbers, details.Exposed())
	}
	pids, _ := w.members.PIDs() // a run that has ended has none
	return container.Listeners(pids, numbers...)
}

// try is the readiness probe: the container's healthcheck, or else one of its ports.
func (w *containerWatch) try(ctx context.Context) (err error) {
	for w.details.Load() == nil {
		if err := live.Pause(ctx, bootSample); err != nil {
			return err
		}
	}
	details := w.details.Load()
	// With published ports, the run is ready only while one of them answers.
	if known, err := details.Verdict(); known || len(w.service.Ports) > 0 || w.service.Compose.OwnCommand || w.cgroup == "" {
		return err
	}
	for _, port := range details.Exposed() {
		if err = container.Answers(ctx, filepath.Join(w.rt.Manager.CgroupRoot, w.cgroup), port, 0); err == nil {
			break
		}
	}
	return err
}

// askContainer says whether the container in a cgroup answers on a port of the host.
// With no cgroup, all that can be tried is a connection through the forwarder.
func (w *portWatch) askContainer(ctx context.Context, cgroup string, port, target int) portResult {
	var err error
	published := port
	if slices.Contains(w.record().Answering, port) {
		published = 0 // a server that has answered is not connected to again
	}
	if cgroup == "" {
		err = probe.Forwarded(ctx, port, target == postgresPort)
	} else {
		err = container.Answers(ctx, filepath.Join(w.rt.Manager.CgroupRoot, cgroup), target, published)
	}
	return portResult{answers: err == nil, err: err, polled: true, forwarded: true}
}

// checkPublished is checkPort for a service that has a compose key.
func (w *portWatch) checkPublished(ctx context.Context, port int) (result portResult, published bool) {
	if w.container == nil {
		return result, false
	}
	s := w.container.service
	i := slices.IndexFunc(s.Ports, func(p config.Port) bool { return p.Number == port })
	if i < 0 {
		return result, false
	}
	return w.askContainer(ctx, w.container.cgroup, port, s.Compose.Targets[i]), true
}

// forwarded is what is known of the container behind one forwarder's socket, for a command such as `docker run`.
type forwarded struct {
	since, asked time.Time
	// settled says that the engines are not asked again. The cgroup stays empty if none of them knows the port.
	settled bool
	cgroup  string
	target  int
}

const (
	// askInterval is the pause between the questions for a container that its engine does not list yet.
	askInterval = 250 * time.Millisecond
	// listedWithin is how long that may take, before the port counts as another engine's.
	listedWithin = 15 * time.Second
)

// askForwarder finds the container behind a forwarder, and asks that. Guess is its port, for when no engine says.
func (w *portWatch) askForwarder(ctx context.Context, socket uint64, port, guess int) portResult {
	f := w.forwarded[socket]
	if f == nil {
		f = &forwarded{since: time.Now(), target: guess}
		w.forwarded[socket] = f
	}
	if !f.settled && time.Since(f.asked) >= askInterval {
		err := w.findContainer(ctx, port, f)
		f.asked = time.Now()
		f.settled = !errors.Is(err, container.ErrNotPublished) || time.Since(f.since) > listedWithin
	}
	if !f.settled {
		return portResult{polled: true, forwarded: true, err: probe.Fail(probe.StartingUp, "its container has not started")}
	}
	return w.askContainer(ctx, f.cgroup, port, f.target)
}

func (w *portWatch) findContainer(ctx context.Context, port int, f *forwarded) error {
	spec, err := w.rt.Spec(w.key)
	if err != nil {
		return err
	}
	env, _, err := command.Environment(w.rt, spec, spec.Service.Context, w.run)
	if err != nil {
		return err
	}
	engines, failure := container.Candidates(ctx, env)
	for _, engine := range engines {
		c, target, err := engine.Publishing(ctx, port)
		if err != nil {
			failure = errors.Join(failure, err)
			continue
		}
		details, err := c.Inspect(ctx)
		if err != nil {
			return err
		}
		f.cgroup = details.Cgroup()
		f.target = target
		// A container that the run has started on a port of its own ends with the run.
		r := w.record()
		if r.Rules.Detached || !slices.Contains(r.Rules.Ports, port) || details.State.StartedAt.Before(r.Run.StartedAt) {
			return nil
		}
		return w.rt.SaveContainer(w.key, spec.Service.Name, live.Container{Container: history.Container(c), Run: w.run, Cgroup: f.cgroup})
	}
	return failure
}
