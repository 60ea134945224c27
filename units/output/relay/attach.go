package relay

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/output/diagnose"
	"kranz/units/output/stream"
)

// attach opens a stream, takes it up where the last relay left off, and lets
// its writers begin. The caller holds the relay's lock.
func attach(relay *Relay, dir string) (_ *run, err error) {
	r := &run{relay: relay, dir: dir, changed: make(chan struct{}, 1), urgent: make(chan struct{}, 1)}
	defer func() {
		if err != nil {
			r.close()
		}
	}()
	if r.origin, err = stream.ReadOrigin(dir); err != nil {
		return nil, err
	}
	if err := relay.admit(r); err != nil {
		return nil, err
	}
	if r.notes, err = os.Open(filepath.Join(dir, stream.NotesFile)); err != nil {
		return nil, err
	}
	if r.progressFile, err = os.OpenFile(filepath.Join(dir, stream.ProgressFile), os.O_RDWR, 0); err != nil {
		return nil, err
	}
	if err := r.load(r.progressFile); err != nil {
		return nil, err
	}
	r.unfinished.Store(r.Stage != ended)
	if err := r.refreshSecrets(); err != nil {
		return nil, err
	}
	if err := r.openSpools(); err != nil {
		return nil, err
	}
	notes, err := r.notes.Stat()
	if err != nil {
		return nil, err
	}
	r.inheritedNotes = notes.Size()
	// No writer comes to a run that is being drained, so its FIFOs stay as they were left.
	r.Emptied = r.Emptied && relay.draining
	if err := r.save(r.progressFile); err != nil {
		return nil, err
	}
	return r, stream.MarkHeld(dir)
}

// maxBehind is how many runs may have begun before the output of their target's last run was stored.
const maxBehind = 32

// admit bounds the streams, and so the descriptors, that wait for a journal which is slow or away.
// A run's writers wait until its stream is attached, so a refusal is what slows a crash loop.
func (r *Relay) admit(next *run) error {
	if r.draining || stream.Held(next.dir) {
		return nil
	}
	unfinished := map[string]int{}
	total := 0
	for _, attached := range r.runs {
		if attached.unfinished.Load() {
			unfinished[attached.origin.Target]++
			total++
		}
	}
	if unfinished[next.origin.Target] > 0 && total-len(unfinished) >= maxBehind {
		return fmt.Errorf("the output of the last run of %s has yet to reach the journal", next.origin.Name)
	}
	return nil
}

// openSpools also finds what was lost since the last relay.
func (r *run) openSpools() error {
	wasHeld, lost := stream.Held(r.dir), false
	var gap [2]int64
	for i, source := range stream.Sources() {
		kept, err := r.openSpool(i, filepath.Join(r.dir, source))
		if err != nil {
			return err
		}
		s := r.spools[i]
		from, err := r.resumeAt(i)
		if err != nil {
			return err
		}
		gap[i] = s.size
		if from != r.Sent[i] {
			r.skipSpool(i, from)
			gap[i], lost = from, true
		}
		s.release(min(r.Sent[i], r.Watched[i]), r.masker.Reach())
		// Its writers left while nothing held it, and took its contents along.
		if wasHeld && !kept && !r.Emptied && s.refresh().ended {
			lost = true
		}
		if err := r.relay.fifoReader.add(s); err != nil {
			return err
		}
	}
	if lost {
		r.noteLoss(gap)
	}
	return nil
}

// resumeAt returns the offset from which a spool is to be sent.
func (r *run) resumeAt(i int) (int64, error) {
	switch s := r.spools[i]; {
	case !s.intactFrom(r.Sent[i]):
		// Part of the backlog was in the last relay's memory.
		return s.size, nil
	case r.relay.givingUp && s.size-r.Sent[i] > windowSize:
		return s.lastBytesOffset()
	}
	return r.Sent[i], nil
}

// openSpool reports whether the store had kept the FIFO.
func (r *run) openSpool(i int, fifo string) (kept bool, err error) {
	file, err := os.OpenFile(fifo+stream.SpoolSuffix, os.O_RDWR, 0)
	if err != nil {
		return false, err
	}
	info, err := file.Stat()
	if err != nil {
		return false, errors.Join(err, file.Close())
	}
	fd, kept, err := r.relay.store.hold(fifo)
	if err != nil {
		return false, errors.Join(err, file.Close())
	}
	r.spools[i] = &spool{
		fifo: fd, slot: resizePipe(fd, r.relay.pipeQuota), file: file, changed: r.changed,
		share:  spoolShare{quota: r.relay.spoolQuota},
		extent: extent{size: info.Size(), grew: time.Now()},
	}
	return kept, nil
}

// skipSpool gives up on a backlog up to an offset.
func (r *run) skipSpool(i int, to int64) {
	if r.Pending.Began != 0 && r.Pending.Kind == kind(i) {
		// Some of its numbers may be in the journal already.
		r.Numbered += uint64(r.Pending.Lines)
		r.Pending = pendingBatch{}
	}
	r.Sent[i], r.Watched[i] = to, to
	r.Classifiers[i] = diagnose.Continuous{}
}

// leave empties the FIFOs into the spools. The store keeps them only while the
// unit lasts, and the next relay may be another unit's.
func (r *run) leave() {
	r.Emptied = true
	for _, s := range r.spools {
		r.Emptied = s.emptyFIFO() && r.Emptied
	}
	// If this fails, the next relay only warns of a loss in vain.
	_ = r.save(r.progressFile)
}

// close frees what attach took. The caller holds the relay's lock.
func (r *run) close() {
	for _, s := range r.spools {
		if s != nil {
			r.relay.fifoReader.remove(s)
			r.relay.pipeQuota.release(s.slot)
			s.share.shrink(0)
			_ = unix.Close(s.fifo)
			_ = s.file.Close()
		}
	}
	_ = r.notes.Close()
	_ = r.progressFile.Close()
}
