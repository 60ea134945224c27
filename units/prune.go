package units

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"kranz/units/checkout"
	"kranz/units/container"
	"kranz/units/fault"
	"kranz/units/install"
	"kranz/units/live"
	"kranz/units/report"
)

// Cleared is what a call on several checkouts has done. It is good with an error too.
type Cleared struct {
	// Stopped names runtimes, and Forgotten directories.
	Stopped   []string     `json:"stopped"`
	Forgotten []string     `json:"pruned"`
	Warnings  []fault.Text `json:"-"`
}

// DownAll takes down every runtime of the user's. One that fails does not spare the
// others. o.Progress is shown the services of all. lockWait, unless 0, bounds each wait for a lock.
func (c *Client) DownAll(ctx context.Context, o DownOptions, lockWait time.Duration) (Cleared, error) {
	runtimes, _, err := c.LiveRuntimes(ctx)
	if err != nil {
		return Cleared{}, err
	}
	runtimes = append(runtimes, c.RuntimesWithoutFiles(ctx)...)
	var mu sync.Mutex
	reports := map[string][]report.Service{}
	return c.downEach(ctx, runtimes, func(p *Project) error {
		p.Locks.Limit = cmp.Or(lockWait, p.Locks.Limit)
		own := o
		if o.Progress != nil {
			own.Progress = func(services []report.Service) {
				mu.Lock()
				defer mu.Unlock()
				reports[p.Directory] = services
				var all []report.Service
				for _, rt := range runtimes {
					all = append(all, reports[rt.Directory]...)
				}
				o.Progress(all)
			}
		}
		return downAnyBuild(ctx, p, own)
	})
}

func (c *Client) downEach(ctx context.Context, runtimes []*live.Runtime, down func(*Project) error) (Cleared, error) {
	warnings := make([]fault.Warnings, len(runtimes))
	errs := make([]error, len(runtimes))
	var wg sync.WaitGroup
	for i, rt := range runtimes {
		found := c.At(rt.Directory, warnings[i].Add)
		found.WantedName = rt.Name
		wg.Go(func() { errs[i] = down(c.project(found)) })
	}
	wg.Wait()

	cleared := Cleared{Stopped: []string{}, Forgotten: []string{}}
	var failures []string
	for i, rt := range runtimes {
		for _, warning := range warnings[i].Take() {
			cleared.Warnings = append(cleared.Warnings, fault.Textf("%s: %v", rt.Name, warning))
		}
		if errs[i] == nil {
			cleared.Stopped = append(cleared.Stopped, rt.Name)
		} else {
			failures = append(failures, rt.Name+" is not down: "+Explain(errs[i]).Message)
		}
	}
	if failures == nil || ctx.Err() != nil {
		return cleared, ctx.Err()
	}
	return cleared, fault.New(fault.OperationFailed, "%s", strings.Join(failures, "\n")).WithHint("`kranz down --force -p NAME` clears a runtime.")
}

// downAnyBuild is Down for a caller that cannot hand its command over to another build.
func downAnyBuild(ctx context.Context, p *Project, o DownOptions) error {
	err := p.Down(ctx, o)
	if other, ok := errors.AsType[*checkout.OtherBuild](err); ok {
		return other.Command(ctx, "down").Run()
	}
	return err
}

// PruneOptions adjust a prune.
type PruneOptions struct {
	// DryRun reports what would be done, and does nothing.
	DryRun bool
	// Force also takes the checkouts whose disk is not mounted.
	Force bool
}

// Prune takes down and forgets those checkouts in the lasting state whose directory is gone.
func (c *Client) Prune(ctx context.Context, o PruneOptions) (Cleared, error) {
	runtimes, _, err := c.LiveRuntimes(ctx)
	if err != nil {
		return Cleared{}, err
	}
	store := c.At("", fault.Discard).Store()
	profiles, err := store.Profiles()
	if err != nil {
		return Cleared{}, err
	}
	var gone, unplugged []string
	for _, profile := range profiles {
		switch {
		case !checkout.Missing(profile.Directory):
		case profile.MayBeUnplugged() && !o.Force:
			unplugged = append(unplugged, profile.Directory)
		default:
			gone = append(gone, profile.Directory)
		}
	}
	orphans := slices.DeleteFunc(slices.Clone(runtimes), func(rt *live.Runtime) bool {
		return rt.StateDir != store.Dir || !checkout.Missing(rt.Directory) || slices.Contains(unplugged, rt.Directory)
	})
	cleared, downErr := c.downEach(ctx, orphans, func(p *Project) error {
		if o.DryRun {
			return nil
		}
		err := downAnyBuild(ctx, p, DownOptions{})
		if err != nil && ctx.Err() == nil {
			// A stop command may need the files that are gone.
			err = downAnyBuild(ctx, p, DownOptions{Force: true})
		}
		return err
	})
	for _, dir := range unplugged {
		cleared.Warnings = append(cleared.Warnings, fault.Textf("%s is kept, since its disk may only be unmounted; `kranz prune --force` forgets it", dir))
	}

	runtimes = slices.DeleteFunc(runtimes, func(rt *live.Runtime) bool { return slices.Contains(cleared.Stopped, rt.Name) })
	for _, dir := range gone {
		if live.RootedAt(runtimes, dir) != nil {
			continue
		}
		if !o.DryRun {
			warn := func(text fault.Text) { cleared.Warnings = append(cleared.Warnings, text) }
			if left := container.RemoveProjects(ctx, store, dir, warn); left != nil && !o.Force {
				err = errors.Join(err, fmt.Errorf("%w; `kranz prune --force` forgets them", left))
				continue
			}
		}
		cleared.Forgotten = append(cleared.Forgotten, dir)
		if !o.DryRun {
			_, disableErr := install.Disable(ctx, c.At(dir, fault.Discard))
			err = errors.Join(err, disableErr, store.Checkout(dir).Forget())
		}
	}
	return cleared, cmp.Or(downErr, err)
}
