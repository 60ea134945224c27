package report

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"kranz/translate/config"
	"kranz/units/command"
	"kranz/units/linux/ports"
	"kranz/units/plan"
	"kranz/units/record"
)

// probeAfresh tries each running service's ports and probes now, and returns the error of each, or "".
// The monitor asks only now and then, and lets a few failures pass. A pass is put on record at once.
func (obs *Observation) probeAfresh(ctx context.Context, services []*plan.Service) []string {
	failures := make([]string, len(services))
	listeners, listErr := ports.Listening()
	var probes errgroup.Group
	probes.SetLimit(16)
	for i, s := range services {
		r := s.Record
		for _, port := range r.Watched {
			open := slices.ContainsFunc(listeners, func(l ports.Listener) bool { return l.Port == port })
			if listErr == nil && !open && slices.Contains(r.Listening, port) {
				failures[i] = "port " + record.PortWords([]int{port}) + " is closed"
			}
		}
		if r.State == record.Running && r.WasReady() && failures[i] == "" {
			probes.Go(func() error {
				failures[i] = obs.tryProbes(ctx, s)
				return nil
			})
		}
	}
	_ = probes.Wait() // each has its own result
	return failures
}

// tryProbes gives the service its new record if a probe has begun to pass.
func (obs *Observation) tryProbes(ctx context.Context, s *plan.Service) (failure string) {
	for check, p := range map[record.Check]*config.Probe{record.Readiness: s.InForce.Readiness, record.Liveness: s.InForce.Liveness} {
		// Only the monitor can try a container's. It does so each second, and lets no failure pass.
		if p == nil || p.Type == config.ContainerProbe {
			continue
		}
		spec, err := obs.Runtime.Spec(s.Key())
		if err != nil {
			return err.Error()
		}
		run := s.Record.RunNumber()
		target, err := command.ProbeTarget(obs.Runtime, spec, *p, run)
		target.Detected = s.Record.DetectedPorts
		if err == nil {
			err = target.Try(ctx)
		}
		if err != nil {
			failure = spec.Mask(err.Error())
		} else if s.Record.Phase() == record.PhaseUnhealthy {
			if r, err := obs.Runtime.Fire(ctx, s.Key(), record.ProbePassed{InRun: record.InRun(run), Check: check}); err == nil {
				s.Record = r
			}
		}
	}
	return failure
}
