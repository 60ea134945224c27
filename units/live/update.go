package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"syscall"
	"time"

	"kranz/units/state"
)

// Record reads a target's record as it was last saved. A target that has none,
// or a damaged one, gets an empty record.
func (rt *Runtime) Record(key string) *Record {
	r := &Record{}
	if readJSON(rt.TargetPath(key, "record.json"), r) != nil {
		return &Record{}
	}
	return r
}

// Update changes a target's record under its lock, after folding in whatever
// its unit's hooks have left. Every transition goes through here: it is where
// runs and changes reach the lasting state, and waiters are woken. Change may be nil.
func (rt *Runtime) Update(key string, change func(*Record) error) (*Record, error) {
	for {
		r, err := rt.update(key, change)
		if errors.Is(err, fs.ErrNotExist) && rt.Gone() {
			return nil, ErrGone
		}
		if !errors.Is(err, syscall.ENOSPC) || !rt.awaitRoom() {
			return r, err
		}
	}
}

// awaitRoom reports whether the file system has room again within the runtime's Patience.
func (rt *Runtime) awaitRoom() bool {
	for rt.Patience != nil {
		select {
		case <-rt.Patience:
			return false
		case <-time.After(200 * time.Millisecond):
		}
		const enoughBlocks = 16
		var stat syscall.Statfs_t
		if err := syscall.Statfs(rt.Dir, &stat); err != nil || stat.Bavail >= enoughBlocks {
			return err == nil
		}
	}
	return false
}

func (rt *Runtime) update(key string, change func(*Record) error) (*Record, error) {
	unlock, err := lock(context.Background(), rt.TargetPath(key, "lock"))
	if err != nil {
		return nil, err
	}
	defer unlock()

	r := rt.Record(key)
	if e, found := rt.readEnding(key); found {
		if err := rt.commit(key, r, func(r *Record) error { return rt.settle(r, e) }); err != nil {
			return nil, err
		}
		if err := rt.consume(key, e); err != nil {
			return nil, err
		}
	}
	if change == nil {
		return r, nil
	}
	return r, rt.commit(key, r, change)
}

func (rt *Runtime) commit(key string, r *Record, change func(*Record) error) error {
	before := r.clone()
	if err := change(r); err != nil {
		return err
	}
	if r.Live() && r.Target.Kind == state.ServiceKind {
		r.Run.Status = r.State()
	}
	if reflect.DeepEqual(before, r) {
		return nil
	}
	now, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := replace(rt.TargetPath(key, "record.json"), now, func() { rt.remember(before, r) }); err != nil {
		return err
	}
	rt.TargetBell(key).Ring()
	rt.Bell().Ring()
	rt.Tell(TargetChanged, key)
	return nil
}

// remember writes to the lasting state what a change of a record amounts to.
func (rt *Runtime) remember(before, r *Record) {
	checkout := rt.Checkout()
	newRun := r.RunNumber() != before.RunNumber()
	if r.Run != nil && (newRun || r.Live() != before.Live() || r.Run.Output != before.Run.Output) {
		rt.keep(checkout.SaveRun(*r.Run))
	}

	before.Target = r.Target
	if before.State() != r.State() || newRun || r.Live() && before.Ready != r.Ready {
		rt.keep(checkout.Record(transition(before, r)))
	}
	if r.Live() && !slices.Equal(before.DetectedPorts, r.DetectedPorts) {
		rt.keep(checkout.Record(state.Change{
			At: now(), Kind: state.ServicePorts, Service: r.Target.Name, Run: r.RunNumber(), Ports: r.DetectedPorts,
			From: portList(before.DetectedPorts), To: portList(r.DetectedPorts),
			Summary: fmt.Sprintf("%s listens on %s", r.Target, portList(r.DetectedPorts)),
		}))
	}
}

func transition(before, r *Record) state.Change {
	c := state.Change{At: now(), From: string(before.State()), To: string(r.State())}
	word := c.To
	if r.Target.Kind == state.ActionKind {
		c.Kind, c.Action = state.ActionState, r.Target.String()
	} else {
		c.Kind, c.Service, c.Phase = state.ServiceState, r.Target.Name, string(r.Phase())
		word = c.Phase
	}
	// A request is not yet a run, and must not wear the number or the cause of the last.
	if r.Run != nil && (r.Live() || before.Live() || r.RunNumber() != before.RunNumber()) {
		c.Run, c.PID, c.ExitCode, c.Cause = r.Run.Number, r.Run.PID, r.Run.ExitCode, r.Run.Cause
	}
	c.Summary = fmt.Sprintf("%s: %s", r.Target, word)
	if c.Cause != nil {
		c.Summary += ", " + c.Cause.Message
	}
	return c
}

func portList(ports []int) string {
	if len(ports) == 0 {
		return "no port"
	}
	list, _ := json.Marshal(ports)
	return string(bytes.Trim(list, "[]"))
}
