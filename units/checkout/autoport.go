package checkout

import (
	"fmt"
	"slices"
	"sync"

	"kranz/translate/config"
	"kranz/units/engine"
	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/linux/ports"
	"kranz/units/live"
	"kranz/units/plan"
)

// autoPorts looks up a checkout's automatic ports for one load and, if that allocates, gives out new ones.
type autoPorts struct {
	Loader
	state history.Checkout
	// leases is nil until they have been read.
	leases []history.Lease
	// given holds the ports of the services that have been loaded so far.
	given map[int]bool
	// isLinked reports whether the checkout is a linked worktree, which leaves preferred ports to the main one.
	isLinked func() bool
}

func newAutoPorts(l Loader, state history.Checkout) *autoPorts {
	directory := l.checkout.Directory
	isLinked := sync.OnceValue(func() bool { return place.Find(directory).Linked() })
	return &autoPorts{Loader: l, state: state, given: map[int]bool{}, isLinked: isLinked}
}

// port is load.Options.AutoPort.
func (a *autoPorts) port(service string, index, preferred int) (port int, err error) {
	lease, err := a.lease(service, index)
	if err != nil || !a.allocate {
		return lease.Port, err
	}
	if preferred != 0 && a.isLinked() {
		preferred = 0
	}
	// A port returns to its preferred number only while nothing can be using the other.
	returns := preferred != 0 && lease.Port != preferred && a.engine == nil && ports.Free(lease.Port)
	if lease.Preferred != preferred || returns {
		err = a.state.Prefer(service, index, preferred, func(holder *history.Lease) bool { return a.available(preferred, holder) })
		a.leases = nil
		lease.Port = 0
	}
	port = lease.Port
	if port == 0 && err == nil {
		port, err = a.state.Lease(service, index, 0, ports.Pick)
	}
	a.given[port] = true
	return port, err
}

// lease returns the zero Lease for a port that has none.
func (a *autoPorts) lease(service string, index int) (history.Lease, error) {
	if a.leases == nil {
		leases, err := a.state.Leases()
		if err != nil {
			return history.Lease{}, err
		}
		a.leases = append([]history.Lease{}, leases...)
	}
	if at := slices.IndexFunc(a.leases, func(l history.Lease) bool { return l.Service == service && l.Index == index }); at >= 0 {
		return a.leases[at], nil
	}
	return history.Lease{}, nil
}

// available reports whether a preferred port can be had. A lease stands in the way
// only while its checkout has a runtime, whose service may be about to listen.
func (a *autoPorts) available(port int, holder *history.Lease) bool {
	holds := func(rt *live.Runtime) bool { return rt.Checkout().ID == holder.Checkout }
	if a.given[port] || holder != nil && slices.ContainsFunc(live.Listed(), holds) {
		return false
	}
	if ports.Free(port) {
		return true
	}
	if a.engine == nil {
		return false
	}
	// A service that has just had 3000 changed to auto(3000) is listening there itself.
	listeners, _ := ports.Inspect(port) // a listener that cannot be inspected counts as another program's
	return len(listeners) > 0 && engine.Attribute(&listeners[0], []*live.Runtime{a.engine.Runtime}).Runtime != ""
}

// autoPortsOf returns a service's automatic ports, by the index of their leases.
func autoPortsOf(s *config.Service) map[int]int {
	all := s.Ports
	if s.OfferedPort != nil {
		all = append(slices.Clip(all), *s.OfferedPort)
	}
	numbers := map[int]int{}
	for index, port := range all {
		if port.Auto {
			numbers[index] = port.Number
		}
	}
	return numbers
}

// MoveTakenPorts gives a new automatic port to each service about to start
// whose own is held by a process outside the runtime, and reports whether any moved.
func (c *Checkout) MoveTakenPorts(rt *live.Runtime, services []*plan.Service) (moved bool, err error) {
	// A detached resource holds its port from outside the runtime.
	services = plan.Filter(services, func(s *plan.Service) bool { return s.Configured.Supervision != config.Detached })
	var numbers []int
	for _, s := range services {
		for _, port := range autoPortsOf(s.Configured) {
			if port != 0 {
				numbers = append(numbers, port)
			}
		}
	}
	if len(numbers) == 0 {
		return false, nil
	}
	held, err := ports.Listening(numbers...)
	if err == nil && len(held) > 0 {
		held, err = ports.Inspect(numbers...)
	}
	if err != nil {
		return false, err
	}
	for _, s := range services {
		for index, port := range autoPortsOf(s.Configured) {
			// Its own container may be up, or still stopping.
			outsideRuntime := func(l ports.Listener) bool {
				return l.Port == port && !rt.Has(l.PID, l.Cgroup) && (!l.Forwards() || !s.Record.Forwarded)
			}
			if !slices.ContainsFunc(held, outsideRuntime) {
				continue
			}
			fresh, err := rt.Checkout().Lease(s.Configured.ID, index, port, ports.Pick)
			if err != nil {
				return moved, err
			}
			moved = true
			c.Warn.Printf("%s moves from port %d, which another process holds, to %d; services that are running keep the old number until they restart", s.Name(), port, fresh)
		}
	}
	return moved, nil
}

// HasFixedPort reports whether a service declares a port by its number.
func HasFixedPort(s *config.Service, port int) bool {
	return slices.Contains(s.Ports, config.Port{Number: port})
}

// AutoPortAdvice is for a fixed port that another checkout holds.
func AutoPortAdvice(port int) string {
	return fmt.Sprintf("To run beside that checkout, write the port as auto(%d) and have the command listen on $PORT.", port)
}

// WarnOfOtherCheckout says which of some services have their ports held by a runtime other than own.
func (c *Checkout) WarnOfOtherCheckout(project *config.Project, own string, services ...string) {
	for _, name := range services {
		if holder := engine.HeldElsewhere(project.Service(name), own, live.Listed); holder != nil {
			c.Warn.Printf("port %d of %s is held by %s, so what is sent there reaches another checkout", holder.Port, name, holder)
		}
	}
}
