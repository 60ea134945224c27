package model

import (
	"testing"
	"time"

	"kranz/units/logs"
)

func TestUnreadCountsWhatCameSinceItWasOnShow(t *testing.T) {
	var u Unread
	for _, step := range []struct {
		what                         string
		run, lines, at, readAt, want int
	}{
		{"what was there at first", 1, 100, 1, 0, 0},
		{"new lines", 1, 103, 2, 0, 3},
		{"a new run", 2, 4, 3, 0, 7},
		{"lines that were read before they were counted", 2, 9, 4, 5, 0},
		{"lines after that", 2, 10, 6, 0, 1},
	} {
		if step.readAt > 0 {
			u.Read([]string{"api"}, time.Unix(int64(step.readAt), 0))
		}
		u.Update(map[string]logs.Printed{"api": {Run: step.run, Lines: step.lines, At: time.Unix(int64(step.at), 0)}})
		if got := u.Count("api"); got != step.want {
			t.Errorf("after %s the count is %d, want %d", step.what, got, step.want)
		}
	}
}
