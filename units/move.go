package units

import (
	"context"
	"fmt"
	"slices"

	"kranz/units/history"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// followMoves returns the runtimes as they are once each whose checkout has moved has noted that.
// Its monitor does so too, but a command may come sooner.
func followMoves(ctx context.Context, runtimes []*live.Runtime) []*live.Runtime {
	moved := false
	for _, rt := range runtimes {
		if to := rt.MovedTo(); to != "" {
			moved = true
			rt.Locker.Limit = defaultLockWait
			_ = rt.Follow(ctx, to) // a command in that checkout tries again, and says why it fails
		}
	}
	if moved {
		return live.Listed()
	}
	return runtimes
}

// recognise gives a checkout that has been moved the runtime and the lasting state of its former path.
func recognise(ctx context.Context, p *Project, runtimes []*live.Runtime) error {
	id := place.Identify(p.directory)
	for _, rt := range runtimes {
		if rt.OtherBuild() || rt.Identity != id || !id.Moved(rt.Directory, p.directory) {
			continue
		}
		rt.Locker = p.locks
		rt.Warn = p.warn
		if err := rt.Follow(ctx, p.directory); unlessGone(err) != nil {
			return fmt.Errorf("runtime %s cannot follow its checkout from %s: %w", rt.Name, rt.Directory, err)
		}
	}

	store := p.store()
	profile, err := store.Checkout(p.directory).Profile()
	if err == nil && profile.Identity != id && live.RootedAt(runtimes, p.directory) == nil {
		profiles, _ := store.Profiles() // what cannot be read cannot be moved
		at := slices.IndexFunc(profiles, func(other history.Profile) bool {
			return other.Identity == id && id.Moved(other.Directory, p.directory) && live.RootedAt(runtimes, other.Directory) == nil
		})
		if at >= 0 {
			profile = profiles[at]
			profile.Former = append(profile.Former, profile.Directory)
			if err := store.Move(id, profile.Directory, p.directory); err != nil {
				p.warnf("the history of %s has not followed it here: %v", profile.Directory, err)
			}
		}
	}
	for _, former := range formerlyEnabled(profile) {
		p.warnf("this checkout was enabled when it was %s; run `kranz enable` again, or `kranz disable`", former)
	}
	return nil
}
