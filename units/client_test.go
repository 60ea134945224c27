package units

import (
	"testing"

	"kranz/units/fault"
	"kranz/units/live"
)

func TestAClientLetsGoOfTheRuntimesThatHaveEnded(t *testing.T) {
	t.Setenv("KRANZ_MANAGER_DIR", t.TempDir())
	c := New(Options{})
	defer c.Close()
	detached := false
	c.attached["ended"] = attachment{&live.Runtime{Dir: t.TempDir()}, func() { detached = true }}
	c.project(c.At(t.TempDir(), fault.Discard)).Attach(t.Context())
	if !detached || len(c.attached) > 0 {
		t.Errorf("it still has %v", c.attached)
	}
}
