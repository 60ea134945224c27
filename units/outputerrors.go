package units

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kranz/journalread"
	"kranz/units/fault"
	"kranz/units/live"
	"kranz/units/output/diagnose"
	"kranz/units/output/stream"
	"kranz/units/plan"
	"kranz/units/probe"
)

const (
	// ErrorWindow is how far back Why looks for errors, unless it is told.
	ErrorWindow = 5 * time.Minute
	// maxErrorLines bounds the work of folding one service's errors.
	maxErrorLines = 10_000
	// relayTime is how long a question waits for lines that were written before it and are not stored yet.
	relayTime = 100 * time.Millisecond
)

// Problem is an error in a service's output, with all its repeats.
type Problem = diagnose.Problem

// ErrorTally counts the errors that a service's live run has printed, repeats included.
type ErrorTally struct {
	ErrorCount  int       `json:"error_count,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// streamDir returns "" unless the service has a live run.
func (obs *observation) streamDir(s *plan.Service) string {
	if obs.Runtime == nil || !s.Record.Live() {
		return ""
	}
	return obs.Runtime.StreamDir(s.Key(), s.Record.RunNumber())
}

// errorTally reads the relay's own count, and so needs no journal.
func (obs *observation) errorTally(s *plan.Service) ErrorTally {
	dir := obs.streamDir(s)
	if dir == "" {
		return ErrorTally{}
	}
	progress, _ := stream.ReadProgress(dir) // a stream that is gone counts none
	if progress.Errors == 0 {
		return ErrorTally{}
	}
	return ErrorTally{ErrorCount: int(progress.Errors), LastErrorAt: time.UnixMicro(progress.LastErrorAt)}
}

// awaitRelay waits, briefly, until what the services have written so far is stored.
func (obs *observation) awaitRelay(ctx context.Context, services []*plan.Service) {
	ctx, cancel := context.WithTimeout(ctx, relayTime)
	defer cancel()
	for _, s := range services {
		dir := obs.streamDir(s)
		if dir == "" {
			continue
		}
		written := stream.Written(dir)
		for stream.Lags(dir, written) && ctx.Err() == nil {
			_ = live.Pause(ctx, time.Millisecond) // the loop asks ctx
		}
	}
}

// problems returns, by name, what errors the services' live runs have printed since a time.
func (obs *observation) problems(ctx context.Context, services []*plan.Service, since time.Time) map[string][]Problem {
	found := make([][]Problem, len(services))
	var reads errgroup.Group
	reads.SetLimit(4)
	for i, s := range services {
		if obs.errorTally(s).LastErrorAt.After(since) {
			reads.Go(func() error {
				found[i] = obs.foldErrors(ctx, s, since)
				return nil
			})
		}
	}
	_ = reads.Wait() // each failure is a warning
	byName := map[string][]Problem{}
	for i, s := range services {
		if len(found[i]) > 0 {
			byName[s.Name()] = found[i]
		}
	}
	return byName
}

func (obs *observation) foldErrors(ctx context.Context, s *plan.Service, since time.Time) []Problem {
	run := s.Record.RunNumber()
	all := errorLog(s)
	hidden, _ := obs.checkout().Hidden() // then nothing is hidden
	journal, id := obs.journal()
	query := journalread.Query{
		Checkout: id, Targets: []journalread.Selection{selection(s.Key(), run, run, hidden)}, Since: since,
		Sources: []string{journalread.Stdout, journalread.Stderr}, Level: diagnose.Error, Current: true, Tail: maxErrorLines,
		Runs: func() []journalread.Run { return obs.knownRuns(map[string]Target{s.Key(): s.Record.Target}) },
		OnCut: func() {
			obs.project.warnf("only the last %d lines of errors of %s are counted; %v has the rest", maxErrorLines, s.Name(), all)
		},
	}
	refusals := probe.CausedErrorsOf(s.InForce)
	refused := func(l journalread.Line) bool {
		return refusals.Has(journalread.Plain(l.Text), func() bool { return s.Record.BootedAfter(l.Time) })
	}
	folder, lost, err := readErrors(ctx, journal, query, refused)
	if lost {
		obs.project.warnf("some output of %s is missing, and any errors in it", s.Name())
	}
	if err != nil && ctx.Err() == nil {
		obs.project.warnf("%s has printed errors, but they cannot be read: %v", s.Name(), err)
	}
	problems, omitted := folder.Problems()
	if omitted > 0 {
		obs.project.warnf("%s has over %d kinds of error, so %s left out; %v has them all", s.Name(), diagnose.MaxProblems, countOf(omitted, "error is", "errors are"), all)
	}
	return problems
}

// readErrors folds the errors that a query finds, but for those whose first line is refused. lost says that it met a gap.
func readErrors(ctx context.Context, journal journalread.Journal, query journalread.Query, refused func(journalread.Line) bool) (folder *diagnose.Folder, lost bool, err error) {
	folder = &diagnose.Folder{}
	// skipping says of each source whether its latest error was refused.
	skipping := map[string]bool{}
	_, err = journal.Read(ctx, query, func(l journalread.Line) error {
		if l.Lost {
			lost = true
			return nil
		}
		if l.Begins {
			skipping[l.Source] = refused(l)
		}
		if !skipping[l.Source] {
			folder.Add(diagnose.Line{Time: l.Time, Text: l.Text, Begins: l.Begins, Source: l.Source})
		}
		return nil
	})
	return folder, lost, err
}

// errorLog is the step that shows the errors of a service's live run as they were printed.
func errorLog(s *plan.Service) fault.Step {
	return fault.Step{Command: fault.Logs, Targets: []string{s.Name()}, Run: s.Record.RunNumber(), Level: diagnose.Error.String()}
}

// explainErrors adds the services' errors to their explanations, and one for each
// service that has errors and is otherwise well. A zero since means ErrorWindow.
func (obs *observation) explainErrors(ctx context.Context, explanations []Explanation, services []*plan.Service, since time.Time) []Explanation {
	if since.IsZero() {
		since = time.Now().Add(-ErrorWindow)
		defer obs.warnOfOlderErrors(services, since)
	}
	obs.awaitRelay(ctx, services)
	problems := obs.problems(ctx, services, since)
	for i := range explanations {
		e := &explanations[i]
		e.Errors = withOthers(problems[e.Service], e.Errors)
		delete(problems, e.Service)
	}
	for _, s := range services {
		errors := problems[s.Name()]
		if errors == nil {
			continue
		}
		phase := s.Record.Phase()
		link := Link{Service: s.Name(), Phase: phase, Summary: fmt.Sprintf("is %s, but has printed errors", phase)}
		explanations = append(explanations, Explanation{
			Service: s.Name(), Phase: phase, Chain: []Link{link}, LastLines: []string{}, Errors: errors,
			Hint: fault.Textf("%v has each as it was printed.", errorLog(s)),
		})
	}
	return explanations
}

// withOthers returns a live run's errors, and after them those of a root cause's that are not the same.
func withOthers(ofLiveRun, ofRoot []Problem) []Problem {
	for _, p := range ofRoot {
		same := func(other Problem) bool { return other.Key == p.Key && other.LastAt.Equal(p.LastAt) }
		if !slices.ContainsFunc(ofLiveRun, same) {
			ofLiveRun = append(ofLiveRun, p)
		}
	}
	return ofLiveRun
}

// warnOfOlderErrors accounts for a count in the status that Why would otherwise pass over.
func (obs *observation) warnOfOlderErrors(services []*plan.Service, since time.Time) {
	for _, s := range services {
		if tally := obs.errorTally(s); tally.ErrorCount > 0 && !tally.LastErrorAt.After(since) {
			obs.project.warnf("%s printed its last error %s ago; %v has it", s.Name(), FormatDuration(time.Since(tally.LastErrorAt)), errorLog(s))
		}
	}
}

// warnOfErrors tells of the errors that services have printed on their way up.
func (obs *observation) warnOfErrors(ctx context.Context, started []*plan.Service) {
	obs.awaitRelay(ctx, started)
	problems := obs.problems(ctx, started, time.Time{})
	for _, s := range started {
		if errors := problems[s.Name()]; errors != nil {
			obs.project.warnf("%s is up, but has printed %s: %q. %v shows more", s.Name(),
				countOf(obs.errorTally(s).ErrorCount, "error", "errors"), errors[0].Summary, fault.Try(fault.Why, s.Name()))
		}
	}
}

func countOf(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
