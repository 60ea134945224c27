package usage

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func tick(i int) time.Time { return time.Unix(1_700_000_000+5*int64(i), 0) }

func TestRingKeepsAnHourOfTheLatestRun(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ring")
	for i := range 2000 {
		s := Sample{At: tick(i), CPUPercent: float64(i % 2 * 100), MemoryBytes: 1000}
		switch i {
		case 1279:
			s.MemoryBytes = 9000
		case 1280:
			s.MemoryBytes = 5000
		}
		check(Append(path, 3, s))
	}
	if info := must(os.Stat(path)); info.Size() > 24<<10 || info.Mode() != 0o600 {
		t.Errorf("file has size %d and mode %v", info.Size(), info.Mode())
	}
	got := must(Read(path, time.Time{}))
	if got.Run != 3 || got.CPUPercent != 100 || got.MemoryBytes != 1000 || got.PeakMemoryBytes != 5000 || len(got.Samples) != 60 {
		t.Fatalf("whole hour: got %+v", got)
	}
	if last := got.Samples[59]; !last.At.Equal(tick(1999)) || last.CPUPercent != 50 {
		t.Errorf("last point: got %+v", last)
	}
	if got := must(Read(path, tick(1990))); len(got.Samples) != 10 || got.PeakMemoryBytes != 1000 {
		t.Errorf("last ten: got %+v", got)
	}
	if got := must(Read(path, tick(2000))); len(got.Samples) != 0 || got.MemoryBytes != 1000 {
		t.Errorf("a window with no sample: got %+v", got)
	}
	check(Append(path, 4, Sample{At: tick(2000), MemoryBytes: 7}))
	if got := must(Read(path, time.Time{})); got.Run != 4 || len(got.Samples) != 1 || got.PeakMemoryBytes != 7 {
		t.Errorf("next run: got %+v", got)
	}
}

func TestMissingOrDamagedRingIsEmptyAndUsable(t *testing.T) {
	const empty = `{"run":0,"cpu_percent":0,"memory_bytes":0,"peak_memory_bytes":0,"memory_trend":"steady","samples":[]}`
	for name, content := range map[string][]byte{"missing": nil, "short": {1, 2, 3}, "wild count": bytes.Repeat([]byte{0xf7}, 40)} {
		path := filepath.Join(t.TempDir(), "ring")
		if content != nil {
			check(os.WriteFile(path, content, 0o600))
		}
		if got := must(json.Marshal(must(Read(path, time.Time{})))); string(got) != empty {
			t.Errorf("%s: got %s", name, got)
		}
		check(Append(path, 1, Sample{At: tick(0), MemoryBytes: 7}))
		if got := must(Read(path, time.Time{})); len(got.Samples) != 1 || got.MemoryBytes != 7 {
			t.Errorf("%s, then appended to: got %+v", name, got)
		}
	}
}
