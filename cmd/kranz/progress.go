package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kranz/units/assess"
	"kranz/units/lists"
	"kranz/units/record"
	"kranz/units/report"
)

const (
	// progressTick also holds back the first frame, so that quick commands do not flicker.
	progressTick = 150 * time.Millisecond
	// slowStop is when output that cannot be redrawn names what a stop waits for.
	slowStop = 2 * time.Second
)

// progress shows on stderr how far the services that a command waits for are from a goal, unless the output is JSON.
// It ignores failed writes: progress that cannot be shown must not fail the command.
type progress struct {
	app   *app
	goal  record.Condition
	began time.Time
	// services is nil until the first report.
	services atomic.Pointer[[]report.Service]

	// mu guards the rest.
	mu    sync.Mutex
	area  region
	ended bool
	named []string
	// problems holds when each was first seen, or the zero time once it has been named.
	problems map[string]time.Time
}

// showProgress returns a progress, which the caller must end.
func (a *app) showProgress(goal record.Condition) *progress {
	p := &progress{app: a, goal: goal, began: time.Now(), area: region{stream: a.err}, ended: a.json, problems: map[string]time.Time{}}
	time.AfterFunc(progressTick, p.tick)
	return p
}

func (p *progress) report(services []report.Service) { p.services.Store(&services) }

// ifShown returns report, or nil to spare a call the reports that nobody would see.
func (p *progress) ifShown() func([]report.Service) {
	if p.app.json {
		return nil
	}
	return p.report
}

func (p *progress) tick() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended {
		return
	}
	switch services, waited := p.services.Load(), time.Since(p.began); {
	case services == nil:
	case p.area.redraws:
		_, rows := p.area.size()
		_ = p.area.draw(progressLines(p.area.stream, *services, p.goal, int(waited/progressTick), rows-1))
	case waited > slowStop:
		p.nameStopping(*services)
		p.nameProblems(*services)
	}
	time.AfterFunc(progressTick, p.tick)
}

// tell puts a message above the lines of the services.
func (p *progress) tell(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.area.draw(nil)
	p.app.tellNow(message)
}

func (p *progress) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
	_ = p.area.draw(nil)
}

func (p *progress) nameStopping(services []report.Service) {
	known := len(p.named)
	for _, s := range services {
		// A task is stopping for a moment as it ends well, which is what a start waits for.
		finishing := p.goal != record.UntilStopped && s.Definition.IsTask()
		if s.State.Phase == record.PhaseStopping && !finishing && !slices.Contains(p.named, s.Name) {
			p.named = append(p.named, s.Name)
		}
	}
	if len(p.named) > known {
		p.area.line("Waiting for %s to stop.", joined(p.named[known:]))
		_ = p.area.Flush()
	}
}

// nameProblems names each once, after a moment in which it may pass by itself.
func (p *progress) nameProblems(services []report.Service) {
	for _, s := range services {
		if s.Assessment.Reason.Kind != assess.Obstacle {
			continue
		}
		problem := plain(s.Name + " " + s.Assessment.Reason.Sentence)
		switch since, seen := p.problems[problem]; {
		case !seen:
			p.problems[problem] = time.Now()
		case !since.IsZero() && time.Since(since) > time.Second:
			p.problems[problem] = time.Time{}
			p.area.line("%s", sentence(problem))
			_ = p.area.Flush()
		}
	}
}

// progressLines gives each service a line. When they exceed the room, those at rest go last.
func progressLines(out *stream, services []report.Service, goal record.Condition, frame, room int) []string {
	if len(services) > room {
		rank := func(s report.Service) int { return s.Assessment.Urgency() }
		services = slices.SortedStableFunc(slices.Values(services), func(a, b report.Service) int { return cmp.Compare(rank(b), rank(a)) })
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	longest := 0
	for _, s := range services {
		longest = max(longest, width(plain(s.Name)))
	}
	return lists.Map(services, func(s report.Service) string {
		phase, mark, markStyle := string(s.State.Phase), "·", dim
		switch a := s.Assessment; {
		case a.Changing():
			mark, markStyle = string(spinner[frame%len(spinner)]), yellow
		case a.Meets(goal):
			mark, markStyle = "✓", green
		case a.Down():
			mark, markStyle = "✗", red
		}
		detail := plain(s.Assessment.Reason.Brief)
		return fmt.Sprintf("%s %s  %s %s", out.paint(markStyle, mark), pad(plain(s.Name), longest), out.state(phase), out.paint(dim, detail))
	})
}
