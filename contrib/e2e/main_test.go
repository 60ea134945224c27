// Package e2e_test drives the built binary against real systemd and journald.
package e2e_test

import (
	"testing"

	"kranz/contrib/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
