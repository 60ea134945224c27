package translate

import (
	"path/filepath"

	"kranz/translate/config"
)

// BootUnit names the unit that brings a checkout up when the user manager starts.
func BootUnit(directory string) string {
	return "kranz-up-" + config.Slug(filepath.Base(directory)) + "-" + Digest(directory) + ".service"
}

// Boot returns that unit, which runs argv with env. It is for a file, where,
// unlike in a transient unit, any text can be spelt.
func Boot(directory string, argv, env []string) Unit {
	return NewUnit(BootUnit(directory), "kranz up in "+directory).
		Service("oneshot").
		Set("Environment", env).
		// systemd refuses a program whose own path has a quote or a backslash.
		Exec("ExecStart", Command(append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, argv...)...)).
		Set("SyslogIdentifier", "kranz").
		Units("WantedBy", "default.target").Unit
}
