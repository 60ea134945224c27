package journalread

import "slices"

// contextFilter picks the matches among the lines of one run, and the lines around
// them, as grep -C does. It must get the lines in order, forwards or backwards.
type contextFilter struct {
	// held is the last few lines that did not match. They are shown if a match follows.
	held []placedLine
	// due is how many more lines are to be shown after the last match.
	due int
}

// placedLine is a line with the place of its entry, counted from the end.
type placedLine struct {
	Line
	place int
}

// pass takes the next line, and emits it and the context before it if they are to be shown.
func (s *contextFilter) pass(line placedLine, context int, emit func(placedLine) error) error {
	switch {
	case !line.Context:
		for _, held := range s.held {
			if err := emit(held); err != nil {
				return err
			}
		}
		s.held = nil
		s.due = context
		return emit(line)
	case s.due > 0:
		s.due--
		return emit(line)
	}
	s.held = append(s.held[max(len(s.held)+1-context, 0):], line)
	return nil
}

// runEnd is the lines of a run after its last match, newest first. Only twice the context is kept.
type runEnd struct {
	lines []placedLine
	// matched says that the match was reached within that many.
	matched bool
}

// add takes the next older line of the run.
func (end *runEnd) add(line placedLine, context int) {
	if end.matched || len(end.lines) == 2*context {
		return
	}
	end.matched = !line.Context
	if line.Context {
		end.lines = append(end.lines, line)
	}
}

// prepareContextForFollow sets up each run's filter for the new lines that a follower gets, since
// the tail has fed it backwards. With a context of 3, a run that has one line after its last
// match is due two more. One that has five has shown three, and holds two for the next match.
func (t *tail) prepareContextForFollow() {
	for _, run := range t.runs {
		s, end := &run.context, run.end
		unshown := len(end.lines)
		if end.matched {
			unshown -= t.Context
		}
		s.due = max(-unshown, 0)
		s.held = end.lines[:min(max(unshown, 0), t.Context)]
		slices.Reverse(s.held)
	}
}
