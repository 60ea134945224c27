package dbusclient

import (
	"os"
	"strings"
	"testing"
)

func TestLingeringIsPerUser(t *testing.T) {
	h := describe(t, nil, "var/lib/systemd/linger/someone-else")
	if on, err := h.lingering(); on || err != nil {
		t.Errorf("got %v, %v without a record", on, err)
	}
	check(t, os.WriteFile(h.path("var/lib/systemd/linger", h.userName()), nil, 0o600))
	if on, err := h.lingering(); !on || err != nil {
		t.Errorf("got %v, %v with a record", on, err)
	}
}

func TestEnableLingerSaysWhenThereIsNoLogind(t *testing.T) {
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+describe(t, nil).path("missing"))
	if err := EnableLinger(t.Context()); err == nil || !strings.Contains(err.Error(), "cannot reach logind") {
		t.Errorf("got %v", err)
	}
}
