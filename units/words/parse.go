package words

import "time"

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
