package foreign_test

import (
	"fmt"
	"testing"

	"kranz/translate/config"
)

// The wanted values are what the loader of Process Compose 1.122 gives.
func TestEveryKindOfMergeGoesFieldByField(t *testing.T) {
	probe := func(s *config.Service) string {
		r := s.Readiness
		return fmt.Sprint(r.Command, r.URL, " ", r.Headers, " ", r.Interval, " ", r.FailureThreshold)
	}
	script := func(s *config.Service) string { return s.Lifecycle.Start.Script }
	disabled := func(s *config.Service) string { return fmt.Sprint(s.Disabled) }
	const web = "command: x, readiness_probe: {http_get: {port: 81, path: /up, headers: {A: a, B: b}}, period_seconds: 2, failure_threshold: 7}"
	for name, c := range map[string]struct {
		base, over string
		show       func(*config.Service) string
		want       string
		remarks    []string
	}{
		"port":   {web, "readiness_probe: {http_get: {port: 82}}", probe, "http://127.0.0.1:82/up [{A a} {B b}] 2s 7", nil},
		"period": {web, "readiness_probe: {period_seconds: 3}", probe, "http://127.0.0.1:81/up [{A a} {B b}] 3s 7", nil},
		"header": {web, `readiness_probe: {http_get: {headers: {A: ""}}}`, probe, "http://127.0.0.1:81/up [{A } {B b}] 2s 7", nil},
		"zero": {web, "readiness_probe: {period_seconds: 0, failure_threshold: 0}", probe, "http://127.0.0.1:81/up [{A a} {B b}] 2s 7",
			[]string{"period_seconds: 0 is ignored", "failure_threshold: 0 is ignored"}},
		"liveness": {"command: x, liveness_probe: {exec: {command: ./ok}}", "liveness_probe: {timeout_seconds: 5}",
			func(s *config.Service) string { return fmt.Sprint(s.Liveness.Command, s.Liveness.Timeout) }, "./ok5s", nil},
		"entrypoint": {"entrypoint: [./a, b]", "entrypoint: [c]", script, "exec ./a b c", nil},
		"exit codes": {"command: x, success_exit_codes: [3]", "success_exit_codes: [4]",
			func(s *config.Service) string { return fmt.Sprint(s.SuccessExitCodes) }, "[3 4]", nil},
		"namespace":       {"command: x, namespace: [a]", "namespace: [b]", func(s *config.Service) string { return fmt.Sprint(s.Tags) }, "[b]", nil},
		"disabled":        {"command: x, disabled: true", "disabled: false", disabled, "true", []string{`Write is_disabled: "false".`}},
		"is_disabled":     {"command: x, disabled: true", "is_disabled: false", disabled, "false", nil},
		"false over none": {"command: x, disabled: false", "disabled: false, is_tty: false", disabled, "false", nil},
		"restart": {"command: x, availability: {restart: always}", "availability: {restart: no}",
			func(s *config.Service) string { return string(s.Availability.Restart) }, "always", []string{"restart: no is ignored"}},
		"false as text":      {"command: x", "command: false", script, "false", nil},
		"an unset reference": {"command: ./kept", `command: "${UNSET}"`, script, "./kept", nil},
		"a set reference":    {"command: ./old", `command: "${SET}"`, script, "${SET}", nil},
		"vars": {`command: "{{.N}} {{.M}} [{{.E}}]", vars: {N: 1, M: {a: 1, b: 2}, E: x}`, `vars: {N: 0, M: {a: 3}, E: ""}`,
			script, "0 map[a:3 b:2] []", nil},
	} {
		base, over := "processes: {a: {"+c.base+"}}", "processes: {a: {"+c.over+"}}"
		for kind, all := range map[string]files{
			"override":        {compose: base, "process-compose.override.yaml": over},
			".yml override":   {compose: base, "process-compose.override.yml": over},
			"extends":         {"base.yaml": base, compose: "extends: base.yaml\n" + over},
			"process extends": {compose: "processes: {base: {" + c.base + "}, a: {extends: base, " + c.over + "}}"},
		} {
			t.Run(name+" in "+kind, func(t *testing.T) {
				p := mustLoad(t, compose, all, "SET=./new")
				check(t, "result", c.show(p.Service("a")), c.want)
				checkRemarks(t, p.Diagnostics, c.remarks...)
			})
		}
	}
}
