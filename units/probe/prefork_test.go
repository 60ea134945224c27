package probe_test

import (
	"testing"

	"kranz/units/probe"
)

func TestIsPrefork(t *testing.T) {
	for commandLine, want := range map[string]bool{
		"/usr/bin/python3 /srv/.venv/bin/gunicorn app:app": true,
		"python3 -m gunicorn -b :8000 app:app":             true,
		"gunicorn: master [app:app]":                       true,
		"uwsgi --http-socket :8000":                        true,
		"puma 5.6.5 (tcp://0.0.0.0:3000) [shop]":           true,
		"unicorn master -p 3000":                           true,
		"/srv/.venv/bin/python /srv/.venv/bin/fastapi dev": true,
		"node /home/ada/unicorn/server.js":                 false,
		"python3 -m debugpy --listen 5678 -m gunicorn":     false,
		"": false,
	} {
		if got := probe.IsPrefork(commandLine); got != want {
			t.Errorf("IsPrefork(%q) = %v, want %v", commandLine, got, want)
		}
	}
}
