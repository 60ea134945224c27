package usage

import (
	"math/rand/v2"
	"testing"
)

func TestTrend(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := func() float64 { return 10 * random.Float64() }
	for _, c := range []struct {
		name      string
		samples   int
		mebibytes func(i float64) float64
		want      string
	}{
		{"flat", 120, func(float64) float64 { return 100 }, Steady},
		{"noise", 120, func(float64) float64 { return 100 + noise() }, Steady},
		{"too few samples", 5, func(i float64) float64 { return 50 * i }, Steady},
		{"start-up", 12, func(i float64) float64 { return 40 * min(i, 6) }, Steady},
		{"start-up spike", 12, func(i float64) float64 { return max(100, 400-100*i) }, Steady},
		{"one step", 120, func(i float64) float64 { return 100 + 50*max(0, min(1, i-70)) }, Steady},
		{"sawtooth", 120, func(i float64) float64 { return 100 + 3*float64(int(i)%23) }, Steady},
		{"negligible creep", 120, func(i float64) float64 { return 500 + i/100 }, Steady},
		{"young leak", 6, func(i float64) float64 { return 10 + i }, Rising},
		{"noisy leak", 120, func(i float64) float64 { return 100 + i/2 + noise() }, Rising},
		{"leak under a sawtooth", 120, func(i float64) float64 { return 100 + i + 3*float64(int(i)%10) }, Rising},
		{"release", 120, func(i float64) float64 { return 300 - i }, Falling},
	} {
		for range 200 {
			memory := make([]float64, c.samples)
			for i := range memory {
				memory[i] = c.mebibytes(float64(i)) * (1 << 20)
			}
			if got := trend(memory); got != c.want {
				t.Errorf("%s: got %s, want %s", c.name, got, c.want)
				break
			}
		}
	}
}
