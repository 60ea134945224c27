package live

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

type timed struct {
	At, Never time.Time
	Text      string
	Pointer   *timed
	List      []timed
	Map       map[string]timed
}

func timedAt(at time.Time) timed {
	inner := timed{At: at, Text: "2020-01-01T12:00:00Z"}
	return timed{At: at, Pointer: &inner, List: []timed{inner}, Map: map[string]timed{"key": inner}}
}

func TestStoredTimesMoveBackWithTheClock(t *testing.T) {
	noon := time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)
	for step, want := range map[time.Duration]time.Time{0: noon, -time.Hour: noon.Add(-time.Hour), time.Hour: noon} {
		path := filepath.Join(t.TempDir(), "file")
		if err := writeJSON(path, timedAt(noon)); err != nil {
			t.Fatal(err)
		}
		// The file now says that it was written under another setting.
		data, _ := os.ReadFile(path)
		now := ReadClockSetting()
		earlier := strings.Replace(string(data), fmt.Sprint(now), fmt.Sprint(now-ClockSetting(step)), 1)
		if err := os.WriteFile(path, []byte(earlier), 0o600); err != nil {
			t.Fatal(err)
		}
		var got timed
		if err := readJSON(path, &got); err != nil || !reflect.DeepEqual(got, timedAt(want)) {
			t.Errorf("after a step of %s: got %+v, %v; want every time at %s", step, got, err, want)
		}
	}
}
