package relay

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"kranz/journalread"
	"kranz/units/linux/proc"
	"kranz/units/output/stream"
)

// lastBytesTime is how long a Drain that is told to stop goes on.
const lastBytesTime = 5 * time.Second

// Drain finishes the streams in root, whose runtime is gone, and removes root.
//
// Their last relay must have been closed, after which their directories may be
// renamed to any place on the same file system. Drain ends each run that is not
// finished, and returns when all output is sent and no process is left that could
// write more. If it is killed, the next Drain of root goes on from there.
//
// If ctx ends first, as at a logout, it gives up: the last 64 KiB of each backlog
// follow a note of the loss, within five seconds. Either way OnEnd is called for
// each run that has not had it, with Lost set if anything is missing.
func Drain(ctx context.Context, options Options, root string) error {
	r, err := New(options)
	if err != nil {
		return err
	}
	r.draining = true
	err = r.finishAll(root)
	stop := context.AfterFunc(ctx, r.abort)
	r.serving.Wait()
	stop()
	err = errors.Join(err, r.Close(context.Background()))
	if ctx.Err() != nil {
		err = sendLastBytes(options, root)
	}
	return errors.Join(err, reportUnended(options, root), os.RemoveAll(root))
}

func (r *Relay) finishAll(root string) error {
	names, err := proc.Names(root)
	for _, name := range names {
		dir := filepath.Join(root, name)
		finishErr := stream.Finish(dir)
		if finishErr == nil {
			finishErr = r.Sync(dir)
		}
		err = errors.Join(err, finishErr)
	}
	return err
}

func sendLastBytes(options Options, root string) error {
	// The overflow journald is stopping too, and little is left to send.
	options.Journal.OverflowSocket = ""
	r, err := New(options)
	if err != nil {
		return err
	}
	r.draining = true
	r.givingUp = true
	err = r.finishAll(root)
	ctx, cancel := context.WithTimeout(context.Background(), lastBytesTime)
	defer cancel()
	return errors.Join(err, r.Close(ctx))
}

// lastBytesOffset returns the offset of the first whole line in a spool's last window.
func (s *spool) lastBytesOffset() (int64, error) {
	from := max(s.size-journalread.MaxLine, 0)
	data, err := s.read(make([]byte, journalread.MaxLine), from, s.size-1)
	return from + int64(bytes.IndexByte(data, '\n')+1), err
}

// reportUnended tells OnEnd of the runs whose end could not be sent.
func reportUnended(options Options, root string) error {
	names, err := proc.Names(root)
	for _, name := range names {
		dir := filepath.Join(root, name)
		origin, originErr := stream.ReadOrigin(dir)
		p, _ := readProgress(dir) // a damaged one counts no lines
		if originErr == nil && p.Stage != ended && options.OnEnd != nil {
			p.Totals.Lost = true
			options.OnEnd(origin, p.Totals)
		}
	}
	return err
}
