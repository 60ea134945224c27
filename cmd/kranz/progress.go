package main

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"kranz/units"
	"kranz/units/assess"
	"kranz/units/record"
)

const (
	// progressTick also holds back the first frame, so that quick commands do not flicker.
	progressTick = 150 * time.Millisecond
	// slowStop is when output that cannot be redrawn names what a stop waits for.
	slowStop = 2 * time.Second
)

// progress shows on stderr the services that a command waits for.
type progress struct {
	area  region
	goal  record.Condition
	began time.Time
	named []string
	// problems holds when each was first seen, or the zero time once it has been named.
	problems map[string]time.Time

	mu       sync.Mutex
	services []units.Service
}

// withProgress runs work, and meanwhile shows how far the services that it reports are from a goal.
func (a *app) withProgress(goal record.Condition, work func(report func([]units.Service)) error) error {
	if a.json {
		return work(nil)
	}
	p := &progress{area: region{stream: a.err}, goal: goal, began: time.Now(), problems: map[string]time.Time{}}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { p.run(done) })
	defer drawing.Wait()
	defer close(done)
	return work(func(services []units.Service) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.services = services
	})
}

// run ignores failed writes: progress that cannot be shown must not fail the command.
func (p *progress) run(done <-chan struct{}) {
	ticker := time.NewTicker(progressTick)
	defer ticker.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-done:
			_ = p.area.draw(nil)
			return
		case <-ticker.C:
		}
		p.mu.Lock()
		services := p.services
		p.mu.Unlock()
		if p.area.redraws {
			_, rows := p.area.size()
			_ = p.area.draw(progressLines(p.area.stream, services, p.goal, frame, rows-1))
		} else if time.Since(p.began) > slowStop {
			p.nameStopping(services)
			p.nameProblems(services)
		}
	}
}

func (p *progress) nameStopping(services []units.Service) {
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
func (p *progress) nameProblems(services []units.Service) {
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
func progressLines(out *stream, services []units.Service, goal record.Condition, frame, room int) []string {
	if len(services) > room {
		rank := func(s units.Service) int { return s.Assessment.Urgency() }
		services = slices.SortedStableFunc(slices.Values(services), func(a, b units.Service) int { return cmp.Compare(rank(b), rank(a)) })
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	longest := 0
	for _, s := range services {
		longest = max(longest, width(plain(s.Name)))
	}
	return each(services, func(s units.Service) string {
		phase, mark, markStyle := string(s.State.Phase), "·", dim
		switch a := s.Assessment; {
		case a.Changing():
			mark, markStyle = string(spinner[frame%len(spinner)]), yellow
		case a.Phase.Usable() != (goal == record.UntilStopped):
			mark, markStyle = "✓", green
		case a.Down():
			mark, markStyle = "✗", red
		}
		detail := plain(s.Assessment.Reason.Brief)
		return fmt.Sprintf("%s %s  %s %s", out.paint(markStyle, mark), pad(plain(s.Name), longest), out.state(phase), out.paint(dim, detail))
	})
}
