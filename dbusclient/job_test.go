package dbusclient_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

func TestConcurrentJobsGetTheirOwnResults(t *testing.T) {
	f := newFixture(t)
	var group errgroup.Group
	for i := range 30 {
		unit := f.service(strconv.Itoa(i), fmt.Sprint("exit ", i%2), oneshot, prop("CollectMode", "inactive-or-failed"))
		group.Go(func() error {
			job, err := f.Create(f.ctx, unit)
			if err != nil {
				return err
			}
			if result, err := job.Wait(f.ctx); err != nil || result != []string{"done", "failed"}[i%2] {
				return fmt.Errorf("%s: got %q, %v", unit.Name, result, err)
			}
			return nil
		})
	}
	must(t, group.Wait())
}

func TestMergedAndReplacedJobs(t *testing.T) {
	f := newFixture(t)
	unit := f.service("", forever, oneshot)
	first, err := f.Create(f.ctx, unit)
	must(t, err)
	second, err := f.Start(f.ctx, unit.Name)
	must(t, err)
	f.done(f.Stop(f.ctx, unit.Name))
	equal(t, "first start", f.result(first, nil), dbusclient.JobCanceled)
	equal(t, "second start", f.result(second, nil), dbusclient.JobCanceled)
}

func TestJobsThatNobodyWaitsForAreForgotten(t *testing.T) {
	f := newFixture(t)
	for i := range 5 {
		_, err := f.Create(f.ctx, f.service(strconv.Itoa(i), gated, oneshot))
		must(t, err)
	}
	f.open()
	harness.Eventually(t, "the jobs to be forgotten", func() bool { return f.Held() == 0 })
}

func TestGivingUpLeavesTheJobRunning(t *testing.T) {
	f := newFixture(t)
	job, err := f.Create(f.ctx, f.service("", gated, oneshot))
	must(t, err)
	cancelled, cancel := context.WithCancel(f.ctx)
	cancel()
	_, err = job.Wait(cancelled)
	is(t, err, context.Canceled)
	f.open()
	f.done(job, nil)
}

func TestCloseEndsAWait(t *testing.T) {
	f := newFixture(t)
	other := connect(t, f.manager)
	job, err := other.Create(f.ctx, f.service("", forever, oneshot))
	must(t, err)
	go other.Close()
	if result, err := job.Wait(f.ctx); err == nil {
		t.Errorf("got result %q", result)
	}
}

func TestJobThatEndsWhileDisconnected(t *testing.T) {
	f := newFixture(t)
	good, bad := f.service("good", gated, oneshot), f.service("bad", gated+"; exit 1", oneshot)
	goodJob, err := f.Create(f.ctx, good)
	must(t, err)
	badJob, err := f.Create(f.ctx, bad)
	must(t, err)
	f.Drop()
	f.open()
	watcher := connect(t, f.manager)
	watcher.await(good.Name, "gone")
	watcher.await(bad.Name, "failed")
	f.done(goodJob, nil)
	equal(t, "failing job", f.result(badJob, nil), dbusclient.JobFailed)
}
