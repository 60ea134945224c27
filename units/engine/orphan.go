package engine

import (
	"context"

	"kranz/units/live"
)

// EndOrphan takes down a runtime whose worktree has been removed. It does not wait.
func (e *Engine) EndOrphan(ctx context.Context) error {
	_, err := e.startOperation(ctx, &live.Operation{Down: true})
	return err
}

// goesDownRegardless reports whether a down goes on after a failure to stop a service, which it
// then logs. Once git has removed the worktree, nobody is there to mend a stop command and try again.
func (e *Engine) goesDownRegardless(failure error) bool {
	if !e.Worktree.Removed() {
		return false
	}
	e.warnf("the worktree is gone, so the runtime ends although %v", failure)
	return true
}
