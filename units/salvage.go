package units

import (
	"context"
	"time"

	"kranz/units/live"
	"kranz/units/relay"
)

// salvage does the last work of a monitor that was killed as its runtime
// ended, when systemd no longer revives it: it sends the output that is left,
// and announces what went down with the FIFOs. The monitor must be gone.
func salvage(ctx context.Context, rt *live.Runtime) {
	streams := rt.Streams()
	if len(streams) == 0 || rt.Format != live.Format {
		return
	}
	// The runtime ends whether or not any of this works.
	last, err := relay.New(relay.Options{Journal: rt.Journal, BudgetFile: rt.Home().BudgetFile()})
	if err != nil {
		return
	}
	for _, name := range streams {
		_ = last.Sync(rt.Path("streams", name))
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_ = last.Close(ctx)
}
