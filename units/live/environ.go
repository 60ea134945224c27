package live

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"kranz/translate"
	"kranz/units/linux/place"
)

// Environ is what a command would inherit from the shell that called kranz.
type Environ struct {
	Vars []string
	// OpenFiles is the soft limit.
	OpenFiles uint64
	Umask     int
}

// In returns the variables as a service of the named runtime, in that checkout, inherits them.
func (e Environ) In(runtime string, checkout place.Worktree) []string {
	return append(slices.Clone(e.Vars), "KRANZ_RUNTIME="+runtime, "KRANZ_HOST="+host(runtime, checkout))
}

// host gives a worktree a name of its own for this machine, since browsers share cookies between the ports of a host.
func host(runtime string, checkout place.Worktree) string {
	if !checkout.Linked() {
		return "localhost"
	}
	return strings.Trim(strings.NewReplacer(".", "-", "_", "-").Replace(runtime), "-") + ".localhost"
}

// encode separates with NUL, and is not JSON, because values need not be UTF-8.
func (e Environ) encode() string {
	return strings.Join(append([]string{fmt.Sprintf("%d %o", e.OpenFiles, e.Umask)}, e.Vars...), "\x00")
}

// ID names the Environ in its runtime. Equal ones have equal ids.
func (e Environ) ID() string { return translate.Digest(e.encode()) }

// SaveEnviron stores an Environ under its ID. The runtime's lock must be held.
func (rt *Runtime) SaveEnviron(e Environ) error {
	if !exists(rt.Path("environ", e.ID())) {
		defer rt.Tell(ConfigChanged, "") // the monitor removes it if no configuration comes to use it
	}
	return replace(rt.Path("environ", e.ID()), []byte(e.encode()), func() {})
}

// Environ reads a stored Environ.
func (rt *Runtime) Environ(id string) (Environ, error) {
	data, err := os.ReadFile(rt.Path("environ", id))
	if err != nil {
		return Environ{}, err
	}
	fields := strings.Split(string(data), "\x00")
	env := Environ{Vars: fields[1:]}
	_, err = fmt.Sscanf(fields[0], "%d %o", &env.OpenFiles, &env.Umask)
	return env, err
}
