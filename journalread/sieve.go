package journalread

import "kranz/units/output/diagnose"

// sieve applies the filters that look at single lines to the lines of one run,
// which it must get in order, forwards or backwards.
type sieve struct {
	// held is the last few lines that did not match, and owed how many more are to follow the last that did.
	held []placedLine
	owed int
	// classifiers, by source, give levels to the lines that were stored without.
	classifiers map[string]*diagnose.Continuous
}

// placedLine is a line with the place of its entry, counted from the end.
type placedLine struct {
	Line
	place int
}

func (r *reader) sieveOf(runID string) *sieve {
	if r.sieves[runID] == nil {
		r.sieves[runID] = &sieve{classifiers: map[string]*diagnose.Continuous{}}
	}
	return r.sieves[runID]
}

// pass takes the next line, and emits it and the context before it if they are due.
func (s *sieve) pass(line placedLine, matches bool, context int, emit func(placedLine) error) error {
	line.Context = !matches
	switch {
	case matches:
		for _, held := range s.held {
			if err := emit(held); err != nil {
				return err
			}
		}
		s.held, s.owed = nil, context
		return emit(line)
	case s.owed > 0:
		s.owed--
		return emit(line)
	}
	if context > 0 {
		s.held = append(s.held[max(len(s.held)+1-context, 0):], line)
	}
	return nil
}

// classify gives a line a level if it has none.
func (s *sieve) classify(line *Line) {
	switch {
	case line.Level != 0:
	case line.Lost:
		line.Level = diagnose.Warn
	case line.Source == Kranz:
		line.Level = diagnose.Info
	default:
		if s.classifiers[line.Source] == nil {
			s.classifiers[line.Source] = &diagnose.Continuous{}
		}
		line.Level, line.Begins = s.classifiers[line.Source].Classify(line.Text, line.Split)
	}
}
