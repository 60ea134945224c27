// Package usage measures cgroups.
package usage

import (
	"errors"
	"time"
)

type Meter struct{}
type Sample struct {
	At          time.Time
	CPUPercent  float64
	MemoryBytes uint64
}
type Series struct {
	Run                          int
	CPUPercent                   float64
	MemoryBytes, PeakMemoryBytes uint64
	MemoryTrend                  string
	Samples                      []Sample
}

func Processes(cgroupDir string) ([]int, error) { return nil, errors.ErrUnsupported }
func OwnCgroup() (string, error)                { return "", errors.ErrUnsupported }
func NewMeter(cgroupDir string) *Meter          { return nil }
func (m *Meter) Sample(now time.Time) (s Sample, active bool, err error) {
	return s, false, errors.ErrUnsupported
}
func (m *Meter) Close()                                 {}
func Append(path string, run int, s Sample) error       { return errors.ErrUnsupported }
func Read(path string, since time.Time) (Series, error) { return Series{}, errors.ErrUnsupported }
