package logs

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"kranz/journalread"
	"kranz/units/lists"
)

// Follow passes emit what a query picks as a first batch, even if that is
// empty, and then new output as it comes. It returns nil, having passed on all
// that was written, once the runtime ends or finish is closed; finish may be nil.
func (r *Reader) Follow(ctx context.Context, q Query, finish <-chan struct{}, emit func([]Event) error) error {
	search, err := r.newSearch(q)
	if err != nil {
		return err
	}
	if r.JournalID == "" {
		return emit([]Event{}) // nothing has ever run
	}
	keys := slices.Collect(maps.Keys(search.targets))
	r.awaitOutput(ctx, keys...)

	following, end := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer end(nil)
	if r.Runtime == nil {
		end(journalread.ErrEnded)
	} else {
		search.query.Feed = r.Runtime.Feed()
		wg.Go(func() {
			// It fails only when the following has ended already.
			_ = r.Runtime.Wakeup().Await(following, func() (bool, time.Duration, error) { return r.Runtime.Gone(), 0, nil })
			r.awaitDrains(following, keys)
			end(journalread.ErrEnded)
		})
		wg.Go(func() {
			select {
			case <-finish:
				r.awaitDrains(following, keys)
				for _, key := range keys {
					// The snapshot's records are from before the runs that have now ended.
					r.Runtime.AwaitOutput(following, r.Runtime.Record(key))
				}
				end(journalread.ErrEnded)
			case <-following.Done():
			}
		})
	}

	labels := runLabels{}
	return r.Journal.Follow(following, search.query, func(lines []journalread.Line) error {
		for _, l := range lines {
			labels.see(l)
		}
		return emit(lists.Map(lines, func(l journalread.Line) Event { return search.event(l, labels) }))
	})
}
