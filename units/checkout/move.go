package checkout

import (
	"context"
	"fmt"
	"slices"

	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// followMoves returns the runtimes as they are once each whose checkout has been moved or replaced has noted that.
// Its monitor does so too, but a command may come sooner.
func followMoves(ctx context.Context, runtimes []*live.Runtime) []*live.Runtime {
	moved := false
	for _, rt := range runtimes {
		rt.Locker.Limit = DefaultLockWait
		if to := rt.MovedTo(); to != "" {
			moved = true
			_ = rt.Follow(ctx, to) // a command in that checkout tries again, and says why it fails
		} else if rt.Replaced() {
			moved = true
			_ = rt.Reidentify(ctx) // its monitor tries again
		}
	}
	if moved {
		return live.Listed()
	}
	return runtimes
}

// takeOverFromFormerPath gives a checkout that has been moved the runtime and the lasting state of its former path.
func takeOverFromFormerPath(ctx context.Context, c *Checkout, runtimes []*live.Runtime) error {
	id := place.Identify(c.Directory)
	for _, rt := range runtimes {
		if rt.OtherBuild() || rt.Identity != id || !id.Moved(rt.Directory, c.Directory) {
			continue
		}
		rt.Locker = c.Locks
		rt.Warn = c.Warn.Print
		if err := rt.Follow(ctx, c.Directory); UnlessGone(err) != nil {
			return fmt.Errorf("runtime %s cannot follow its checkout from %s: %w", rt.Name, rt.Directory, err)
		}
	}

	store := c.Store()
	profile, err := store.Checkout(c.Directory).Profile()
	c.Former = profile.Former
	if err == nil && profile.Identity != id && live.RootedAt(runtimes, c.Directory) == nil {
		profiles, _ := store.Profiles() // what cannot be read cannot be moved
		at := slices.IndexFunc(profiles, func(other history.Profile) bool {
			return other.Identity == id && id.Moved(other.Directory, c.Directory) && live.RootedAt(runtimes, other.Directory) == nil
		})
		if at >= 0 {
			former := profiles[at].Directory
			c.Former = append(slices.Clone(profiles[at].Former), former)
			if err := store.Move(id, former, c.Directory); err != nil {
				c.Warn.Printf("the history of %s has not followed it here: %v", former, err)
			}
		}
	}
	return nil
}
