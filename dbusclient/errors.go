package dbusclient

import (
	"errors"
	"fmt"

	"github.com/godbus/dbus/v5"
)

var (
	// ErrUnitExists means that a unit of that name is still loaded.
	ErrUnitExists = errors.New("the unit exists")
	// ErrConflict means that the request would undo a queued job, as a start
	// during a stop does.
	ErrConflict = errors.New("the request conflicts with a queued job")
	// ErrNoSuchUnit means that no unit of that name is loaded.
	ErrNoSuchUnit = errors.New("no such unit")
)

// refusal is an error reply from systemd. It keeps systemd's words, and
// matches our errors by its name, since the words change between releases.
type refusal struct{ reply dbus.Error }

func (r refusal) Error() string { return r.reply.Error() }

func (r refusal) Is(target error) bool {
	switch r.reply.Name {
	case systemdName + ".UnitExists":
		return target == ErrUnitExists
	case systemdName + ".TransactionIsDestructive":
		return target == ErrConflict
	case systemdName + ".NoSuchUnit":
		return target == ErrNoSuchUnit
	}
	return false
}

// failure says what could not be done. It returns nil if err is nil.
func failure(verb, subject string, err error) error {
	if err == nil {
		return nil
	}
	if reply, ok := errors.AsType[dbus.Error](err); ok {
		err = refusal{reply}
	}
	return fmt.Errorf("cannot %s %s: %w", verb, subject, err)
}

// unlessMissing drops the error of a call that had no unit, process or unit file to act on.
func unlessMissing(err error) error {
	switch errorName(err) {
	case systemdName + ".NoSuchUnit", systemdName + ".NoSuchProcess", "org.freedesktop.DBus.Error.FileNotFound":
		return nil
	}
	return err
}

// errorName returns the D-Bus name of an error reply, or "" for other errors.
func errorName(err error) string {
	reply, _ := errors.AsType[dbus.Error](err)
	return reply.Name
}
