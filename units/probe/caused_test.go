package probe_test

import (
	"testing"

	"kranz/translate/config"
	"kranz/units/probe"
)

func TestCausedErrors(t *testing.T) {
	refusals := probe.CausedErrorsOf(&config.Service{
		Readiness: &config.Probe{Type: config.HTTPProbe, URL: "http://localhost:1/"},
		Liveness:  &config.Probe{Type: config.CommandProbe, Command: "pg_isready -h localhost -U shop"},
	})
	for _, c := range []struct {
		line            string
		booting, booted bool
	}{
		{`GET / 503 1 ms`, true, true},
		{`{"method":"GET","path":"/","status":503}`, true, true},
		{`Service Unavailable: /`, true, true},
		{`"GET / HTTP/1.1" 500 "kranz-probe"`, true, true},
		{`GET / 500 1 ms`, true, false},
		{`"GET / HTTP/1.1" 500 503`, true, false},
		{`GET /orders 503`, false, false},
		{`[7] FATAL:  database "shop" does not exist`, true, true},
		{`[7] FATAL:  role "shop" does not exist`, true, true},
		{`[7] FATAL:  database "orders" does not exist`, false, false},
	} {
		for booting, want := range map[bool]bool{true: c.booting, false: c.booted} {
			if got := refusals.Has(c.line, func() bool { return booting }); got != want {
				t.Errorf("%s, with booting %v: got %v", c.line, booting, got)
			}
		}
	}
	if probe.CausedErrorsOf(&config.Service{}).Has("GET / 503", nil) {
		t.Error("a service with no probe has a refusal")
	}
}
