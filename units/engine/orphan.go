package engine

import (
	"context"

	"kranz/units/container"
	"kranz/units/fault"
	"kranz/units/live"
)

// goesDownRegardless reports whether a down goes on after a failure to stop a service, which it
// then logs. Once git has removed the worktree, nobody is there to mend a stop command and try again.
func (e *Engine) goesDownRegardless(failure error) bool {
	if !e.Worktree.Removed() {
		return false
	}
	e.warnf("the worktree is gone, so the runtime ends although %v", failure)
	return true
}

// removeOrphanContainers removes the containers and networks of a worktree that git has removed. Docker has room for only 31 networks.
func (e *Engine) removeOrphanContainers(ctx context.Context) {
	if !e.Worktree.Removed() {
		return
	}
	if err := container.RemoveProjects(ctx, live.Store(e.StateDir, e.Locker, e.Warn), e.Directory, func(text fault.Text) { e.warnf("%v", text) }); err != nil {
		e.warnf("%v; `kranz prune` tries again", err)
	}
}
