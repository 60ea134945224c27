package live

import (
	"path"
	"slices"
	"sync"

	"kranz/translate"
	"kranz/units/linux/proc"
	"kranz/units/record"
)

// Record reads a target's record as it was last saved. One that is damaged or
// missing is rebuilt from the target's spec and its history.
func (rt *Runtime) Record(key string) *record.Record {
	r, _ := rt.ReadRecord(key) // one that cannot be read says that nothing has happened
	return r
}

// ReadRecord is Record for a caller that acts on the answer. It fails if descriptors have run out.
func (rt *Runtime) ReadRecord(key string) (*record.Record, error) {
	r, _, err := rt.readRecord(key)
	return r, err
}

// Records returns the record of each target that has one, by key.
func (rt *Runtime) Records() map[string]*record.Record {
	const perGoroutine = 32
	records := map[string]*record.Record{}
	var mu sync.Mutex
	var reading sync.WaitGroup
	for keys := range slices.Chunk(rt.Keys(), perGoroutine) {
		reading.Go(func() {
			for _, key := range keys {
				if r := rt.Record(key); r.Target.Kind != "" {
					mu.Lock()
					records[key] = r
					mu.Unlock()
				}
			}
		})
	}
	reading.Wait()
	return records
}

func (rt *Runtime) readRecord(key string) (r *record.Record, stored bool, err error) {
	r = &record.Record{}
	err = readJSON(rt.TargetPath(key, recordFile), r)
	if err == nil && r.Valid() && r.Target.Key() == key {
		return r, true, nil
	}
	if outOfDescriptors(err) {
		return record.New(record.Target{}), false, err // the file may be sound, and must not be rebuilt
	}
	if exists(rt.TargetPath(key, specFile)) {
		if spec, err := rt.Spec(key); err == nil {
			return rt.restore(spec.Definition), false, nil
		}
	}
	return record.New(record.Target{}), false, nil
}

func (rt *Runtime) restore(d record.Definition) *record.Record {
	last := rt.Checkout().NewestRun(d.Target.Key())
	if last != nil && !rt.Began(*last) {
		last = nil
	}
	var unit, cgroup string
	if last != nil && rt.Owns(proc.Cgroup(last.PID)) {
		cgroup = proc.Cgroup(last.PID)
	}
	switch {
	case d.Target.Kind == record.ActionKind && last != nil:
		unit = translate.JobUnit(rt.Name, translate.RoleAction, d.Target.String(), last.Number)
	case d.Target.Kind == record.ServiceKind && !d.Rules.Detached:
		unit = translate.ServiceUnit(rt.Name, d.Target.Name)
	case cgroup != "":
		unit = path.Base(cgroup)
	}
	return record.Restore(d, unit, last, cgroup)
}

// EnsureSpec gives a target that has lost all its files a spec, from which its record is rebuilt.
func (rt *Runtime) EnsureSpec(spec *Spec) error {
	key := spec.Definition.Target.Key()
	if readJSON(rt.TargetPath(key, specFile), &Spec{}) == nil {
		return nil
	}
	if err := rt.makeTargetDir(key); err != nil {
		return err
	}
	return writeJSON(rt.TargetPath(key, specFile), spec)
}
