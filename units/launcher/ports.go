package launcher

import (
	"context"
	"strconv"
	"time"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/engine"
	"kranz/units/linux/ports"
	"kranz/units/live"
	"kranz/units/record"
)

// checkPorts refuses a start whose declared port is taken, and waits for one that the last run's container still holds.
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
		awaited := 0
		for _, listener := range listeners {
			holder := record.Holder{Forwarder: listener.Forwards(), Unnamed: listener.Process == ""}
			switch l.record.MayStartBeside(holder, l.service.Lifecycle.Start.NamesContainerTool(), time.Now()) {
			case record.Never:
				return refusal{engine.Holder{Listener: &listener}.Conflict()}
			case record.NotYet:
				awaited = listener.Port
			}
		}
		if awaited == 0 {
			return nil
		}
		if _, err := l.advance(ctx, record.LauncherWaits{Port: awaited}); err != nil {
			return err
		}
		if err := live.Pause(ctx, gatePoll); err != nil {
			return err
		}
	}
}

// givenPort returns the PORT in an environment, or 0.
func givenPort(env []string) int {
	value, _ := command.Lookup(env, "PORT")
	port, _ := strconv.Atoi(value) // one that is unset or no number gives 0
	return port
}
