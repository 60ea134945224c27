package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"kranz/translate"
	"kranz/translate/config"
	"kranz/units/history"
	"kranz/units/linux/datadir"
	"kranz/units/linux/filewatch"
	"kranz/units/live"
	"kranz/units/plan"
	"kranz/units/record"
)

// This file gathers the facts by which plan decides whether a task runs.

// disk is the plan.Disk of one look at a checkout. It reads a task's inputs, and looks for a directory, once.
type disk struct {
	state       history.Checkout
	directory   string
	facts       sync.Map
	directories sync.Map
}

func (d *disk) LastRun(key string) *record.Run { return d.state.NewestRun(key) }

func (d *disk) HasData(s *config.Service) bool {
	return s.DataDir == "" || datadir.Generation(s.DataDir) != ""
}

func (d *disk) HasDirectory(path string) bool {
	exists, known := d.directories.Load(path)
	if !known {
		info, err := os.Stat(path)
		exists = err == nil && info.IsDir()
		d.directories.Store(path, exists)
	}
	return exists.(bool)
}

func (d *disk) Task(s *config.Service) plan.TaskFacts {
	id := translate.Fingerprint(s.Name, s.OwnDigest, s.Context.Dir, s.Tracking, s.DataDirs)
	facts, known := d.facts.Load(id)
	if !known {
		facts = d.gather(s)
		d.facts.Store(id, facts)
	}
	return facts.(plan.TaskFacts)
}

func (d *disk) gather(s *config.Service) plan.TaskFacts {
	key := translate.ServiceKey(s.Name)
	then, _ := d.state.Basis(key) // without it the task runs again
	now := basisOf(s, d.directory, d.state, then)
	if maps.Equal(now.Inputs, then.Inputs) && !maps.Equal(now.Stamps, then.Stamps) {
		// A file that was only touched, as by a change of branch and back, need not be read at the next look.
		_ = d.state.UpdateBasis(key, func(b *record.Basis) { // it only saves time
			if maps.Equal(b.Inputs, now.Inputs) {
				b.Stamps = now.Stamps
			}
		})
	}
	facts := plan.TaskFacts{Then: then, Now: now}
	for _, output := range s.OutputPaths() {
		if _, err := os.Stat(output); err != nil {
			facts.Missing = append(facts.Missing, config.RelativePath(d.directory, output))
		}
	}
	return facts
}

// basisOf returns what a run of a task would be made from now. It reads only the inputs whose stamps differ from those of an earlier one.
func basisOf(s *config.Service, checkout string, state history.Checkout, earlier record.Basis) record.Basis {
	b := record.Basis{Definition: s.OwnDigest, Inputs: map[string]string{}, Stamps: map[string]string{}, Data: map[string]string{}}
	for name, dir := range s.DataDirs {
		if dir != "" {
			b.Data[name] = datadir.Generation(dir)
			continue
		}
		containers, _ := state.Containers() // without its history the task runs again
		b.Data[name] = containers.Generations[name]
	}
	if s.Tracking == nil {
		return b
	}
	files, _ := filewatch.List(s.Context.Dir, s.Tracking.Inputs, s.Tracking.Outputs) // the loader has checked the patterns
	for path, info := range files {
		name := strings.ToValidUTF8(config.RelativePath(checkout, path), "?") // JSON would change it
		b.Stamps[name] = stampOf(info)
		b.Inputs[name] = earlier.Inputs[name]
		if b.Stamps[name] == "" || b.Stamps[name] != earlier.Stamps[name] {
			b.Inputs[name] = digestOf(path)
		}
	}
	return b
}

// stampOf is "" for a file that has changed so lately that a further write could leave its ctime as it is.
func stampOf(info fs.FileInfo) string {
	const coarsestClock = time.Second
	changed := time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
	if time.Since(changed).Abs() < coarsestClock {
		return ""
	}
	return strconv.FormatInt(info.Size(), 10) + "@" + strconv.FormatInt(changed.UnixNano(), 10)
}

func digestOf(path string) string {
	sum := sha256.New()
	file, err := os.Open(path)
	if err == nil {
		_, err = io.Copy(sum, file)
		_ = file.Close() // it is only read
	}
	if err != nil {
		return "unreadable"
	}
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// PrepareRun makes a service's data directory, and writes down what the run of a task is made from. It is called
// once the run has its number, so that history says how it ended, and before the command, so that an edit meanwhile counts as a change.
func (e *Engine) PrepareRun(spec *live.Spec) error {
	s := spec.Service
	if s.DataDir != "" {
		if _, err := datadir.Prepare(s.DataDir); err != nil {
			return err
		}
	}
	if s.Tracking == nil && s.DataDirs == nil {
		return nil
	}
	for _, dir := range s.DataDirs {
		if dir != "" && datadir.Generation(dir) != "" {
			_, _ = datadir.Prepare(dir) // this notes that it holds something, as its service's next start would
		}
	}
	key := spec.Definition.Target.Key()
	earlier, _ := e.Checkout().Basis(key) // it only saves time
	now := basisOf(s, spec.Directory, e.Checkout(), earlier)
	if err := e.Checkout().UpdateBasis(key, func(b *record.Basis) { *b = now }); err != nil {
		return fmt.Errorf("cannot write down its inputs: %w", err)
	}
	return nil
}

// PrepareData makes the data directory of a service that does not run, for an action or a command of the user's. The service may be nil.
func PrepareData(snap *plan.Snapshot, s *config.Service) error {
	if s == nil || s.DataDir == "" || snap.Record(record.ServiceTarget(s.Name)).Live() {
		return nil
	}
	_, err := datadir.Prepare(s.DataDir)
	return err
}
