package launcher

import (
	"context"
	"strconv"
	"strings"
	"time"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/linux/ports"
	"kranz/units/live"
	"kranz/units/record"
)

// containerStop is how long a container may hold its port after its client has ended: Docker's default timeout, and a little.
const containerStop = 12 * time.Second

// checkPorts refuses a start whose declared port is taken.
func (l *launcher) checkPorts(ctx context.Context) error {
	declared := l.service.PortNumbers()
	if l.service.Supervision == config.Detached || len(declared) == 0 {
		return nil
	}
	for {
		listeners, err := ports.Inspect(declared...)
		if err != nil || len(listeners) == 0 {
			return err
		}
		stopping := l.record.Forwarded && time.Since(l.record.Run.FinishedAt) <= containerStop
		for _, listener := range listeners {
			// A forwarder that is exiting holds its port a moment longer than it can be named.
			if stopping && listener.Process == "" {
				continue
			}
			if !listener.Forwards() || !l.record.Forwarded && !l.service.Lifecycle.Start.NamesContainerTool() {
				return refusal{engine.Holder{Listener: &listener}.Conflict()}
			}
		}
		// The last run's container is still stopping, or the command will attach to one that is up.
		if !stopping {
			return nil
		}
		if _, err := l.advance(ctx, record.LauncherWaits{For: "its last container to stop"}); err != nil {
			return err
		}
		if err := live.Pause(ctx, gatePoll); err != nil {
			return err
		}
	}
}

// givenPort returns the PORT in an environment, or 0.
func givenPort(env []string) int {
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "PORT="); ok {
			port, _ := strconv.Atoi(value) // then it is no port
			return port
		}
	}
	return 0
}
