package usage_test

import (
	"strings"
	"testing"
	"time"

	"kranz/units/linux/usage"
)

func TestALullAllowsForAnIdleWorkerAndNotForABoot(t *testing.T) {
	const interval = 25 * time.Millisecond
	// Each character is a look.
	looks := map[rune]usage.Work{
		'.': {},
		'f': {CPU: 4 * time.Millisecond}, // it has forked
		'w': {CPU: 20 * time.Millisecond},
		'W': {CPU: interval, Runnable: true},
		'r': {Runnable: true}, // it waits for a core or the disk
	}
	const never = 0
	for name, test := range map[string]struct {
		looks   string
		quietAt int
	}{
		"asleep":                      {"............", 10},
		"a loop of shell":             {"f...f...f...", 10},
		"a loop that is caught awake": {"f...r...f...", 10},
		"a boot that ends":            {"WWW............", 13},
		"a boot":                      {strings.Repeat("W", 40), never},
		"a boot with no core":         {strings.Repeat("r", 40), never},
		"a boot that reads a disk":    {strings.Repeat("r..", 20), never},
		"a boot in bursts":            {strings.Repeat("w....", 10), never},
		"a boot that resumes":         {".........rWWWW", never},
	} {
		t.Run(name, func(t *testing.T) {
			period := usage.QuietPeriod{Since: time.Unix(0, 0)}
			quietAt := never
			for i, look := range test.looks {
				work := looks[look]
				work.At = time.Unix(0, 0).Add(time.Duration(i+1) * interval)
				if period.Add(work) && quietAt == never {
					quietAt = i + 1
				}
			}
			if quietAt != test.quietAt {
				t.Errorf("quiet at look %d, want %d", quietAt, test.quietAt)
			}
		})
	}
}
