package assess

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
)

// A worker that prints a line each second does so after an edit too, and has not reloaded for that.
const (
	// RepeatGap is how far apart two lines must be to count as two.
	RepeatGap = 250 * time.Millisecond
	// routineTime is how long a line is remembered, and maxRoutine how many are.
	routineTime = time.Minute
	maxRoutine  = 256
)

// ShapeOf returns the start of a line without the words that have digits, such as times and ids.
func ShapeOf(line string) string {
	const length = 80
	words := strings.Fields(line[:min(len(line), 4*length)])
	shape := strings.Join(slices.DeleteFunc(words, func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }), " ")
	return strings.Clone(shape[:min(len(shape), length)])
}

// Routine holds the shapes of the lines that a service has lately printed with no edit before them.
type Routine map[string]sighting

type sighting struct {
	last     time.Time
	repeated bool
}

// has reports whether a line of a shape has been printed twice or more, lately.
func (r Routine) has(shape string, now time.Time) bool {
	return r[shape].repeated && now.Sub(r[shape].last) < routineTime
}

func (r Routine) add(shape string, now time.Time) {
	if len(r) >= maxRoutine {
		maps.DeleteFunc(r, func(_ string, s sighting) bool { return !s.repeated || now.Sub(s.last) > routineTime })
	}
	if before, seen := r[shape]; seen || len(r) < maxRoutine {
		r[shape] = sighting{last: now, repeated: seen && now.Sub(before.last) < routineTime}
	}
}
