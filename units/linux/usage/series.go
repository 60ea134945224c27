package usage

import (
	"math"
	"slices"
)

// The values of Series.MemoryTrend.
const (
	Rising  = "rising"
	Steady  = "steady"
	Falling = "falling"
)

const maxPoints = 60

// Series is one run's usage over a window of time.
type Series struct {
	Run int `json:"run"`
	// CPUPercent and MemoryBytes are those of the latest sample.
	CPUPercent  float64 `json:"cpu_percent"`
	MemoryBytes uint64  `json:"memory_bytes"`
	// PeakMemoryBytes and MemoryTrend come from every sample in the window.
	PeakMemoryBytes uint64 `json:"peak_memory_bytes"`
	MemoryTrend     string `json:"memory_trend"`
	// Samples is oldest first, thinned to 60 points, and never nil.
	Samples []Sample `json:"samples"`
}

func summarise(run int, samples []Sample) Series {
	series := Series{Run: run, Samples: thin(samples)}
	memory := make([]float64, len(samples))
	for i, s := range samples {
		series.PeakMemoryBytes = max(series.PeakMemoryBytes, s.MemoryBytes)
		memory[i] = float64(s.MemoryBytes)
	}
	series.MemoryTrend = trend(memory)
	return series
}

// thin keeps the last sample of each stretch, with the stretch's mean CPU.
func thin(samples []Sample) []Sample {
	points := make([]Sample, min(len(samples), maxPoints))
	for i := range points {
		stretch := part(samples, i, len(points))
		var cpu float64
		for _, s := range stretch {
			cpu += s.CPUPercent
		}
		points[i] = stretch[len(stretch)-1]
		points[i].CPUPercent = hundredths(cpu / float64(len(stretch)))
	}
	return points
}

// trend calls a direction only if memory keeps moving that way through the last
// three quarters of the window, and by more than it jitters. Start-up and a
// single step both end on a plateau, so they are steady. The low points have to
// move with the medians, which a garbage collector's sawtooth does not do.
func trend(memory []float64) string {
	const (
		minSamples = 6
		minStep    = 128 << 10
		minShare   = 0.005
	)
	if len(memory) < minSamples {
		return Steady
	}
	early, middle, late := part(memory, 1, 4), part(memory, 2, 4), part(memory, 3, 4)
	step := max(minStep, minShare*median(middle), jitter(memory))
	above := func(a, b []float64) bool {
		return median(a)-median(b) > step && slices.Min(a)-slices.Min(b) > step
	}
	switch {
	case above(late, middle) && above(middle, early):
		return Rising
	case above(early, middle) && above(middle, late):
		return Falling
	}
	return Steady
}

// jitter is the typical distance of a change from the typical change: 0 for a
// straight line of any slope.
func jitter(values []float64) float64 {
	changes := make([]float64, len(values)-1)
	for i := range changes {
		changes[i] = values[i+1] - values[i]
	}
	typical := median(changes)
	for i := range changes {
		changes[i] = math.Abs(changes[i] - typical)
	}
	return median(changes)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// part returns the i-th of n nearly equal stretches.
func part[T any](values []T, i, n int) []T {
	return values[i*len(values)/n : (i+1)*len(values)/n]
}
