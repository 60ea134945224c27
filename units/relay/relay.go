package relay

import (
	"context"
	"errors"

	"kranz/journalread"
	"kranz/units/stream"
)

type Options struct {
	Journal    journalread.Journal
	BudgetFile string
	OnLine     func(origin journalread.Origin) func(text string) (more bool)
	OnEnd      func(origin journalread.Origin, totals stream.Totals)
}

type Relay struct{}

func New(Options) (*Relay, error)                { return &Relay{}, nil }
func (r *Relay) Sync(dir string) error           { return errors.ErrUnsupported }
func (r *Relay) Close(ctx context.Context) error { return nil }
