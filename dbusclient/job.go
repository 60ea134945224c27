package dbusclient

import (
	"context"
	"path"
	"strconv"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// Results of a job. systemd has a few more, such as "timeout" and "dependency".
const (
	JobDone     = "done"
	JobFailed   = "failed"
	JobCanceled = "canceled"
)

// jobPoll is how often Wait checks for a job whose end may go unannounced,
// as it does on the session bus while systemd executes itself again.
const jobPoll = time.Second

// Job is a queued start, stop or restart. It need not be waited for.
type Job struct {
	conn *Conn
	unit string
	stop bool
	path dbus.ObjectPath

	once   sync.Once
	done   chan struct{}
	result string
}

// submit calls a method that queues a job for unit and answers with its path.
func (c *Conn) submit(ctx context.Context, verb, method, unit string, args ...any) (*Job, error) {
	job := &Job{conn: c, unit: unit, stop: method == "StopUnit", done: make(chan struct{})}
	err := c.do(ctx, func(l *link) error {
		// A short job can end before we have read its path off the reply.
		l.jobs.watch(job)
		var path dbus.ObjectPath
		err := l.call(ctx, managerPath, managerInterface+"."+method, append([]any{unit}, args...), &path)
		if err != nil {
			l.jobs.forget(job)
		}
		l.jobs.identify(job, path)
		return err
	})
	if err != nil {
		return nil, failure(verb, unit, err)
	}
	return job, nil
}

// Wait returns the job's result once it has ended. Giving up does not cancel
// the job. If it ended while the connection was down, the result is inferred
// from the state of the unit.
func (j *Job) Wait(ctx context.Context) (result string, err error) {
	poll := time.NewTicker(jobPoll)
	defer poll.Stop()
	j.conn.mu.Lock()
	current := j.conn.link
	j.conn.mu.Unlock()
	for !j.ended() {
		if current.jobs.has(j) {
			select {
			case <-j.done:
				continue
			case <-ctx.Done():
				return "", context.Cause(ctx)
			case <-current.bus.Context().Done():
			case <-poll.C:
			}
		}
		if current, err = j.check(ctx); err != nil && !j.ended() {
			return "", failure("wait for", j.unit, err)
		}
	}
	return j.result, nil
}

// check watches for the job's end on the link that it returns, and ends the
// job if systemd no longer has it.
func (j *Job) check(ctx context.Context) (current *link, err error) {
	id, err := strconv.ParseUint(path.Base(string(j.path)), 10, 32)
	if err != nil {
		return nil, err
	}
	err = j.conn.do(ctx, func(l *link) error {
		current = l
		l.jobs.watch(j)
		return l.call(ctx, managerPath, managerInterface+".GetJob", []any{uint32(id)})
	})
	if errorName(err) != systemdName+".NoSuchJob" {
		return current, err
	}
	current.jobs.forget(j)
	if j.ended() {
		return current, nil
	}
	var state string
	if err := j.conn.Property(ctx, j.unit, "Unit", "ActiveState", &state); err != nil {
		return current, err
	}
	j.end(inferResult(j.stop, state))
	return current, nil
}

// inferResult takes an inactive unit for started, as a oneshot that succeeds is.
func inferResult(stop bool, activeState string) string {
	switch {
	case stop && activeState != "inactive" && activeState != "failed":
		return JobCanceled
	case !stop && (activeState == "failed" || activeState == "activating"):
		return JobFailed
	case !stop && activeState == "deactivating":
		return JobCanceled
	}
	return JobDone
}

func (j *Job) end(result string) {
	j.once.Do(func() {
		j.result = result
		close(j.done)
	})
}

func (j *Job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// jobTable hands the JobRemoved signals of one link to the jobs they are
// about. It holds a job only until that ends, and never blocks the link.
type jobTable struct {
	mu sync.Mutex
	// jobs has, for each, the results of its unit's jobs that have ended since it was added.
	jobs map[*Job]map[dbus.ObjectPath]string
}

// DeliverSignal implements dbus.SignalHandler.
func (t *jobTable) DeliverSignal(iface, member string, signal *dbus.Signal) {
	var (
		id           uint32
		path         dbus.ObjectPath
		unit, result string
	)
	if iface != managerInterface || member != "JobRemoved" || dbus.Store(signal.Body, &id, &path, &unit, &result) != nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	// Requests that systemd merges share one path.
	for job, results := range t.jobs {
		if job.unit == unit {
			results[path] = result
			t.endIfRemoved(job)
		}
	}
}

func (t *jobTable) endIfRemoved(job *Job) {
	if result, ok := t.jobs[job][job.path]; ok {
		job.end(result)
		delete(t.jobs, job)
	}
}

func (t *jobTable) watch(job *Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs[job] = map[dbus.ObjectPath]string{}
}

// identify gives a watched job its path.
func (t *jobTable) identify(job *Job, path dbus.ObjectPath) {
	t.mu.Lock()
	defer t.mu.Unlock()
	job.path = path
	t.endIfRemoved(job)
}

func (t *jobTable) forget(job *Job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.jobs, job)
}

func (t *jobTable) has(job *Job) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.jobs[job] != nil
}

func (t *jobTable) pending() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.jobs)
}
