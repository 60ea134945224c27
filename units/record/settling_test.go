package record

import (
	"testing"
	"time"
)

func TestSettling(t *testing.T) {
	failed := SettlingLook{LastOutput: epoch, LastError: epoch, LastLineIsError: true}
	for _, c := range []struct {
		name      string
		events    []Event
		look      SettlingLook
		busyEvery int
		want      bool
	}{
		{"silent", nil, SettlingLook{LastOutput: epoch}, 0, false},
		{"on the wrong port", events(listens(81)), SettlingLook{LastOutput: epoch}, 0, true},
		{"an error last", nil, failed, 0, true},
		{"a word just after the error", nil, SettlingLook{LastOutput: epoch, LastError: epoch.Add(-time.Millisecond)}, 0, true},
		{"output long after the error", nil, SettlingLook{LastOutput: epoch, LastError: epoch.Add(-time.Minute)}, 0, false},
		{"at work", nil, failed, 1, false},
		{"polling its files", nil, failed, 2, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := after(t, server, started, c.events).Record
			settling := Settling{LastWork: epoch}
			settled := false
			for second := range 12 {
				c.look.Busy = c.busyEvery > 0 && second%c.busyEvery == 0
				settled = settling.Add(r, c.look, epoch.Add(time.Duration(second)*time.Second))
			}
			wantEqual(t, settled, c.want)
		})
	}
}
