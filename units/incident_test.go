package units

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"kranz/units/live"
)

func TestARepeatIsToldEverMoreSeldom(t *testing.T) {
	var repeats []live.Repeat
	var told []int
	for second := range 3600 {
		var due bool
		repeats, due = noteRepeat(repeats, "same", time.Unix(int64(second), 0))
		if due {
			told = append(told, second/60)
		}
	}
	if want := []int{0, 1, 3, 7, 15, 31, 47}; !slices.Equal(told, want) {
		t.Errorf("told in the minutes %v, want %v", told, want)
	}
}

func TestOnlyTheLatestRepeatsAreKept(t *testing.T) {
	var repeats []live.Repeat
	for i := range 2 * maxRepeats {
		repeats, _ = noteRepeat(repeats, fmt.Sprint(i), time.Unix(0, 0))
	}
	if len(repeats) != maxRepeats || repeats[0].Digest != fmt.Sprint(maxRepeats) {
		t.Errorf("kept are %v", repeats)
	}
}
