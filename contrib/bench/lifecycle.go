package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"
)

// usual is the number of services, or of past runs, that larger ones are compared with.
const usual = 100

func (b *bench) chain(ctx context.Context) error {
	r := &row{work: "Chain of 5 HTTP services until ready", format: millis, subject: ours, base: noManager, limit: 1.1}
	contenders := []contender{b.kranz, &direct{}}
	for _, peer := range b.peers {
		if peer.name() != pm2 { // It has no dependencies.
			contenders = append(contenders, peer)
		}
	}
	services, err := b.chainOf(5)
	if err != nil {
		return err
	}
	err = interleave(b.repeat, contenders, func(c contender) error {
		return with(ctx, c, services, func(s *stack) error {
			begun := time.Now()
			if _, _, err := s.start(ctx); err != nil {
				return err
			}
			err := awaitHTTP(ctx, services[len(services)-1])
			r.add(c.name(), since(begun))
			return err
		})
	})
	return b.speed.keep(err, r)
}

func (b *bench) chainOf(n int) (services []service, err error) {
	after := ""
	for i := range n {
		listener, failure := net.Listen("tcp", "127.0.0.1:0")
		if failure != nil {
			return nil, failure
		}
		// Held until the end, so that the ports differ.
		defer func() { err = errors.Join(err, listener.Close()) }()
		port := listener.Addr().(*net.TCPAddr).Port
		command := report + "; exec " + b.workloadLine(fmt.Sprint("serve ", port))
		services = append(services, service{name: fmt.Sprint("s", i), command: command, port: port, after: after})
		after = services[i].name
	}
	return services, nil
}

func (b *bench) status(ctx context.Context) error {
	r := &row{work: "`status --json`, 100 services", format: millis, subject: ours, base: bestPeer, limit: 0.3}
	err := withRunning(ctx, b.tools(), idleServices(usual), func(stacks []*stack) error {
		return interleave(b.repeat, stacks, func(s *stack) error {
			took, err := s.status(ctx)
			r.add(s.name(), took)
			return err
		})
	})
	return b.speed.keep(err, r)
}

// startAndStop begins and ends with nothing running, so the times include
// those of a tool's own daemon or runtime.
func (b *bench) startAndStop(ctx context.Context) error {
	running := &row{work: "Start 100 idle services, until all run", format: millis, subject: ours, base: bestPeer, limit: 1.75}
	returned := &row{work: "The same, until the command returns too (`up -d` waits for 250 ms of quiet)", format: millis, subject: ours, base: bestPeer}
	stopped := &row{work: "Stop them (`down`), until no process is left", format: millis, subject: ours, base: hookedUnits, limit: 1.25}
	contenders := []contender{b.kranz, &direct{}, bare{conn: b.conn}, bare{conn: b.conn, hooked: true}}
	for _, peer := range b.peers {
		contenders = append(contenders, peer)
	}
	err := interleave(b.repeat, contenders, func(c contender) error {
		return with(ctx, c, idleServices(usual), func(s *stack) error {
			ran, ended, err := s.start(ctx)
			if err != nil {
				return err
			}
			running.add(c.name(), ran)
			returned.add(c.name(), max(ran, ended))
			if err := pause(ctx, settle); err != nil {
				return err
			}
			took, err := s.stop(ctx)
			stopped.add(c.name(), took)
			return err
		})
	})
	return b.speed.keep(err, running, returned, stopped)
}

// everyday is startAndStop at the usual size, with a restart in between.
func (b *bench) everyday(ctx context.Context) error {
	started := &row{work: "Start 10, each behind a wrapper, until all run", format: millis, subject: ours, base: processCompose, limit: 1}
	restarted := &row{work: "Restart one of them, until its command runs", format: millis, subject: ours, base: bestPeer, limit: 2}
	stopped := &row{work: "Stop the 10, until no process is left", format: millis, subject: ours, base: processCompose, limit: 1}
	err := interleave(b.repeat, b.tools(), func(t tool) error {
		return with(ctx, t, wrappedServices(10), func(s *stack) error {
			took, _, err := s.start(ctx)
			if err == nil {
				started.add(t.name(), took)
				err = pause(ctx, settle)
			}
			if err == nil {
				took, err = s.restart(ctx)
			}
			if err == nil {
				restarted.add(t.name(), took)
				err = pause(ctx, settle)
			}
			if err == nil {
				took, err = s.stop(ctx)
				stopped.add(t.name(), took)
			}
			return err
		})
	})
	return b.speed.keep(err, started, restarted, stopped)
}

// restart returns the milliseconds until a tool's first service ran again.
func (s *stack) restart(ctx context.Context) (float64, error) {
	t := s.contender.(tool)
	took, _, err := s.awaitReports(ctx, 1, func() error {
		_, err := s.output(ctx, t.argv(fmt.Sprintf(t.restartLine, s.services[0].name)))
		return err
	})
	return took, err
}
