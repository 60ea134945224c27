package container

import "testing"

func TestWhichProcessesShowThatPostgresTakesQueries(t *testing.T) {
	for title, want := range map[string]bool{
		"postgres: walwriter ":                                    true,
		"postgres: 17/main: walwriter":                            true,
		"postgres: wal writer process":                            true,
		"postgres: walreceiver streaming 0/3000148":               true,
		"postgres: startup recovering 000000010000000000000001":   false,
		"postgres: checkpointer":                                  false,
		"postgres -c wal_writer_delay=1s -c application_name=wal": false,
	} {
		if got := followsRecovery(title); got != want {
			t.Errorf("%q: got %v", title, got)
		}
	}
}
