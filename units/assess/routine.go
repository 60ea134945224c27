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
	// ofBoot says that it has been printed only in the boot. A worker that reloads prints such lines again.
	ofBoot bool
}

// has reports whether a line of a shape has been printed twice or more, lately.
func (r Routine) has(shape string, now time.Time) bool {
	return r[shape].repeated && now.Sub(r[shape].last) < routineTime
}

// silent reports whether there has been no line but those of the boot, lately and since a time.
func (r Routine) silent(since, now time.Time) bool {
	for _, s := range r {
		if !s.ofBoot && s.last.After(since) && now.Sub(s.last) < routineTime {
			return false
		}
	}
	return true
}

func (r Routine) add(shape string, now time.Time, booting bool) {
	if len(r) >= maxRoutine {
		maps.DeleteFunc(r, func(_ string, s sighting) bool { return !s.ofBoot && (!s.repeated || now.Sub(s.last) > routineTime) })
	}
	if before, seen := r[shape]; seen || len(r) < maxRoutine {
		r[shape] = sighting{last: now, repeated: seen && now.Sub(before.last) < routineTime, ofBoot: booting && len(r) < maxRoutine/2}
	}
}
