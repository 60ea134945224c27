package harness

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/dbusclient"
)

// Manager returns a running manager for the length of the test. Unless it is
// Embedded, it and its journal are shared: name things with Unique, and stop
// the units that the test starts.
func Manager(t testing.TB) dbusclient.Manager {
	t.Helper()
	if !embedsManagers() {
		m, err := dbusclient.Locate()
		must(t, err)
		return m
	}
	ctx, cancel := bounded()
	defer cancel()
	dir := TempDir(t)
	m, release, err := dbusclient.EnsureAt(ctx, filepath.Join(dir, "manager"), dir)
	must(t, err)
	t.Cleanup(func() {
		shutDown(t, m)
		release()
	})
	return m
}

// Unique returns prefix followed by random lower-case letters and digits.
func Unique(prefix string) string { return prefix + strings.ToLower(rand.Text()[:7]) }

func embedsManagers() bool {
	m, _ := dbusclient.Locate()
	return m.Embedded || os.Geteuid() == 0
}

func shutDown(t testing.TB, m dbusclient.Manager) {
	t.Helper()
	ctx, cancel := bounded()
	defer cancel()
	if err := m.Shutdown(ctx); err != nil {
		t.Error(err)
	}
}
