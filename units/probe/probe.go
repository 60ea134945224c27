// Package probe runs health checks.
package probe

import (
	"context"
	"errors"
	"time"

	"kranz/translate/config"
)

type Target struct {
	Probe      config.Probe
	Shell, Dir string
	Env        []string
	Detected   func() []int
	Foreign    func(port int) bool
}
type Failure struct {
	Reason, Detail string
	ExitCode       int
}

func (f *Failure) Error() string               { return f.Reason }
func (t Target) Try(ctx context.Context) error { return errors.ErrUnsupported }
func Describe(config.Probe) string             { return "" }

type Status struct {
	Passing, Passed     bool
	LastError           string
	LastAttempt         time.Time
	ConsecutiveFailures int
}

func Run(ctx context.Context, try func(context.Context) error, p config.Probe, eager bool, from Status, started time.Time, report func(Status)) {
}
func AnyPort(ports []int, foreign func(port int) bool) func(context.Context) error { return nil }

type Verdict int

const (
	Inconclusive Verdict = iota
	Up
	Down
)

func Judge(config.StatusProbe, error) Verdict { return Inconclusive }
