package launcher

import (
	"net/url"
	"slices"
	"strconv"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/ports"
)

// checkPorts refuses a start whose declared port is taken. It returns the
// strangers' listeners on the ports that its probes will ask, which must not pass for it.
func (l *launcher) checkPorts() (foreign []uint64, err error) {
	if l.service.Supervision == config.Detached {
		return nil, nil
	}
	declared := l.service.PortNumbers()
	numbers := slices.Concat(declared, probed(l.service.Readiness), probed(l.service.Liveness))
	if len(numbers) == 0 {
		return nil, nil
	}
	// Finding the holders is the costly part, and there are usually none.
	listeners, err := ports.Listening(numbers...)
	if err == nil && len(listeners) > 0 {
		listeners, err = ports.Inspect(numbers...)
	}
	for _, listener := range listeners {
		if slices.Contains(declared, listener.Port) {
			return nil, refusal{engine.Holder{Listener: &listener}.Conflict()}
		}
		if !l.Owns(listener.Cgroup) {
			foreign = append(foreign, listener.Inode)
		}
	}
	return foreign, err
}

// probed returns the fixed port that a probe connects to, if it has one.
func probed(p *config.Probe) []int {
	switch {
	case p == nil || p.DetectedPort:
	case p.Type == config.TCPProbe:
		return []int{p.Port}
	case p.Type == config.HTTPProbe:
		if u, err := url.Parse(p.URL); err == nil {
			if port, err := strconv.Atoi(u.Port()); err == nil {
				return []int{port}
			}
		}
	}
	return nil
}
