package config

import (
	"strings"
	"testing"
)

func TestIsSecret(t *testing.T) {
	for entry, want := range map[string]bool{
		"db_password=x": true, "X-Api-Key=x": true, "Authorization=x": true, "STRIPE_KEY=x": true, "MYSQL_PWD=x": true,
		"URL=redis://:p#w@host": true, "URL=postgres://u:p@h/db": true,
		"PWD=/home": false, "KEYBOARD=us": false, "URL=http://u@h:80/a:b@c": false, "KRANZ_PORT_AUTH=80": false,
	} {
		if name, value, _ := strings.Cut(entry, "="); IsSecret(name, value) != want {
			t.Errorf("IsSecret(%s) is not %t", entry, want)
		}
	}
}

func TestMask(t *testing.T) {
	p := Project{Secrets: []string{"1", "true", "dev", "hunter2hunter2", "hunter2hunter2-long", "redact", "it's secret"}}
	for text, want := range map[string]string{
		"http://127.0.0.1?ok=true":  "http://127.0.0.1?ok=true",
		"--password=dev /developer": "--password=[redacted] /developer",
		"-phunter2hunter2-long":     "-p[redacted]",
		`run 'it'\''s secret'`:      "run '[redacted]'",
		"pg://u:a/b/c@h/db x@y":     "pg://u:[redacted]@h/db x@y",
		"pg://u:/ab@h":              "pg://u:[redacted]@h",
		"http://h:3000/@vite/x":     "http://h:3000/@vite/x",
		"http://[::1]:$PORT/@fs":    "http://[::1]:$PORT/@fs",
		"psql pg://u:p@h/db":        "psql pg://u:[redacted]@h/db",
	} {
		if got := p.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}
