package model

import (
	"time"

	"kranz/units/logs"
)

// Unread counts, by stream, the lines that came while it was not on show. The zero value is ready.
type Unread struct {
	printed map[string]logs.Printed
	counts  map[string]int
	readAt  map[string]time.Time
}

// Update takes in the latest counts. What the first ones count is not news.
func (u *Unread) Update(printed map[string]logs.Printed) {
	if u.printed == nil {
		u.printed, u.counts, u.readAt = printed, map[string]int{}, map[string]time.Time{}
	}
	for stream, now := range printed {
		fresh := now.Lines
		if before := u.printed[stream]; before.Run == now.Run {
			fresh -= before.Lines
		}
		// Counts come later than the lines, which may have been read meanwhile.
		// A reading that lies in the future was before the clock was set back.
		if readAt := u.readAt[stream]; fresh > 0 && (now.At.After(readAt) || readAt.After(time.Now())) {
			u.counts[stream] += fresh
		}
	}
	u.printed = printed
}

// Read notes that some streams have been seen up to a time. It must follow an Update.
func (u *Unread) Read(streams []string, at time.Time) {
	for _, stream := range streams {
		delete(u.counts, stream)
		u.readAt[stream] = at
	}
}

// Count returns the sum for some streams.
func (u *Unread) Count(streams ...string) (lines int) {
	for _, stream := range streams {
		lines += u.counts[stream]
	}
	return lines
}
