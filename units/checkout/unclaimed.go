package checkout

import (
	"context"
	"maps"
	"slices"

	"kranz/translate"
	"kranz/units/engine"
	"kranz/units/fault"
	"kranz/units/linux/place"
	"kranz/units/live"
)

// This file is about runtimes that systemd runs though their files are missing or damaged.

// checkUnclaimed fails if systemd runs a runtime of this name whose directory cannot be read.
func (finder *Finder) checkUnclaimed(ctx context.Context, home live.Home, name string) error {
	readable := func() bool {
		_, err := home.Open(name)
		return err == nil
	}
	if name == "" || readable() {
		return nil
	}
	slice := translate.Slice(name)
	units, err := finder.Systemd.List(ctx, home.Manager, translate.Literal(slice))
	if err != nil || !units.Busy(slice) || units.Ending(slice) || readable() {
		return err
	}
	return fault.New(fault.RuntimeUnavailable, "systemd runs a runtime called %s, but its files under %s are missing or damaged", name, home.Dir).
		WithHint(engine.ForceHint)
}

// RuntimesWithoutFiles returns those that systemd can tell of. Each has only its name and,
// as its directory, the one that its monitor works in, if that is known.
func (finder *Finder) RuntimesWithoutFiles(ctx context.Context) (found []*live.Runtime) {
	home, err := live.FindHome()
	if err != nil {
		return nil
	}
	units, _ := finder.Systemd.List(ctx, home.Manager, "kranz-*.slice") // a call that needs systemd says why it does not answer
	for _, unit := range slices.Sorted(maps.Keys(units)) {
		name := translate.RuntimeOfSlice(unit)
		if !hasCode(finder.checkUnclaimed(ctx, home, name), fault.RuntimeUnavailable) {
			continue
		}
		directory, _ := place.WorkingDirectory(finder.Systemd.MainPID(ctx, home.Manager, translate.MonitorUnit(name)))
		if directory == "" || directory == "/" {
			directory = home.RuntimeDir(name) // no checkout is there
		}
		found = append(found, &live.Runtime{Info: live.Info{Header: live.Header{Name: name, Directory: directory}}})
	}
	return found
}

// NameWithoutFiles returns the name that the checkout's runtime would have if it had lost its files, or "".
func (c *Checkout) NameWithoutFiles(ctx context.Context) string {
	if name := c.Profile().Name; name != "" {
		return name
	}
	// The lasting state may be gone too.
	if rt := live.RootedAt(c.Finder.RuntimesWithoutFiles(ctx), c.Directory); rt != nil {
		return rt.Name
	}
	return ""
}
