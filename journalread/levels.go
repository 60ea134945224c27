package journalread

import (
	"slices"
	"strconv"
	"strings"

	"kranz/units/output/diagnose"
)

// Stretch is consecutive lines of one level. With Begins, each begins an error.
type Stretch struct {
	Level  diagnose.Level
	Begins bool
	Lines  int
}

// Levels holds the levels of consecutive lines.
type Levels []Stretch

// Add appends the level of one line.
func (l Levels) Add(level diagnose.Level, begins bool) Levels {
	if last := len(l) - 1; last >= 0 && l[last].Level == level && l[last].Begins == begins {
		l[last].Lines++
		return l
	}
	return append(l, Stretch{Level: level, Begins: begins, Lines: 1})
}

// Errors counts the errors that begin among the lines.
func (l Levels) Errors() (count int) {
	for _, s := range l {
		if s.Begins {
			count += s.Lines
		}
	}
	return count
}

func (l Levels) lines() (count int) {
	for _, s := range l {
		count += s.Lines
	}
	return count
}

func (l Levels) highest() (level diagnose.Level) {
	for _, s := range l {
		level = max(level, s.Level)
	}
	return level
}

func (s Stretch) isError() bool { return s.Level == diagnose.Error }

// parts cuts the lines wherever errors start or stop.
func (l Levels) parts() (parts []Levels) {
	start := 0
	for i := range l {
		if i+1 == len(l) || l[i+1].isError() != l[i].isError() {
			parts = append(parts, l[start:i+1])
			start = i + 1
		}
	}
	return parts
}

// priority is the journal's name for the lines' level, and for info if they differ.
func (l Levels) priority() string {
	level := l.highest()
	switch {
	case slices.ContainsFunc(l, func(s Stretch) bool { return s.Level != level }):
	case level == diagnose.Error:
		return "3"
	case level == diagnose.Warn:
		return "4"
	case level == diagnose.Debug:
		return "7"
	}
	return "6"
}

// levelLetters has a letter for each level from Debug on, and last one for the beginning of an error.
const levelLetters = "diweE"

// encode gives a letter and a count for each stretch, as in "i120E1e14".
func (l Levels) encode() (text []byte) {
	for _, s := range l {
		letter := levelLetters[s.Level-diagnose.Debug]
		if s.Begins {
			letter = 'E'
		}
		text = strconv.AppendInt(append(text, letter), int64(s.Lines), 10)
	}
	return text
}

// parseLevels returns nil for a malformed text.
func parseLevels(text string) (levels Levels) {
	for text != "" {
		letter := strings.IndexByte(levelLetters, text[0])
		rest := strings.TrimLeft(text[1:], "0123456789")
		lines, err := strconv.Atoi(text[1 : len(text)-len(rest)])
		if letter < 0 || err != nil || lines > MaxText+1 {
			return nil
		}
		level := min(diagnose.Debug+diagnose.Level(letter), diagnose.Error)
		levels = append(levels, Stretch{Level: level, Begins: text[0] == 'E', Lines: lines})
		text = rest
	}
	return levels
}
