package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"
)

// usual is the number of services, or of past runs, that larger ones are compared with.
const usual = 100

func (b *bench) chain(t trial) {
	r := &row{work: "Chain of 5 HTTP services until ready", format: millis, subject: ours, base: noManager, limit: 1.1}
	services, err := b.chainOf(5)
	t.ok(err)
	interleave(b.repeat, b.orderingContenders(), func(c contender) {
		with(t, c, services, func(s *stack) {
			begun := time.Now()
			s.start()
			s.awaitHTTP(services[len(services)-1].url())
			r.add(c.name(), since(begun))
		})
	})
	b.speed.keep(t, r)
}

// orderingContenders leaves out pm2, which has no dependencies.
func (b *bench) orderingContenders() []contender {
	contenders := []contender{b.kranz, &direct{}}
	for _, peer := range b.peers {
		if peer.name() != pm2 {
			contenders = append(contenders, peer)
		}
	}
	return contenders
}

func (b *bench) chainOf(n int) (services []service, err error) {
	ports, err := freePorts(n)
	for i, port := range ports {
		command := report + "; exec " + b.workloadLine(fmt.Sprint("serve ", port))
		services = append(services, service{name: fmt.Sprint("s", i), command: command, port: port, after: services[max(i-1, 0):]})
	}
	return services, err
}

func freePorts(n int) (ports []int, err error) {
	for range n {
		listener, failure := net.Listen("tcp", "127.0.0.1:0")
		if failure != nil {
			return nil, failure
		}
		// Held until the end, so that the ports differ.
		defer func() { err = errors.Join(err, listener.Close()) }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}

func (b *bench) status(t trial) {
	r := &row{work: "`status --json`, 100 services", format: millis, subject: ours, base: bestPeer, limit: 0.3}
	withRunning(t, b.tools(), idleServices(usual), func(stacks []*stack) {
		interleave(b.repeat, stacks, func(s *stack) { r.add(s.name(), s.status()) })
	})
	b.speed.keep(t, r)
}

// startAndStop begins and ends with nothing running, so the times include
// those of a tool's own daemon or runtime.
func (b *bench) startAndStop(t trial) {
	running := &row{work: "Start 100 idle services, until all run", format: millis, subject: ours, base: bareUnits, limit: 2.5}
	returned := &row{work: "The same, until the command returns too (`up -d` waits for 250 ms of quiet)", format: millis, subject: ours, base: bestPeer}
	stopped := &row{work: "Stop them (`down`), until no process is left", format: millis, subject: ours, base: hookedUnits, limit: 1.4}
	contenders := []contender{b.kranz, &direct{}, bare{conn: b.conn}, bare{conn: b.conn, hooked: true}}
	for _, peer := range b.peers {
		contenders = append(contenders, peer)
	}
	interleave(b.repeat, contenders, func(c contender) {
		with(t, c, idleServices(usual), func(s *stack) {
			ran, ended := s.start()
			running.add(c.name(), ran)
			returned.add(c.name(), max(ran, ended))
			defer b.openScopes(s)()
			pause(t, settle)
			stopped.add(c.name(), s.stop())
		})
	})
	b.speed.keep(t, running, returned, stopped)
}

// everyday is startAndStop at the usual size, with a restart in between.
func (b *bench) everyday(t trial) {
	started := &row{work: "Start 10, each behind a wrapper, until all run", format: millis, subject: ours, base: processCompose, limit: 1}
	restarted := &row{work: "Restart one of them, until its command runs", format: millis, subject: ours, base: bestPeer, limit: 2}
	stopped := &row{work: "Stop the 10, until no process is left", format: millis, subject: ours, base: processCompose, limit: 1}
	interleave(b.repeat, b.tools(), func(c tool) {
		with(t, c, wrappedServices(10), func(s *stack) {
			took, _ := s.start()
			started.add(c.name(), took)
			defer b.openScopes(s)()
			pause(t, settle)
			took, _ = s.awaitReports(1, func() { s.output(c.argv(fmt.Sprintf(c.restartLine, s.services[0].name))...) })
			restarted.add(c.name(), took)
			pause(t, settle)
			stopped.add(c.name(), s.stop())
		})
	})
	b.speed.keep(t, started, restarted, stopped)
}

// openScopes does what opening some applications on a desktop does, and returns the function that
// closes them. A stop must tell their scopes from that of a snap, which would be the service's.
func (b *bench) openScopes(s *stack) (closeAll func()) {
	if b.scopes == 0 {
		return func() {}
	}
	slice := strings.Replace(s.id, "bench", "apps", 1) + ".slice"
	run := []string{"systemd-run", "--user", "--quiet", "--collect", "--slice", slice}
	for range b.scopes {
		// By way of a service, since a container's login may not move a process to the manager.
		s.output(slices.Concat(run, run, []string{"--scope", "sleep", "600"})...)
	}
	s.poll("the scopes", func() bool {
		return bytes.Count(s.output("systemctl", "--user", "show", "--property=RequiredBy", slice), []byte(".scope")) == b.scopes
	})
	return func() {
		_, err := b.conn.Stop(context.WithoutCancel(s.trial), slice)
		s.ok(err)
	}
}
