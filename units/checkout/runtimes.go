package checkout

import (
	"context"
	"errors"
	"slices"

	"kranz/dbusclient"
	"kranz/translate"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/lists"
	"kranz/units/live"
)

// LiveRuntimes returns the runtimes whose slice systemd has, with a listing of every unit of ours.
func (finder *Finder) LiveRuntimes(ctx context.Context) ([]*live.Runtime, engine.Units, error) {
	home, err := live.FindHome()
	if errors.Is(err, dbusclient.ErrNotRunning) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	runtimes := followMoves(ctx, home.Runtimes())
	if len(runtimes) == 0 {
		return nil, nil, nil
	}
	states, err := finder.Systemd.List(ctx, home.Manager, "kranz-*")
	return slices.DeleteFunc(runtimes, func(rt *live.Runtime) bool { return !states.Busy(translate.Slice(rt.Name)) }), states, err
}

// Candidates returns the live runtimes, for an error that asks which was meant.
func (finder *Finder) Candidates(ctx context.Context) ([]fault.Candidate, error) {
	runtimes, _, err := finder.LiveRuntimes(ctx)
	return candidates(runtimes), err
}

func candidates(runtimes []*live.Runtime) []fault.Candidate {
	return lists.Map(runtimes, func(rt *live.Runtime) fault.Candidate {
		return fault.Candidate{Runtime: rt.Name, ID: rt.ID, Project: Title(rt), Directory: rt.Directory}
	})
}

// Title returns the title that a runtime's project had when it was created.
func Title(rt *live.Runtime) string {
	profile, _ := rt.Checkout().Profile() // it is only for show
	return profile.Project
}

// Running is Find for a call that needs a live runtime.
func (c *Checkout) Running(ctx context.Context) (*engine.Engine, error) {
	e, _, err := c.Find(ctx)
	if e == nil && err == nil {
		err = c.NotRunning(ctx)
	}
	return e, err
}

// NotRunning returns the error for a call that needs a live runtime and finds none.
func (c *Checkout) NotRunning(ctx context.Context) error {
	all, _ := c.Finder.Candidates(ctx) // they are only a help
	return fault.New(fault.RuntimeNotFound, "the project in %s is not running", c.Directory).
		WithHint("`kranz up -d` starts it.").With(fault.Facts{Candidates: all})
}

// LiveSiblings returns the live runtimes in the other worktrees of a directory's repository.
func LiveSiblings(directory string) []fault.Candidate {
	runtimes := slices.DeleteFunc(live.Listed(), func(rt *live.Runtime) bool { return rt.Directory == directory })
	if len(runtimes) == 0 {
		return nil
	}
	own := place.Find(directory)
	return candidates(slices.DeleteFunc(runtimes, func(rt *live.Runtime) bool { return !own.IsSibling(place.Find(rt.Directory)) }))
}
