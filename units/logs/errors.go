package logs

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/assess"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/lists"
	"kranz/units/live"
	"kranz/units/output/diagnose"
	"kranz/units/output/stream"
	"kranz/units/plan"
	"kranz/units/probe"
	"kranz/units/record"
	"kranz/units/words"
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
	if dir := streamDir(rt, s); dir != "" {
		if progress, _ := stream.ReadProgress(dir); progress.Errors > 0 { // a stream that is gone counts none
			return assess.ErrorTally{ErrorCount: int(progress.Errors), LastErrorAt: time.UnixMicro(progress.LastErrorAt)}
		}
	}
	return assess.ErrorTally{}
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

// runQuery asks for what one run has printed, but for what has been cleared. With an error, it hides nothing.
func (r *Reader) runQuery(key string, run int) (journalread.Query, error) {
	hidden, err := r.History.Hidden()
	return journalread.Query{
		Checkout: r.JournalID, Targets: []journalread.Selection{selection(key, run, run, hidden)},
		Sources: []string{journalread.Stdout, journalread.Stderr},
	}, err
}

// errorsOf returns those that a service's live run has printed since a time, and warns of any that it leaves out.
func (r *Reader) errorsOf(ctx context.Context, s *plan.Service, since time.Time) []diagnose.Problem {
	query, _ := r.runQuery(s.Key(), s.Record.RunNumber()) // showing too much is better than no answer
	query.Since = since
	query.Runs = func() []journalread.Run { return r.knownRuns(map[string]record.Target{s.Key(): s.Record.Target}) }
	query.OnCut = func() {
		r.Warn.Printf("only the last %d lines of errors of %s are counted; %v has the rest", maxErrorLines, s.Name(), ErrorLog(s))
	}
	byProbes := probe.CausedErrorsOf(s.InForce)
	folder, lost, err := r.readErrors(ctx, query, func(l journalread.Line) bool {
		return byProbes.Has(ansi.Plain(l.Text), func() bool { return s.Record.BootedAfter(l.Time) })
	})
	if lost {
		r.Warn.Printf("some output of %s is missing, and any errors in it", s.Name())
	}
	if err != nil && ctx.Err() == nil {
		r.Warn.Printf("%s has printed errors, but they cannot be read: %v", s.Name(), err)
	}
	problems, omitted := folder.Problems()
	if omitted > 0 {
		r.Warn.Printf("%s has over %d kinds of error, so %s left out; %v has them all", s.Name(), diagnose.MaxProblems, words.CountAre(omitted, "error"), ErrorLog(s))
	}
	return r.locate(problems, s.InForce.StartDir(), s.InForce.Mounts())
}

// ErrorsOf returns, by name, the errors that the live runs of some services have printed since a time.
// It warns of any that it leaves out.
func (r *Reader) ErrorsOf(ctx context.Context, services []*plan.Service, since time.Time) map[string][]diagnose.Problem {
	found := make([][]diagnose.Problem, len(services))
	var reads errgroup.Group
	reads.SetLimit(4)
	for i, s := range services {
		if Tally(r.Runtime, s).LastErrorAt.After(since) {
			reads.Go(func() error {
				found[i] = r.errorsOf(ctx, s, since)
				return nil
			})
		}
	}
	_ = reads.Wait() // each failure is a warning
	byName := map[string][]diagnose.Problem{}
	for i, s := range services {
		byName[s.Name()] = found[i]
	}
	return byName
}

// readErrors folds the errors that a query finds, but for those whose first line skip accepts. lost says that output is missing.
func (r *Reader) readErrors(ctx context.Context, query journalread.Query, skip func(journalread.Line) bool) (folder *diagnose.Folder, lost bool, err error) {
	query.Level = diagnose.Error
	query.Tail = maxErrorLines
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

// locate finds the user's own files in the errors of a program that runs in dir. They are named from the project's directory.
func (r *Reader) locate(problems []diagnose.Problem, dir string, mounts map[string]string) []diagnose.Problem {
	resolve := place.Resolver(r.Config.Project.Directory, dir, mounts)
	return lists.Map(problems, func(p diagnose.Problem) diagnose.Problem { return p.Located(resolve) })
}
