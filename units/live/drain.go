package live

import (
	"errors"
	"os"
)

// A drain is what stays of a runtime that ended with output still on its way: its
// streams, its Info and its binary. It is opened like a runtime, and has no records.

// DrainNames lists the drains' directories, readable or not.
func (h Home) DrainNames() []string { return names(h.Path("drains")) }

// OpenDrain opens the drain with this name.
func (h Home) OpenDrain(name string) (*Runtime, error) { return Open(h.Path("drains", name)) }

// Drains opens every drain that this build has made.
func (h Home) Drains() []*Runtime {
	var all []*Runtime
	for _, name := range h.DrainNames() {
		drain, err := h.OpenDrain(name)
		if err == nil && !drain.OtherBuild() {
			all = append(all, drain)
		}
	}
	return all
}

// RemoveDrain deletes a drain's directory.
func (h Home) RemoveDrain(name string) error { return removeWithBinary(h.Path("drains", name)) }

// DrainName returns the name of the runtime's drain, which is also that of a drain itself.
func (rt *Runtime) DrainName() string { return rt.Name + "-" + rt.ID[:8] }

// MoveStreams moves the runtime's streams to a new drain. The home's lock must be
// held, and no relay may be at work on them.
func (rt *Runtime) MoveStreams() error {
	home := rt.Home()
	drain := &Runtime{Info: rt.Info, Dir: home.Path("drains", rt.DrainName())}
	// installBinary may keep a copy under the id, and the runtime's goes with the runtime.
	drain.ID += "-drain"
	if exists(drain.Path("streams")) {
		return nil // an earlier call got this far
	}
	// The streams come last, so a directory without them is one that was left half made.
	if err := removeWithBinary(drain.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(drain.Dir, 0o700); err != nil {
		return err
	}
	if err := errors.Join(home.installBinary(drain), writeJSON(drain.Path("runtime.json"), drain.Info)); err != nil {
		return err
	}
	return os.Rename(rt.Path("streams"), drain.Path("streams"))
}
