package monitor

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/linux/proc"
	"kranz/units/live"
	"kranz/units/record"
)

// task names something that the monitor does, in words that read after "the monitor cannot".
type task string

// The tasks that several files name.
const (
	recordEvent task = "record what it sees"
	openFiles   task = "open more files"
	endRuntime  task = "take the runtime down"
)

// failures is what the monitor has tried in vain. Nobody is there to repeat it, so it is tried
// again, and stays in the monitor's status until it has worked. It is safe for concurrent use.
type failures struct {
	save func(live.MonitorStatus) error
	// changed is called when a task begins or ceases to fail.
	changed func()

	mu     sync.Mutex
	status live.MonitorStatus
	// failing is oldest first.
	failing []failure
}

type failure struct {
	task task
	// subject tells apart the attempts at one task, such as those for two services.
	subject any
	err     error
}

func newFailures(rt *live.Runtime) (*failures, error) {
	save, err := rt.OpenMonitorStatus()
	return &failures{save: save, changed: rt.Wakeup().Wake, status: live.MonitorStatus{PID: os.Getpid(), CatchingUp: true}}, err
}

// note takes the outcome of an attempt that its caller will repeat.
func (f *failures) note(t task, subject any, err error) {
	if isEnding(err) {
		err = nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	at := slices.IndexFunc(f.failing, func(old failure) bool { return old.task == t && old.subject == subject })
	switch {
	case at < 0 && err == nil:
		return
	case at < 0:
		f.failing = append(f.failing, failure{t, subject, err})
	case err == nil:
		f.failing = slices.Delete(f.failing, at, at+1)
	default:
		f.failing[at].err = err
	}
	before := f.status.Failures
	f.status.Failures = oldestOfEachTask(f.failing)
	report(f.save(f.status))
	if len(f.status.Failures) > len(before) {
		log.Printf("cannot %s: %v", t, err)
	}
	if len(f.status.Failures) != len(before) {
		f.changed()
	}
}

// oldestOfEachTask keeps forty streams that miss one journal from being forty findings.
func oldestOfEachTask(failing []failure) (oldest []record.MonitorFailure) {
	const maxError = 400
	for _, f := range failing {
		if !slices.ContainsFunc(oldest, func(o record.MonitorFailure) bool { return o.Task == string(f.task) }) {
			text, _, _ := strings.Cut(f.err.Error(), "\n")
			oldest = append(oldest, record.MonitorFailure{Task: string(f.task), Error: text[:min(len(text), maxError)]})
		}
	}
	return oldest
}

// retry calls try until it succeeds, the runtime is gone or ctx ends. The longer it has failed, the longer the pauses.
func (f *failures) retry(ctx context.Context, t task, try func() error) {
	const longestPause = 15 * time.Second
	began := time.Now()
	defer f.note(t, &began, nil)
	for {
		err := try()
		if err == nil || errors.Is(err, live.ErrGone) {
			return
		}
		f.note(t, &began, err)
		if live.Pause(ctx, min(max(tick, time.Since(began)/4), longestPause)) != nil {
			return
		}
	}
}

// setStatus changes what the monitor says of itself.
func (f *failures) setStatus(change func(*live.MonitorStatus)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.status)
	report(f.save(f.status))
}

// markAlive says in the status that the monitor's loop still turns.
func (f *failures) markAlive() {
	f.setStatus(func(s *live.MonitorStatus) { s.AliveAt = uint64(proc.Monotonic().Microseconds()) })
}

// checkDescriptors fails if the monitor is about to run out of descriptors. A port
// that then seems closed, or a probe that then fails, says nothing about a service.
func checkDescriptors() error {
	const spare = 16
	var limit unix.Rlimit
	lowestFree, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = errors.Join(unix.Close(lowestFree), unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	}
	if err == nil && uint64(lowestFree+spare) > limit.Cur {
		return unix.EMFILE
	}
	return err
}

// withDescriptors calls look, and again for as long as descriptors were short before or after it.
func (f *failures) withDescriptors(ctx context.Context, look func()) {
	f.retry(ctx, openFiles, func() error {
		if err := checkDescriptors(); err != nil {
			return err
		}
		look()
		return checkDescriptors()
	})
}

// report logs an error, unless it only says that the monitor is ending.
func report(err error) {
	if err != nil && !isEnding(err) {
		log.Print(err)
	}
}

func isEnding(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, live.ErrGone)
}
