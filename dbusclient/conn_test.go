package dbusclient_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"kranz/contrib/harness"
	"kranz/dbusclient"
)

// Without care, about half of these hang on the private socket.
func TestFirstCallIsAlwaysAnswered(t *testing.T) {
	f := newFixture(t)
	stored, err := json.Marshal(f.manager)
	must(t, err)
	var m dbusclient.Manager
	must(t, json.Unmarshal(stored, &m))
	for range 200 {
		conn, err := m.Dial(f.ctx)
		must(t, err)
		_, err = conn.Version(f.ctx)
		conn.Close()
		must(t, err)
	}
}

func TestDialFallsBackOnThePrivateSocket(t *testing.T) {
	f := newFixture(t)
	must(t, os.Symlink(filepath.Join(f.manager.RuntimeDir, "systemd"), filepath.Join(f.dir, "systemd")))
	direct := connect(t, dbusclient.Manager{RuntimeDir: f.dir})
	direct.done(direct.Create(f.ctx, f.service("", "true", oneshot)))

	harness.Eventually(t, "the idle link to close", func() bool { return !direct.HearsEverySignal() })
	direct.done(direct.Create(f.ctx, f.service("again", "true", oneshot)))
}

// It does not run beside other tests, whose systemctl would be cut off.
func TestCallsAndWaitsSurviveReexec(t *testing.T) {
	f := connect(t, harness.Manager(t))
	job, err := f.Create(f.ctx, f.service("", gated, oneshot))
	must(t, err)
	t.Cleanup(f.open)

	busy, rest := context.WithCancel(f.ctx)
	defer rest()
	var group errgroup.Group
	var result string
	group.Go(func() (err error) {
		result, err = job.Wait(f.ctx)
		return err
	})
	group.Go(func() error {
		for busy.Err() == nil {
			if _, err := f.Version(f.ctx); err != nil {
				return err
			}
		}
		return nil
	})
	for range 3 {
		f.reexec()
		equal(t, "state", f.state(f.prefix+".service"), "activating")
	}
	rest()
	f.open()
	must(t, group.Wait())
	equal(t, "result", result, dbusclient.JobDone)
}

func TestContextInterruptsASilentPeer(t *testing.T) {
	t.Parallel()
	dir := harness.TempDir(t)
	listener, err := net.Listen("unix", filepath.Join(dir, "bus"))
	must(t, err)
	defer func() { must(t, listener.Close()) }()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		if peer, err := listener.Accept(); err == nil {
			context.AfterFunc(t.Context(), func() { _ = peer.Close() })
		}
	}()
	_, err = dbusclient.Manager{RuntimeDir: dir}.Dial(ctx)
	is(t, err, context.Canceled)
}

func TestDialAfterLogout(t *testing.T) {
	t.Parallel()
	_, err := dbusclient.Manager{RuntimeDir: filepath.Join(harness.TempDir(t), "gone")}.Dial(t.Context())
	if _, ok := errors.AsType[*dbusclient.UnavailableError](err); !ok {
		t.Errorf("got %v", err)
	}
}
