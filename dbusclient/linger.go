package dbusclient

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/godbus/dbus/v5"
)

// Lingering reports whether the user's own manager outlasts their last login.
// It reads logind's record, so it needs no bus. An embedded manager does not
// depend on it.
func Lingering() (bool, error) { return thisHost().lingering() }

func (h host) lingering() (bool, error) {
	_, err := os.Stat(h.path("var/lib/systemd/linger", h.userName()))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// EnableLinger asks logind to keep the user's manager after their last login.
// It never prompts for a password.
func EnableLinger(ctx context.Context) error {
	bus, err := dbus.ConnectSystemBus(dbus.WithContext(ctx))
	if err != nil {
		return failure("reach", "logind", err)
	}
	defer func() { _ = bus.Close() }()
	const enable, interactive = true, false
	call := bus.Object("org.freedesktop.login1", "/org/freedesktop/login1").CallWithContext(ctx,
		"org.freedesktop.login1.Manager.SetUserLinger", 0, uint32(os.Geteuid()), enable, interactive)
	return failure("enable", "lingering", call.Err)
}
