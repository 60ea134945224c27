package launcher

import (
	"cmp"
	"context"
	"time"

	"kranz/units/record"
)

// passGates waits until all dependencies meet their conditions at once, and fails as soon as any cannot.
func (l *launcher) passGates(ctx context.Context) error {
	if !l.record.Request.WaitsForDependencies() {
		return nil
	}
	for unmet := l.spec.Gates; len(unmet) > 0; {
		// Each waiter hears of one dependency, or a large start would wake all of them
		// for every change. The others are looked at now and then.
		first := unmet[0]
		shown := false
		err := l.AwaitRecord(ctx, first.Key, func() (done bool, again time.Duration, err error) {
			unmet, again, err = l.checkGates(ctx, l.spec.Gates)
			if err != nil || len(unmet) == 0 || unmet[0] != first {
				return true, 0, err
			}
			if !shown {
				shown = true
				_, err = l.advance(ctx, record.LauncherWaits{For: first.Service})
			}
			if len(l.spec.Gates) > 1 {
				again = gatePoll
			}
			return false, again, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// gatePoll is how often a launcher looks at what will not wake it.
const gatePoll = 100 * time.Millisecond

// checkGates is unmetGates, but it records a refusal under the runtime's lock. Otherwise a
// start that tries the dependency again could take this service for one still waiting.
func (l *launcher) checkGates(ctx context.Context, gates []record.Gate) (unmet []record.Gate, again time.Duration, err error) {
	unmet, again, err = l.unmetGates(ctx, gates)
	if err == nil {
		return unmet, again, nil
	}
	unlock, err := l.Lock(ctx)
	if err != nil {
		return nil, 0, err
	}
	defer unlock()
	unmet, again, err = l.unmetGates(ctx, gates)
	if err == nil {
		return unmet, again, nil
	}
	return nil, 0, cmp.Or(l.refuse(ctx, err), errWithdrawn)
}

// unmetGates returns the gates that have yet to be passed, and when to look again if nothing will wake the launcher.
func (l *launcher) unmetGates(ctx context.Context, gates []record.Gate) (unmet []record.Gate, again time.Duration, err error) {
	for _, gate := range gates {
		dependency := l.Record(gate.Key)
		prospect := dependency.Admits(gate)
		switch {
		case prospect != record.Never:
		case l.isStarting(ctx, dependency):
			prospect = record.NotYet
			again = gatePoll
		default:
			// Its new launcher may have come and said so while systemd was being asked.
			dependency = l.Record(gate.Key)
			prospect = dependency.Admits(gate)
		}
		switch prospect {
		case record.Never:
			return nil, 0, refusal{*dependency.Blocking(gate.Service)}
		case record.NotYet:
			unmet = append(unmet, gate)
		}
	}
	return unmet, again, nil
}

// isStarting reports whether systemd is starting a dependency whose record does
// not say so, as in the middle of `systemctl restart`.
func (l *launcher) isStarting(ctx context.Context, dependency *record.Record) bool {
	if !dependency.MayBeStartingUnseen() {
		return false
	}
	unit, _ := l.Unit(ctx, dependency.Unit) // if systemd does not answer, the record decides
	return unit.JobType == "start" || unit.JobType == "restart" || unit.ActiveState == "activating"
}
