package units

import (
	"context"
	"errors"
	"time"

	"kranz/dbusclient"
)

// finish returns a function that waits for the job of a call to systemd.
func finish(ctx context.Context) func(*dbusclient.Job, error) error {
	return func(job *dbusclient.Job, err error) error {
		if err != nil {
			return err
		}
		result, err := job.Wait(ctx)
		if err == nil && result != dbusclient.JobDone {
			err = jobResult(result)
		}
		return err
	}
}

// jobResult is a job that ended in another way than done.
type jobResult string

func (r jobResult) Error() string { return "systemd reports " + string(r) }

// stopUnit returns once a unit has stopped, or another job has taken its stop's place.
func stopUnit(ctx context.Context, conn *dbusclient.Conn, unit string) error {
	return stopped(finish(ctx)(conn.Stop(ctx, unit)))
}

// stopped drops the errors of a stop that leave nothing to do.
func stopped(err error) error {
	if _, replaced := errors.AsType[jobResult](err); replaced || errors.Is(err, dbusclient.ErrNoSuchUnit) {
		return nil
	}
	return err
}

// retry repeats the creation of units for a few seconds while their namesakes
// are in the way: systemd unloads a stopped unit a moment after its job ends.
func retry(create func() error) error {
	for attempt := 1; ; attempt++ {
		err := create()
		if !errors.Is(err, dbusclient.ErrUnitExists) && !errors.Is(err, dbusclient.ErrConflict) || attempt == 40 {
			return err
		}
		time.Sleep(time.Duration(attempt) * 5 * time.Millisecond)
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
