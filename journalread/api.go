package journalread

import (
	"context"
	"errors"
	"time"
)

type Selection struct {
	Target            string
	FirstRun, LastRun int
	SkipRuns          []int
	Since             time.Time
}

type Query struct {
	Checkout string
	Targets  []Selection
	Sources  []string
	Since    time.Time
	Match    func(text string) bool
	Tail     int
	After    string
}

type Result struct {
	Truncated bool
	Cursor    string
}

var ErrBadCursor = errors.New("the log cursor is not valid")

func (j Journal) Read(ctx context.Context, q Query, emit func(Line) error) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
func (j Journal) Follow(ctx context.Context, q Query, emit func([]Line) error) error {
	return errors.ErrUnsupported
}
func (j Journal) AwaitEnd(ctx context.Context, checkout, target string, run int) bool { return false }
func (j Journal) Readable(ctx context.Context) bool                                   { return true }
func (j Journal) Arguments(checkout string, targets []string, run int) []string       { return nil }
func Plain(raw string) string                                                         { return raw }
func Styled(raw string) string                                                        { return raw }
func Level(plain string) string                                                       { return "info" }
