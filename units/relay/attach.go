package relay

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"kranz/units/stream"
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
	if r.notes, err = os.Open(filepath.Join(dir, stream.NotesFile)); err != nil {
		return nil, err
	}
	if r.progressFile, err = os.OpenFile(filepath.Join(dir, stream.ProgressFile), os.O_RDWR, 0); err != nil {
		return nil, err
	}
	if err := r.load(r.progressFile); err != nil {
		return nil, err
	}
	wasHeld := stream.Held(dir)
	for i, source := range stream.Sources() {
		kept, err := r.openSpool(i, filepath.Join(dir, source))
		if err != nil {
			return nil, err
		}
		s := r.spools[i]
		if !s.intactFrom(r.Sent[i]) {
			r.skipSpool(i)
		}
		s.release(min(r.Sent[i], r.Watched[i]))
		// Its writers left while nothing held it, and took its contents along.
		if wasHeld && !kept && !r.Emptied && s.refresh().ended {
			r.noteLoss()
		}
		if err := relay.pump.add(s); err != nil {
			return nil, err
		}
	}
	r.Emptied = false
	if err := r.save(r.progressFile); err != nil {
		return nil, err
	}
	return r, stream.MarkHeld(dir)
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
		fifo: fd, slot: r.relay.quota.size(fd), file: file, changed: r.changed,
		extent: extent{size: info.Size(), grew: time.Now()},
	}
	return kept, nil
}

// skipSpool gives up on a backlog that was partly in the last relay's memory.
func (r *run) skipSpool(i int) {
	if r.Pending.Began != 0 && r.Pending.Kind == kind(i) {
		// Some of its numbers may be in the journal already.
		r.Numbered += uint64(r.Pending.Lines)
		r.Pending = intent{}
	}
	r.Sent[i], r.Watched[i] = r.spools[i].size, r.spools[i].size
	r.noteLoss()
}

// close frees what attach took. The caller holds the relay's lock.
func (r *run) close() {
	for _, s := range r.spools {
		if s != nil {
			r.relay.pump.remove(s)
			r.relay.quota.release(s.slot)
			_ = unix.Close(s.fifo)
			_ = s.file.Close()
		}
	}
	_ = r.notes.Close()
	_ = r.progressFile.Close()
}
