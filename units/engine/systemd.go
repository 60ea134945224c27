package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"kranz/dbusclient"
)

// Systemd is a connection that is made when it is first needed. The zero value is ready.
type Systemd struct {
	mu   sync.Mutex
	conn *dbusclient.Conn
}

// Conn returns the connection to a manager. A process only ever meets one.
func (s *Systemd) Conn(m dbusclient.Manager) *dbusclient.Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn == nil {
		s.conn = m.Conn()
	}
	return s.conn
}

// Close disconnects, until the next call.
func (s *Systemd) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}

// Units is one listing of systemd's units, by name.
type Units map[string]dbusclient.UnitStatus

// List asks systemd which units it has. An embedded manager that has exited has none.
func (s *Systemd) List(ctx context.Context, m dbusclient.Manager, patterns ...string) (Units, error) {
	listed, err := s.Conn(m).List(ctx, patterns...)
	if err != nil && !exited(m) {
		return nil, err
	}
	units := make(Units, len(listed))
	for _, u := range listed {
		units[u.Name] = u
	}
	return units, nil
}

// MainPID returns 0 for a unit that has no main process, or is gone.
func (s *Systemd) MainPID(ctx context.Context, m dbusclient.Manager, unit string) int {
	var pid uint32
	_ = s.Conn(m).Property(ctx, unit, "Service", "MainPID", &pid) // on an error pid stays 0
	return int(pid)
}

func exited(m dbusclient.Manager) bool {
	_, err := dbusclient.Locate()
	return m.Embedded && errors.Is(err, dbusclient.ErrNotRunning)
}

// Busy reports whether a unit runs or has a job.
func (u Units) Busy(name string) bool {
	s, ok := u[name]
	return ok && (s.JobType != "" || s.ActiveState != "inactive" && s.ActiveState != "failed")
}

// Ending reports whether a unit is on its way down.
func (u Units) Ending(name string) bool {
	return u[name].JobType == "stop" || u[name].ActiveState == "deactivating"
}

// awaitJob returns a function that waits for the job of a call to systemd.
func awaitJob(ctx context.Context) func(*dbusclient.Job, error) error {
	return func(job *dbusclient.Job, err error) error {
		if err != nil {
			return err
		}
		result, err := job.Wait(ctx)
		if err == nil && result != dbusclient.JobDone {
			return jobResult(result)
		}
		return err
	}
}

// jobResult is a job that ended in another way than done.
type jobResult string

func (r jobResult) Error() string { return "systemd reports " + string(r) }

// stopUnit returns once a unit has stopped, or another job has taken its stop's place.
func stopUnit(ctx context.Context, conn *dbusclient.Conn, unit string) error {
	return unlessStopped(awaitJob(ctx)(conn.Stop(ctx, unit)))
}

// unlessStopped drops the errors of a stop that leave nothing to do.
func unlessStopped(err error) error {
	_, replaced := errors.AsType[jobResult](err)
	if replaced || errors.Is(err, dbusclient.ErrNoSuchUnit) {
		return nil
	}
	return err
}

// retry repeats the creation of units for a few seconds while their namesakes
// are in the way: systemd unloads a stopped unit a moment after its job ends.
func retry(create func() error) error {
	for attempt := 1; ; attempt++ {
		err := create()
		inTheWay := errors.Is(err, dbusclient.ErrUnitExists) || errors.Is(err, dbusclient.ErrConflict)
		if !inTheWay || attempt == 40 {
			return err
		}
		time.Sleep(time.Duration(attempt) * 5 * time.Millisecond)
	}
}
