package stream

import (
	"context"
	"errors"
	"os"

	"kranz/journalread"
)

type Totals struct {
	Lines int64 `json:"lines"`
	Bytes int64 `json:"bytes"`
	Lost  bool  `json:"lost,omitempty"`
}

func Create(dir string, origin journalread.Origin) error   { return errors.ErrUnsupported }
func Open(dir string) (stdout, stderr *os.File, err error) { return nil, nil, errors.ErrUnsupported }
func AwaitHeld(ctx context.Context, dir string) error      { return errors.ErrUnsupported }
func Note(dir, text string) error                          { return errors.ErrUnsupported }
func Finish(dir string, notes ...string) error             { return errors.ErrUnsupported }
func ReadTotals(dir string) (Totals, bool)                 { return Totals{}, false }
