package journalread

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// errEnough ends a scan early, without failure.
var errEnough = errors.New("enough entries")

// Arguments returns the journalctl arguments that select the entries of some of
// a checkout's targets, or of all if none is given. Run 0 means every run.
// journalctl reads one journal at a time: for the rest, ask j.Overflow().
func (j Journal) Arguments(checkout string, targets []string, run int) []string {
	var terms []string
	for _, target := range targets {
		if run > 0 {
			terms = append(terms, runTerm(checkout, target, run))
		} else {
			terms = append(terms, targetTerm(checkout, target))
		}
	}
	if len(targets) == 0 {
		terms = append(terms, checkoutTerm(checkout))
		if run > 0 {
			terms = append(terms, fieldRun+"="+strconv.Itoa(run))
		}
	}
	// The entry that ends a run has no message and no priority. journalctl would count it without showing it, so that -n 1 printed nothing.
	return slices.Concat(j.location(), []string{"--priority=alert..debug"}, j.allOf(terms...))
}

func checkoutTerm(checkout string) string { return fieldCheckout + "=" + checkout }

func targetTerm(checkout, target string) string {
	return fieldTargetID + "=" + targetID(checkout, target)
}

func runTerm(checkout, target string, run int) string {
	return fieldRunID + "=" + runID(checkout, target, run)
}

func (j Journal) location() []string {
	if j.Dir == "" {
		return nil
	}
	return []string{"--directory=" + j.Dir}
}

// allOf matches entries that satisfy one of the terms on each field named.
// Anyone can write our fields to the host's journal, so there the sender counts.
func (j Journal) allOf(terms ...string) []string {
	if j.Dir != "" {
		return terms
	}
	return append([]string{"_UID=" + strconv.Itoa(os.Getuid())}, terms...)
}

// anyOf matches entries that satisfy one of the target and run terms, and all of also.
func (j Journal) anyOf(terms []string, also ...string) []string {
	var runs, others []string
	for _, term := range terms {
		if strings.HasPrefix(term, fieldRunID) {
			runs = append(runs, term)
		} else {
			others = append(others, term)
		}
	}
	if len(runs) == 0 || len(others) == 0 {
		return slices.Concat(j.allOf(terms...), also)
	}
	return slices.Concat(j.allOf(runs...), also, []string{"+"}, j.allOf(others...), also)
}

// absent reports whether journald has yet to make the journal's directory.
func (j Journal) absent() bool {
	_, err := os.Stat(j.Dir)
	return j.Dir != "" && errors.Is(err, fs.ErrNotExist)
}

// journalctl passes the output of journalctl to read, which must reach its end
// or fail. An absent journal has no output, and read is not called.
func (j Journal) journalctl(ctx context.Context, args []string, read func(io.Reader) error) error {
	if j.absent() {
		return nil
	}
	// The death signal comes when the starting thread ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	cmd := exec.CommandContext(ctx, "journalctl", slices.Concat(j.location(), []string{"--quiet", "--no-pager"}, args)...)
	// In a group of its own, Ctrl-C reaches it through ctx and is no failure.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		if err := read(out); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
			return cmp.Or(context.Cause(ctx), err)
		}
		err = cmd.Wait()
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case j.absent():
		return nil // it was removed meanwhile
	}
	return &readError{cause: err, detail: strings.TrimSpace(stderr.String())}
}

// readError is a failure of journalctl, as opposed to one of the caller's.
type readError struct {
	cause  error
	detail string
}

func (e *readError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("cannot read the journal with journalctl: %v: %s", e.cause, e.detail), ": ")
}

func (e *readError) Unwrap() error { return e.cause }

// scan passes each entry that journalctl prints to visit, and says whether it
// is the last for now. Entries that are not ours have no target.
func (j Journal) scan(ctx context.Context, args []string, visit func(e *entry, drained bool) error) error {
	args = append([]string{"--output=export", "--all", "--output-fields=" + readFields}, args...)
	err := j.journalctl(ctx, args, func(out io.Reader) error {
		for export := newExportReader(out); ; {
			e, err := export.next()
			if err == io.EOF {
				return nil
			} else if err != nil {
				return &readError{cause: err}
			}
			if !e.valid() {
				e.target = ""
			}
			if err := visit(e, export.drained()); err != nil {
				return err
			}
		}
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

// newest returns the last entry with all the terms, or nil.
func (j Journal) newest(ctx context.Context, terms ...string) (*entry, error) {
	return j.first(ctx, merging{reverse: true, args: func(_ part, journal Journal) []string { return journal.allOf(terms...) }})
}

// runIDs lists the runs, of any checkout, that have entries in the files that args select.
func (j Journal) runIDs(ctx context.Context, args ...string) (ids []string, err error) {
	err = j.journalctl(ctx, append(args, "--field="+fieldRunID), func(out io.Reader) error {
		text, err := io.ReadAll(out)
		ids = strings.Fields(string(text))
		return err
	})
	return ids, err
}

// storedRuns returns a function that lists, by target, the runs of a checkout that have entries.
// Most reads never need that, so the journal is asked at the first call.
func (j Journal) storedRuns(ctx context.Context, checkout string) func() (map[string][]int, error) {
	return sync.OnceValues(func() (map[string][]int, error) {
		runs := map[string][]int{}
		for _, journal := range j.presentParts() {
			ids, err := journal.runIDs(ctx)
			if err != nil {
				return nil, err
			}
			for _, id := range ids {
				if target, run, ok := parseRunID(id); ok && id == runID(checkout, target, run) {
					runs[target] = append(runs[target], run)
				}
			}
		}
		for _, numbers := range runs {
			slices.Sort(numbers)
		}
		return runs, nil
	})
}
