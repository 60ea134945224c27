package judge

import (
	"bytes"
	"slices"
	"time"

	"kranz/journalread"
	"kranz/translate/ansi"
	"kranz/units/assess"
	"kranz/units/output/diagnose"
	"kranz/units/record"
)

const (
	// errorPause is how long the lines of an error must have stopped for it to be whole.
	errorPause = 100 * time.Millisecond
	// maxEvents bounds what is kept of a service between looks, and maxErrorLines what is folded. Further errors are only counted.
	maxEvents     = 2000
	maxErrorLines = 10_000
	// An error that a look has taken may still go on, after a pause and a number of lines of at most these.
	maxResumePause = 2 * time.Second
	maxResumeLines = 1000
)

// news is what has happened to a service since the last look.
type news struct {
	events []assess.Event
	// requests are those that clients have made. Each is judged once the service has gone quiet.
	requests []assess.Answered

	// folder has the error lines of the run folderRun, which came from firstError to lastError.
	folder                *diagnose.Folder
	folderRun, errorLines int
	firstError, lastError time.Time
	unfolded              int
	// lastLines are those of the latest error, and lastKey is what a look has taken it for.
	lastLines []diagnose.Line
	lastKey   string

	// started is the latest run that events has been told of, and booted how it has been told of its boot.
	started int
	booted  assess.Booted
	// stoppingAt is the latest stop that it has been told of.
	stoppingAt time.Time
	// boots are those that have ended, as times in which the service may have written files.
	boots []span

	// hasErrors and failedRequests say which output is worth a prompt look.
	hasErrors      bool
	failedRequests map[assess.Request]bool
}

func (n *news) add(at time.Time, what any) {
	if len(n.events) < maxEvents {
		n.events = append(n.events, assess.Event{At: at, What: what})
	}
}

// follow notes what to listen for, given the evidence so far.
func (n *news) follow(e assess.Evidence) {
	n.hasErrors = len(e.Errors) > 0
	n.failedRequests = map[assess.Request]bool{}
	for _, err := range e.Errors {
		n.failedRequests[assess.Request{Method: err.Request.Method, Path: err.Request.Path}] = true
	}
	for _, event := range n.events {
		if a, ok := event.What.(assess.Answered); ok {
			n.failedRequests[assess.Request{Method: a.Method, Path: a.Path}] = true
		}
	}
}

// addRecord reports whether a boot has ended.
func (n *news) addRecord(r *record.Record) (ended bool) {
	run := r.Run
	if !r.StoppingAt.Equal(n.stoppingAt) {
		n.stoppingAt = r.StoppingAt
		n.add(r.StoppingAt, assess.Stopping{})
	}
	if run.Number > n.started {
		n.started = run.Number
		n.add(run.StartedAt, assess.Started{Run: run.Number, Reason: run.StartReason})
	}
	booted := assess.Booted{Run: run.Number, Ready: r.WasReady(), Listening: len(r.Answering) > 0}
	if !r.WasReady() && r.Live() || n.booted.Run == run.Number && (n.booted.Listening || !booted.Listening) {
		return false
	}
	at := run.ReadyAt
	if at.IsZero() {
		at = run.FinishedAt
	}
	if n.booted.Run != run.Number && len(n.boots) < maxEvents {
		n.boots = append(n.boots, span{run.StartedAt, at})
	}
	n.booted = booted
	n.add(at, booted)
	return true
}

// addLine keeps a line's shape, and passes over one that has just been kept.
func (n *news) addLine(now time.Time, line string) {
	shape := assess.ShapeOf(ansi.Plain(line))
	for _, event := range slices.Backward(n.events) {
		if now.Sub(event.At) > assess.RepeatGap {
			break
		}
		if event.What == (assess.Reacted{Shape: shape}) {
			return
		}
	}
	if !n.crowded() {
		n.add(now, assess.Reacted{Shape: shape})
	}
}

// crowded reports whether ordinary lines have had their share of the events.
func (n *news) crowded() bool { return len(n.events) >= maxEvents/2 }

