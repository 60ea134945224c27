package logs

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/live"
	"kranz/units/output/diagnose"
	"kranz/units/output/stream"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
)

const (
	// maxErrorLines bounds the work of folding one service's errors.
	maxErrorLines = 10_000
	// relayTime is how long a question waits for lines that were written before it and are not stored yet.
	relayTime = 100 * time.Millisecond
)

// streamDir returns "" unless the service has a live run.
func streamDir(rt *live.Runtime, s *plan.Service) string {
	if rt == nil || !s.Record.Live() {
		return ""
	}
	return rt.StreamDir(s.Key(), s.Record.RunNumber())
}

// Tally counts the errors of a service's live run; rt may be nil. It reads the relay's own count, and so needs no journal.
func Tally(rt *live.Runtime, s *plan.Service) assess.ErrorTally {
	dir := streamDir(rt, s)
	if dir == "" {
		return assess.ErrorTally{}
	}
	progress, _ := stream.ReadProgress(dir) // a stream that is gone counts none
	if progress.Errors == 0 {
		return assess.ErrorTally{}
	}
	return assess.ErrorTally{ErrorCount: int(progress.Errors), LastErrorAt: time.UnixMicro(progress.LastErrorAt)}
}

// AwaitRelay waits, briefly, until what the services have written so far is stored.
func AwaitRelay(ctx context.Context, rt *live.Runtime, services []*plan.Service) {
	ctx, cancel := context.WithTimeout(ctx, relayTime)
	defer cancel()
	for _, s := range services {
		dir := streamDir(rt, s)
		if dir == "" {
			continue
		}
		written := stream.Written(dir)
		for stream.Lags(dir, written) && ctx.Err() == nil {
			_ = live.Pause(ctx, time.Millisecond) // it fails only when ctx ends, which ends the loop
		}
	}
}

// Errors is what the live run of a service has printed at the level error.
type Errors struct {
	// Problems are the errors, each with its repeats.
	Problems []diagnose.Problem
	// Incomplete has a sentence for each reason why some errors are left out.
	Incomplete []fault.Text
}

// Errors returns those that a service's live run has printed since a time.
func (r *Reader) Errors(ctx context.Context, s *plan.Service, since time.Time) Errors {
	var found Errors
	incomplete := fault.Warn(func(t fault.Text) { found.Incomplete = append(found.Incomplete, t) })
	run := s.Record.RunNumber()
	hidden, _ := r.History.Hidden() // if that cannot be read, nothing is hidden
	query := journalread.Query{
		Checkout: r.JournalID, Targets: []journalread.Selection{selection(s.Key(), run, run, hidden)}, Since: since,
		Sources: []string{journalread.Stdout, journalread.Stderr}, Level: diagnose.Error, Tail: maxErrorLines,
		Runs: func() []journalread.Run { return r.knownRuns(map[string]record.Target{s.Key(): s.Record.Target}) },
		OnCut: func() {
			incomplete.Printf("only the last %d lines of errors of %s are counted; %v has the rest", maxErrorLines, s.Name(), ErrorLog(s))
		},
	}
	byProbes := probe.CausedErrorsOf(s.InForce)
	skip := func(l journalread.Line) bool {
		return byProbes.Has(ansi.Plain(l.Text), func() bool { return s.Record.BootedAfter(l.Time) })
	}
	folder, lost, err := r.readErrors(ctx, query, skip)
	if lost {
		incomplete.Printf("some output of %s is missing, and any errors in it", s.Name())
	}
	if err != nil && ctx.Err() == nil {
		incomplete.Printf("%s has printed errors, but they cannot be read: %v", s.Name(), err)
	}
	problems, omitted := folder.Problems()
	if omitted > 0 {
		count := fmt.Sprint(omitted, " errors are")
		if omitted == 1 {
			count = "1 error is"
		}
		incomplete.Printf("%s has over %d kinds of error, so %s left out; %v has them all", s.Name(), diagnose.MaxProblems, count, ErrorLog(s))
	}
	found.Problems = r.Locate(problems, s.InForce.StartDir())
	return found
}

// ErrorsOf returns, by name, the errors of those services whose live runs have printed some since a time.
// It warns of any that it leaves out.
func (r *Reader) ErrorsOf(ctx context.Context, services []*plan.Service, since time.Time) map[string][]diagnose.Problem {
	found := make([]Errors, len(services))
	var reads errgroup.Group
	reads.SetLimit(4)
	for i, s := range services {
		if Tally(r.Runtime, s).LastErrorAt.After(since) {
			reads.Go(func() error {
				found[i] = r.Errors(ctx, s, since)
				return nil
			})
		}
	}
	_ = reads.Wait() // each failure is in Incomplete
	byName := map[string][]diagnose.Problem{}
	for i, s := range services {
		for _, reason := range found[i].Incomplete {
			r.Warn(reason)
		}
		if len(found[i].Problems) > 0 {
			byName[s.Name()] = found[i].Problems
		}
	}
	return byName
}

// readErrors folds the errors that a query finds, but for those whose first line skip accepts. lost says that output is missing.
func (r *Reader) readErrors(ctx context.Context, query journalread.Query, skip func(journalread.Line) bool) (folder *diagnose.Folder, lost bool, err error) {
	folder = &diagnose.Folder{}
	// skipping says of each source whether its latest error is being left out.
	skipping := map[string]bool{}
	_, err = r.Journal.Read(ctx, query, func(l journalread.Line) error {
		if l.Lost {
			lost = true
			return nil
		}
		if l.Begins {
			skipping[l.Source] = skip(l)
		}
		if !skipping[l.Source] {
			folder.Add(diagnose.Line{Time: l.Time, Text: l.Text, Begins: l.Begins, Source: l.Source})
		}
		return nil
	})
	return folder, lost, err
}

// ErrorLog is the step that shows the errors of a service's live run as they were printed.
func ErrorLog(s *plan.Service) fault.Step {
	return fault.Step{Command: fault.Logs, Targets: []string{s.Name()}, Run: s.Record.RunNumber(), Level: diagnose.Error.String()}
}

// Locate finds the user's own files in the errors of a program that runs in dir. They are named from the project's directory.
func (r *Reader) Locate(problems []diagnose.Problem, dir string) []diagnose.Problem {
	resolve := place.Resolver(r.Config.Project.Directory, dir)
	var located []diagnose.Problem
	for _, p := range problems {
		located = append(located, p.Located(resolve))
	}
	return located
}
