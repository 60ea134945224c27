package doctor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kranz/dbusclient"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/install"
)

// This file has the ways in which a host makes a service differ from the same
// command in the user's shell. Doctor lists them all, and other calls warn of one where it bites.

const (
	toolboxWarning = "services run on the host and not in this toolbox, so they lack what is installed in it; " +
		"to run them in it, `kranz down` and then `export " + dbusclient.DirVariable + "=$HOME/.kranz-toolbox`"
	wslWarning = "WSL ends this distribution, and all services, 15 seconds after its last terminal closes; " +
		"`instanceIdleTimeout=-1` under `[general]` in Windows' .wslconfig changes that"
)

// groupWarning is empty if services have all the groups that this process has.
func groupWarning(m dbusclient.Manager) string {
	lacking := m.MissingGroups()
	if len(lacking) == 0 {
		return ""
	}
	groups := "group "
	if len(lacking) > 1 {
		groups = "groups "
	}
	fix := fmt.Sprintf("a reboot renews it, as does `sudo systemctl restart user@%d.service`, which also ends a desktop session", os.Geteuid())
	if m.Embedded {
		fix = "it ends a few seconds after `kranz down` of the last runtime, and this shell can then start a new one"
	}
	return "services lack this shell's " + groups + fault.List(lacking) + ", because they get the groups that systemd's user manager started with; " + fix
}

func (d *Diagnosis) examineSurroundings(m dbusclient.Manager) {
	if m.OutsideToolbox() {
		d.add("container", "host", Warn, "%s", toolboxWarning)
	}
	if text := groupWarning(m); text != "" {
		d.add("groups", "host", Warn, "%s", text)
	}
}

func (d *Diagnosis) examineLingering(m dbusclient.Manager) {
	lingers, _ := dbusclient.Lingering() // an account that cannot be asked about counts as one that does not linger
	if !m.Embedded && !lingers {
		d.add("linger", "host", Warn, "%s", install.LingerWarning)
	}
	switch {
	case dbusclient.OnWSL():
		d.add("linger", "host", Warn, "%s", wslWarning)
	case m.Embedded:
		d.add("linger", "host", OK, "an embedded manager does not end at logout")
	case lingers:
		d.add("linger", "host", OK, "services survive a logout")
	}
}

// WarnOfHost is for whoever has created a runtime.
func WarnOfHost(c *checkout.Checkout, m dbusclient.Manager) {
	if m.OutsideToolbox() {
		c.Warn.Print(toolboxWarning)
	}
	if !dbusclient.OnWSL() {
		return
	}
	// The setting cannot be read from here, so a user who has changed it must not be told for ever.
	if marker := filepath.Join(c.Store().Dir, "wsl-told"); checkout.Missing(marker) {
		c.Warn.Print(wslWarning)
		_ = os.WriteFile(marker, nil, 0o600) // without the marker the warning only comes again
	}
}

// BlameHost warns of what in the host may be behind a failure. Said returns its message and last lines.
func BlameHost(c *checkout.Checkout, said func() []string) {
	home, err := c.Home()
	if err != nil {
		return
	}
	if home.Manager.OutsideToolbox() {
		c.Warn.Print(toolboxWarning)
	}
	if text := groupWarning(home.Manager); text != "" && slices.ContainsFunc(said(), tellsOfDenial) {
		c.Warn.Print(text)
	}
}

func tellsOfDenial(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc([]string{"permission", "denied", "eacces", "not permitted"}, func(word string) bool { return strings.Contains(line, word) })
}

// WarnOfWSL gives the likely reason why a project that has run has no runtime.
func WarnOfWSL(c *checkout.Checkout) {
	if dbusclient.OnWSL() && c.Profile().Directory != "" {
		c.Warn.Print(wslWarning)
	}
}
