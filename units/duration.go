package units

import (
	"fmt"
	"time"
)

// ParseDuration reads a span of time as users give it, such as 30s or 5m. It is never negative.
func ParseDuration(text string) (d time.Duration, ok bool) {
	d, err := time.ParseDuration(text)
	return d, err == nil && d >= 0
}

// ParseTime reads a point in time as users give it: a duration before now, or an RFC 3339 time.
func ParseTime(text string) (t time.Time, ok bool) {
	if ago, ok := ParseDuration(text); ok {
		return time.Now().Add(-ago), true
	}
	t, err := time.Parse(time.RFC3339, text)
	return t, err == nil
}

// FormatDuration gives a duration in its two largest units.
func FormatDuration(d time.Duration) string {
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
