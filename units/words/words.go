// Package words writes durations, counts, paths, figures and JSON, the same way in every view.
package words

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// Duration gives a duration in its two largest units.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", max(0, d.Milliseconds()))
	case d < 10*time.Second:
		return d.Truncate(100 * time.Millisecond).String()
	case d < time.Hour && d%time.Minute < time.Second:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < time.Hour:
		return d.Truncate(time.Second).String()
	case d < day:
		return fmt.Sprintf("%dh%dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}

// Ago says how long before now a time was, in whole seconds: "3s ago".
func Ago(t, now time.Time) string {
	return Duration(max(now.Sub(t).Truncate(time.Second), time.Second)) + " ago"
}

// Count gives a number with a noun whose plural ends in s: "1 error", "2 errors".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// CountAre is Count with its verb: "1 error is", "2 errors are".
func CountAre(n int, noun string) string {
	if n == 1 {
		return Count(n, noun) + " is"
	}
	return Count(n, noun) + " are"
}

// Tilde writes the home directory at the start of a path as ~.
func Tilde(path string) string {
	home := os.Getenv("HOME")
	if rest, inside := strings.CutPrefix(path, home+"/"); inside && home != "" {
		return "~/" + rest
	}
	return path
}