// addAccess reports whether the request may change a verdict.
func (n *news) addAccess(now time.Time, access diagnose.Access) bool {
	request := assess.Request{Method: access.Method, Path: access.Path}
	if access.Status < 500 && !n.failedRequests[request] || n.crowded() {
		return false
	}
	n.failedRequests[request] = true
	request.Status = access.Status
	n.add(now, assess.Answered{Request: request})
	return true
}

func (n *news) addErrorLine(run int, line diagnose.Line) {
	goesOn := !line.Begins && run == n.folderRun && len(n.lastLines) > 0 && len(n.lastLines) < maxResumeLines &&
		line.Source == n.lastLines[0].Source && line.Time.Sub(n.lastError) < maxResumePause
	if !goesOn {
		n.lastLines = nil
	}
	if n.folder == nil || run != n.folderRun {
		n.folder = &diagnose.Folder{}
		n.folderRun = run
		n.errorLines = 0
		n.unfolded = 0
		n.firstError = line.Time
		if goesOn {
			n.add(n.lastLines[0].Time.Add(-1), assess.Unfinished{Key: n.lastKey}) // just before the whole error
			for _, earlier := range n.lastLines {
				n.folder.Add(earlier)
			}
		}
	}
	if goesOn || line.Begins {
		n.lastLines = append(n.lastLines, line)
	}
	n.lastError = line.Time
	n.errorLines++
	if n.errorLines <= maxErrorLines {
		n.folder.Add(line)
	} else if line.Begins {
		n.unfolded++
	}
}

// takeErrors returns the errors so far, unless the last may still be coming. Those of a flood are taken each second.
func (n *news) takeErrors(now time.Time) (problems []diagnose.Problem, uncounted int) {
	if n.folder == nil || now.Sub(n.lastError) < errorPause/4 && now.Sub(n.firstError) < time.Second {
		return nil, 0
	}
	problems, omitted := n.folder.Problems()
	n.folder = nil
	n.lastKey = ""
	if len(problems) > 0 {
		n.lastKey = slices.MaxFunc(problems, func(p, q diagnose.Problem) int { return p.Order - q.Order }).Key
	}
	return problems, omitted + n.unfolded
}

// Output returns what takes a service's output from the relay, masked and with its levels.
// causedByProbe, unless nil, tells the errors to pass over by their first lines. The result counts those.
func (j *Judge) Output(origin journalread.Origin, causedByProbe func(string) bool) func(source string, text []byte, levels journalread.Levels) int {
	// skipping says of each source whether its latest error is passed over.
	skipping := map[string]bool{}
	return func(source string, text []byte, levels journalread.Levels) (passedOver int) {
		j.mu.Lock()
		defer j.mu.Unlock()
		n := &j.service(origin.Target, origin.Name).news
		now := time.Now()
		// A few lines of a batch tell whether it is routine.
		const few = 8
		shaped, urgent := 0, false
		for _, stretch := range levels {
			isError := stretch.Level == diagnose.Error
			for range stretch.Lines {
				var raw []byte
				raw, text, _ = bytes.Cut(text, []byte{'\n'})
				if shaped == few && !isError && len(n.failedRequests) == 0 {
					continue
				}
				line := string(raw)
				if isError && stretch.Begins {
					skipping[source] = causedByProbe != nil && causedByProbe(line)
					if skipping[source] {
						passedOver++
					}
				}
				if isError && skipping[source] {
					continue
				}
				// An access line is no sign of a reload: a server prints it by its old code too.
				if access, ok := diagnose.ParseAccess(line); ok {
					urgent = n.addAccess(now, access) || urgent
				} else if shaped < few {
					shaped++
					n.addLine(now, line)
				}
				if isError {
					urgent = true
					n.addErrorLine(origin.Run, diagnose.Line{Time: now, Text: line, Begins: stretch.Begins, Source: source})
				}
			}
		}
		if urgent || shaped > 0 && (n.hasErrors || n.crowded()) {
			j.lookSoon(now)
		} else if shaped > 0 {
			j.lookSometime(now)
		}
		return passedOver
	}
}
