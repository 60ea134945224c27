package probe

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"kranz/translate/config"
)

// play runs a schedule on a simulated clock, begun 1s after the service, and
// returns what was reported within span. up says when an attempt passes.
func play(t *testing.T, p config.Probe, eager bool, from Status, span time.Duration, up func(time.Duration) bool) (times []time.Duration, statuses []Status) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		if from.Passed {
			from.LastAttempt = started
		}
		ctx, cancel := context.WithTimeout(t.Context(), span)
		defer cancel()
		time.Sleep(time.Second)
		try := func(context.Context) error {
			if up(time.Since(started)) {
				return nil
			}
			return Fail(ConnectionRefused, "")
		}
		Run(ctx, try, p, eager, from, started, func(s Status) {
			times, statuses = append(times, s.LastAttempt.Sub(started)), append(statuses, s)
		})
	})
	return times, statuses
}

func TestEagerAttemptsLagLittleAndBackOff(t *testing.T) {
	for _, c := range []struct {
		kind       config.ProbeType
		opens, lag time.Duration
		attempts   int
	}{
		{config.HTTPProbe, 1303 * time.Millisecond, 15 * time.Millisecond, 40},
		{config.TCPProbe, time.Minute, 600 * time.Millisecond, 500},
		{config.TCPProbe, time.Hour, 5 * time.Second, 1400},
		{config.CommandProbe, 3 * time.Second, 300 * time.Millisecond, 20},
	} {
		p := config.Probe{Type: c.kind, Interval: 5 * time.Second}
		times, statuses := play(t, p, true, Status{}, c.opens+11*time.Second, func(at time.Duration) bool { return at >= c.opens })
		first := slices.IndexFunc(statuses, func(s Status) bool { return s.Passing })
		if times[first]-c.opens > c.lag || first > c.attempts || times[first+1]-times[first] != p.Interval {
			t.Errorf("%+v: attempt %d passed at %v, and the next came at %v", c, first, times[first], times[first+1])
		}
	}
}

func TestThresholdClearsAndOnePassRestores(t *testing.T) {
	p := config.Probe{InitialDelay: 2 * time.Second, Interval: 10 * time.Second, FailureThreshold: 2}
	script := []bool{false, true, false, false, false, true}
	attempts := 0
	times, statuses := play(t, p, false, Status{Passing: true}, time.Minute, func(time.Duration) bool {
		attempts++
		return attempts > len(script) || script[attempts-1]
	})
	// One that has passed and is failing is tried more often.
	due := []time.Duration{2, 12, 22, 32, 33, 34}
	for i, want := range []Status{
		{Passing: true, LastError: ConnectionRefused, ConsecutiveFailures: 1},
		{Passing: true, Passed: true},
		{Passing: true, Passed: true, LastError: ConnectionRefused, ConsecutiveFailures: 1},
		{Passed: true, LastError: ConnectionRefused, ConsecutiveFailures: 2},
		{Passed: true, LastError: ConnectionRefused, ConsecutiveFailures: 3},
		{Passing: true, Passed: true},
	} {
		want.LastAttempt = statuses[i].LastAttempt
		if statuses[i] != want || times[i] != due[i]*time.Second {
			t.Errorf("attempt %d at %v: got %+v, want %+v", i, times[i], statuses[i], want)
		}
	}
}

func TestResumedRunKeepsItsCountAndPace(t *testing.T) {
	p := config.Probe{Interval: 5 * time.Second, FailureThreshold: 3}
	from := Status{Passing: true, Passed: true, ConsecutiveFailures: 2}
	times, statuses := play(t, p, true, from, 6500*time.Millisecond, func(time.Duration) bool { return false })
	if !slices.Equal(times, []time.Duration{5 * time.Second, 6 * time.Second}) || statuses[0].Passing {
		t.Errorf("got %+v at %v", statuses, times)
	}
}

func TestInterruptedAttemptIsNotReported(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	try := func(context.Context) error { cancel(); return ctx.Err() }
	Run(ctx, try, config.Probe{}, true, Status{}, time.Now(), func(s Status) { t.Errorf("reported %+v", s) })
}
