package main

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kranz/units/fault"
	"kranz/units/lists"
)

// watcher is the --filter, --watch, --interval and --count flags of a listing.
type watcher struct {
	keys     []string
	filters  []string
	wanted   map[string][]string
	watch    bool
	interval time.Duration
	count    int
}

func newWatcher(cmd *cobra.Command, keys ...string) *watcher {
	w := &watcher{keys: keys}
	flags := cmd.Flags()
	flags.StringArrayVar(&w.filters, "filter", nil, "keep rows that match `KEY=A,B`; keys: "+strings.Join(keys, ", "))
	flags.BoolVar(&w.watch, "watch", false, "refresh until interrupted")
	flags.Var(durationValue(&w.interval), "interval", "with --watch, refresh every `DURATION` (default 1s)")
	flags.Var(countValue(&w.count, fault.InvalidArguments), "count", "with --watch, stop after `N` listings")
	cmd.PreRunE = func(*cobra.Command, []string) error { return w.parse() }
	return w
}

func (w *watcher) parse() error {
	if !w.watch && (w.interval > 0 || w.count > 0) {
		return fault.New(fault.InvalidArguments, "--interval and --count need --watch").WithHint("Add --watch, or leave them out.")
	}
	w.wanted = map[string][]string{}
	for _, filter := range w.filters {
		key, values, _ := strings.Cut(strings.ToLower(filter), "=")
		if key = strings.TrimSpace(key); values == "" || !slices.Contains(w.keys, key) {
			return fault.New(fault.InvalidArguments, "%q is not a filter", filter).
				WithHint("Use KEY=A,B with one of the keys %s.", strings.Join(w.keys, ", "))
		}
		w.wanted[key] = append(w.wanted[key], lists.Map(strings.Split(values, ","), strings.TrimSpace)...)
	}
	return nil
}

// keeps reports whether a row with these values, by key, passes the filters.
func (w *watcher) keeps(row map[string][]string) bool {
	for key, wanted := range w.wanted {
		if !slices.ContainsFunc(row[key], func(value string) bool { return slices.Contains(wanted, strings.ToLower(value)) }) {
			return false
		}
	}
	return true
}

// run calls show once, or again and again with --watch.
func (w *watcher) run(ctx context.Context, a *app, show func() error) error {
	if !w.watch {
		return show()
	}
	if err := a.textOnly("--watch"); err != nil {
		return err
	}
	area := region{stream: a.out}
	for shown := 1; ; shown++ {
		var err error
		if a.out.redraws {
			err = redraw(a, &area, show)
		} else if err = show(); err == nil {
			err = a.flush()
		}
		if ctx.Err() != nil {
			return nil
		}
		if err != nil || shown == w.count {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(cmp.Or(w.interval, time.Second)):
		}
	}
}

// redraw puts what show prints, and any warnings, in place of the last listing.
func redraw(a *app, area *region, show func() error) error {
	var frame bytes.Buffer
	a.out.Reset(&frame)
	err := show()
	a.printWarnings(a.out)
	_ = a.out.Flush() // into memory
	a.out.Reset(a.out.raw)
	if err != nil {
		return err
	}
	return area.draw(strings.Split(strings.TrimSuffix(frame.String(), "\n"), "\n"))
}
