package main

import (
	"fmt"
	"time"
)

// slowSearch is how long a search may find nothing before it says that it is at work.
const slowSearch = time.Second

// searchProgress shows on stderr how far a slow search of the logs has come. It
// ignores failed writes: progress that cannot be shown must not fail the command.
type searchProgress struct {
	app  *app
	area region
	// due is when to show it next.
	due   time.Time
	ended bool
}

func (a *app) showSearch() *searchProgress {
	return &searchProgress{app: a, area: region{stream: a.err}, due: time.Now().Add(slowSearch), ended: a.json}
}

// reach takes the time of the output that is being read.
func (s *searchProgress) reach(at time.Time) {
	if s.ended || time.Now().Before(s.due) {
		return
	}
	s.due = time.Now().Add(progressTick)
	_ = s.app.out.Flush() // what was found so far
	text := fmt.Sprintf("Searching the output of %s. Ctrl+C stops; --since narrows.", at.Local().Format(time.DateTime))
	if s.area.redraws {
		_ = s.area.draw([]string{text})
		return
	}
	s.area.line("%s", text)
	_ = s.area.Flush()
	s.ended = true
}

// interrupt makes way for a line that was found.
func (s *searchProgress) interrupt() {
	if s.ended {
		return
	}
	s.due = time.Now().Add(slowSearch)
	if s.area.drawn != nil {
		_ = s.area.draw(nil)
	}
}

func (s *searchProgress) end() {
	s.interrupt()
	s.ended = true
}
