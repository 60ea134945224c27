package judge

import (
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"kranz/translate/config"
	"kranz/units/assess"
	"kranz/units/command"
	"kranz/units/linux/edits"
	"kranz/units/linux/place"
	"kranz/units/live"
	"kranz/units/output/diagnose"
)

// staleEdit is the age at which an edit that nobody has looked for is taken to have been loaded, if at all, in the usual time.
const staleEdit = 10 * time.Second

// batch is what one look has to replay for one service.
type batch struct {
	*service
	// dir is where it runs, relative to the checkout, and mounts are a container's.
	dir      string
	mounts   map[string]string
	events   []assess.Event
	requests []assess.Answered
	problems []diagnose.Problem
	run      int
	// uncounted are errors that were too many to fold, and midError says that one is still being printed.
	uncounted int
	midError  bool
}

func (b *batch) add(at time.Time, what any) {
	b.events = append(b.events, assess.Event{At: at, What: what})
}

// look finds the edits, replays them with each service's news, and writes down the result.
func (j *Judge) look(ctx context.Context) {
	began := time.Now()
	j.mu.Lock()
	j.due = time.Time{}
	look := live.Look{At: began, Ticket: j.ticket}
	j.mu.Unlock()
	asked := look.Ticket != j.answered.Ticket

	j.followClock()
	changes, err := j.scan(ctx)
	if err != nil {
		look.Error = err.Error()
	}
	cost := time.Since(began)
	batches, boots := j.takeNews()
	edited := j.addEdits(batches, changes, boots, began)

	changed := false
	err = nil
	for _, b := range batches {
		if until := j.own.lastChange.Add(assess.NoticeTime); asked && until.After(began) {
			j.await(b.service, until, false)
		}
		if asked && b.evidence.StillBusy() {
			j.await(b.service, began, true)
		}
		j.replay(ctx, b, began)
		if b.wait != nil || b.midError {
			look.Waiting = append(look.Waiting, b.key)
		}
		saved, saveErr := j.save(b.service)
		changed = changed || saved
		err = errors.Join(err, saveErr)
	}
	slices.Sort(look.Waiting)
	j.own.setWaiting(slices.ContainsFunc(batches, func(b *batch) bool { return b.wait != nil }), began)
	if err == nil {
		err = j.rt.SaveLook(look)
	}
	if changed || asked || !slices.Equal(look.Waiting, j.answered.Waiting) {
		j.rt.Wakeup().Wake()
	}
	if err == nil {
		j.answered = look
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.cost = cost
	j.lastLook = time.Now()
	if !edited && !asked && len(j.answered.Waiting) == 0 && !changed {
		j.lastIdleLook = j.lastLook
	}
	for _, b := range batches {
		b.news.follow(b.evidence)
		if b.midError {
			j.lookBy(j.lastLook.Add(errorPause / 4))
		}
	}
	j.report(err)
	if err != nil {
		j.lookBy(j.lastLook.Add(time.Second))
	}
}

// followClock moves what the judge remembers back with the clock. A load that seemed to lie in the future would have read every edit.
func (j *Judge) followClock() {
	step := j.clock.Update()
	if step == 0 {
		return
	}
	j.own = ownFiles{known: j.own.known}
	j.scanner.ClockSetBack(step)
	live.MoveTimesBack(&j.answered, step)
	live.MoveTimesBack(&j.startedAt, step)
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range j.services {
		live.MoveTimesBack(&s.evidence, step)
		for i, event := range s.news.events {
			if event.At.Round(0).After(time.Now()) {
				s.news.events[i].At = event.At.Round(0).Add(-step)
			}
		}
	}
}

func (j *Judge) scan(ctx context.Context) ([]edits.Change, error) {
	cfg, err := j.rt.Config()
	if err != nil {
		return nil, err
	}
	if j.scanner.Root == "" {
		// The monitor's own PATH is bare, and git needs the user's HOME for the ignore rules there.
		env, _ := j.rt.Environ(cfg.Environ)                         // without it, git gets the monitor's
		git, _ := command.LookPath("git", j.rt.Directory, env.Vars) // without it, the directory is walked
		j.scanner = edits.Scanner{Root: j.rt.Directory, Git: git, Env: env.Vars, Since: latest(j.startedAt, j.answered.At)}
	}
	changes, err := j.scanner.Scan(ctx)
	// kranz tells of an edit of its own files for just the services that it changes.
	return slices.DeleteFunc(changes, func(c edits.Change) bool {
		path := filepath.Join(j.rt.Directory, c.File)
		return slices.ContainsFunc(cfg.Project.Sources, func(s config.Source) bool { return s.Path == path })
	}), err
}

func (j *Judge) takeNews() (batches []*batch, boots []span) {
	cfg, _ := j.rt.Config() // without it, every service runs in the root
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, s := range j.services {
		b := &batch{service: s, dir: ".", run: s.news.folderRun, events: s.news.events, requests: s.news.requests}
		b.problems, b.uncounted = s.news.takeErrors(time.Now())
		b.midError = s.news.folder != nil
		if b.midError {
			b.events = nil // a failed request is judged together with its error
		} else {
			s.news.events = nil
		}
		boots = append(boots, s.news.boots...)
		s.news.boots = nil
		s.news.requests = nil
		if cfg != nil && cfg.Project.Service(s.name) != nil {
			b.dir, _ = filepath.Rel(j.rt.Directory, cfg.Project.Service(s.name).StartDir()) // both are absolute
			b.mounts = cfg.Project.Service(s.name).Mounts()
		}
		batches = append(batches, b)
	}
	return batches, boots
}

// addEdits gives each edit to the services whose file it is, and has all wait. It reports whether there was any.
func (j *Judge) addEdits(batches []*batch, changes []edits.Change, boots []span, now time.Time) bool {
	var dirs []string
	named := map[string]bool{}
	for _, b := range batches {
		if j.runOf(b.key) != nil && !slices.Contains(dirs, b.dir) {
			dirs = append(dirs, b.dir)
		}
		resolve := place.Resolver(j.rt.Directory, b.dir, b.mounts)
		for i, p := range b.problems {
			b.problems[i] = p.Located(resolve)
		}
		for _, file := range b.namedFiles() {
			named[file] = true
			// A time in the future is from before the clock was set back.
			if at := edits.ChangedAt(filepath.Join(j.rt.Directory, file)); !at.After(time.Now()) {
				b.add(at, assess.Modified{File: file})
			}
		}
	}

	var edited []edits.Change
	for _, c := range changes {
		c.Tracked = c.Tracked || named[c.File] // an error shows it to be source
		if !j.own.isOwn(c, boots) {
			edited = append(edited, c)
			continue
		}
		for _, b := range batches {
			if len(b.evidence.Unloaded) > 0 {
				b.add(c.At, assess.OwnFile{File: c.File})
			}
		}
	}
	if len(edited) == 0 {
		return false
	}

	slices.SortFunc(edited, func(a, b edits.Change) int { return b.At.Compare(a.At) })
	for _, b := range batches {
		const most = 50 // of a change of branch, the latest say all
		files := b.namedFiles()
		count := 0
		for _, c := range edited {
			if count < most && (assess.Concerns(c.File, b.dir, dirs) || slices.Contains(files, c.File)) {
				count++
				b.add(c.At, assess.Edited{File: c.File, At: c.At})
				if now.Sub(c.At) > staleEdit {
					b.add(c.At.Add(assess.ReactionTime), assess.Settled{Outcome: assess.Outcome{Listening: len(b.sockets) > 0}})
				}
			}
		}
		j.await(b.service, edited[0].At.Add(assess.NoticeTime), count > 0)
	}
	return true
}

func (b *batch) namedFiles() (files []string) {
	for _, err := range b.evidence.Errors {
		files = append(files, err.Files...)
	}
	for _, p := range b.problems {
		files = append(files, p.Files...)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// replay brings a service's evidence and its wait up to date.
func (j *Judge) replay(ctx context.Context, b *batch, now time.Time) {
	var errs []assess.Event
	slices.SortFunc(b.problems, func(p, q diagnose.Problem) int { return p.Order - q.Order })
	for _, p := range b.problems {
		if p.Access == nil || len(p.Files) > 0 { // a bare access line is among the events
			errs = append(errs, assess.Event{At: p.LastAt, What: assess.Erred{Run: b.run, Problem: p}})
		}
	}
	b.events = append(errs, b.events...)

	if len(b.requests) > 0 {
		// What a request causes may be printed after its answer.
		j.await(b.service, now, true)
		if b.wait != nil {
			b.wait.requests = append(b.wait.requests, b.requests...)
		}
	}
	run := j.runOf(b.key)
	// A record lacks the ports that a container does not publish.
	for i, event := range b.events {
		if booted, ok := event.What.(assess.Booted); ok && booted.Ready && !booted.Listening && run != nil {
			booted.Listening = len(run.Sockets()) > 0
			b.events[i].What = booted
		}
	}
	if w := b.wait; w != nil && w.over && !b.midError {
		for _, request := range w.requests {
			b.add(time.Now(), request)
		}
		if run == w.run {
			b.add(time.Now(), assess.Settled{Outcome: b.outcome()})
			b.sockets = w.sockets
			run.UpdatePorts(ctx)
		}
		b.wait = nil
	}

	load := b.evidence.Load
	evidence, changes := assess.Replay(b.evidence, b.events)
	evidence.Omitted += b.uncounted
	b.evidence = evidence
	for _, change := range changes {
		change.Service = b.name
		change.Summary = b.name + ": " + change.Summary
		j.rt.SaveChange(change)
	}
	if run != nil && evidence.Load.File == "" && evidence.Load != load {
		b.sockets = run.Sockets()
	}
	if evidence.Reloading() && b.wait == nil {
		j.await(b.service, evidence.Load.Began.Add(assess.NoticeTime), true)
	}
}

// save writes a service's evidence if a reader would judge it differently, and reports whether it has.
func (j *Judge) save(s *service) (bool, error) {
	s.saved.Routine = s.evidence.Routine // it is not written
	if reflect.DeepEqual(s.evidence, s.saved) || s.evidence.Plain() && s.saved.Plain() {
		return false, nil
	}
	if err := j.rt.SaveEvidence(s.key, s.evidence); err != nil {
		return false, err
	}
	s.saved = s.evidence
	return true, nil
}
