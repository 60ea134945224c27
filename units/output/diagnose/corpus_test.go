package diagnose

import (
	"os"
	"strings"
	"testing"
)

// The labels of the corpus; see testdata/README.md.
const (
	labelBegins    = 'E'
	labelContinues = '+'
	labelCalm      = '.'
)

type sample struct {
	name   string
	labels []byte
	lines  []string
}

func readCorpus(t testing.TB, half string) []*sample {
	t.Helper()
	data, err := os.ReadFile("testdata/" + half + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	var samples []*sample
	for line := range strings.Lines(string(data)) {
		label, text := line[0], strings.TrimSuffix(line[2:], "\n")
		if label == '=' {
			samples = append(samples, &sample{name: text})
			continue
		}
		s := samples[len(samples)-1]
		s.labels = append(s.labels, label)
		s.lines = append(s.lines, text)
	}
	return samples
}

type score struct {
	errors, found, whole int
	calm, falseAlarms    int
}

func (sc *score) add(t *testing.T, s *sample) {
	var c Classifier
	levels := make([]Level, len(s.lines))
	begins := make([]bool, len(s.lines))
	for i, line := range s.lines {
		levels[i], begins[i] = c.Classify(line)
	}
	// open is whether the error at hand already holds lines of a labelled one.
	open := false
	for i, label := range s.labels {
		open = open && !begins[i]
		switch label {
		case labelCalm:
			sc.calm++
			if levels[i] == Error {
				sc.falseAlarms++
				t.Logf("false alarm %s:%d: %.120q", s.name, i+1, s.lines[i])
			}
		case labelBegins:
			found, flaw := levels[i] == Error, -1
			if !found || open {
				flaw = i
			}
			for j := i + 1; j < len(s.lines) && s.labels[j] == labelContinues; j++ {
				found = found || levels[j] == Error
				if flaw < 0 && (levels[j] != Error || begins[j]) {
					flaw = j
				}
			}
			sc.errors++
			switch {
			case !found:
				t.Logf("missed %s:%d: %.120q", s.name, i+1, s.lines[i])
			case flaw >= 0:
				sc.found++
				t.Logf("not whole %s:%d: %.120q", s.name, flaw+1, s.lines[flaw])
			default:
				sc.found++
				sc.whole++
			}
			open = true
		}
	}
}

func TestCorpus(t *testing.T) {
	for _, half := range []string{"tuning", "heldout"} {
		t.Run(half, func(t *testing.T) {
			var sc score
			for _, s := range readCorpus(t, half) {
				sc.add(t, s)
			}
			t.Logf("%d of %d errors found, %d whole; %d of %d calm lines called errors",
				sc.found, sc.errors, sc.whole, sc.falseAlarms, sc.calm)
			if sc.errors < 100 || sc.calm < 2000 {
				t.Error("too few lines to tell")
			}
			if sc.found*100 < sc.errors*95 {
				t.Error("under 95% of the errors were found")
			}
			if sc.falseAlarms*1000 > sc.calm {
				t.Error("over 1 calm line in 1,000 was called an error")
			}
		})
	}
}

// BenchmarkClassify reports the time for one line.
func BenchmarkClassify(b *testing.B) {
	var calm []string
	for _, s := range readCorpus(b, "heldout") {
		for i, line := range s.lines {
			if s.labels[i] == labelCalm {
				calm = append(calm, line)
			}
		}
	}
	for _, bench := range []struct {
		name  string
		lines []string
	}{
		{"corpus", calm},
		{"prose", []string{"processed batch 4711 of the nightly import in 12 ms"}},
		{"access", []string{`127.0.0.1 - - [01/Jan/2027:06:08:52 +0000] "GET /api/items?page=2 HTTP/1.1" 200 153 "-" "curl/7.88.1"`}},
		{"logger", []string{"2027-01-01 06:07:12,008 INFO shop.cart connected to database shop"}},
		{"json", []string{`{"time":"2027-01-01T06:14:03.036Z","level":"INFO","msg":"connected to database shop","n":1}`}},
		{"colour", []string{"\x1b[2m6:11:45 AM\x1b[22m \x1b[36m\x1b[1m[vite]\x1b[22m\x1b[39m \x1b[32mhmr update \x1b[39m\x1b[2m/src/main.js\x1b[22m"}},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			var c Classifier
			i := 0
			for b.Loop() {
				c.Classify(bench.lines[i])
				i++
				if i == len(bench.lines) {
					i = 0
				}
			}
		})
	}
}
