package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// tool is a process manager, driven through its command line.
type tool struct {
	title, program string
	// file is the name of the configuration that configure returns.
	file      string
	configure func(*stack) ([]byte, error)
	env       func(*stack) []string
	// embedded gives kranz a manager and a journal of its own.
	embedded bool
	// Arguments, separated by spaces. The last three take a service, and logsLine also a line count.
	upLine, downLine, statusLine      string
	logsLine, followLine, restartLine string
}

func (t tool) name() string { return t.title }

func (t tool) argv(line string) []string {
	return append([]string{t.program}, strings.Fields(line)...)
}

func (t tool) prepare(s *stack) error {
	if t.env != nil {
		s.env = append(s.env, t.env(s)...)
	}
	text, err := t.configure(s)
	if err != nil {
		return err
	}
	return os.WriteFile(s.path(t.file), text, 0o600)
}

func (t tool) up(s *stack) {
	argv := t.argv(t.upLine)
	if t.embedded {
		argv = append(s.inOwnCgroup(), argv...)
	}
	s.output(argv...)
}

func (t tool) down(s *stack) {
	s.output(t.argv(t.downLine)...)
	if t.embedded {
		s.endEmbedded()
	}
}

// status times the listing of a tool's stack.
func (s *stack) status() float64 {
	t := s.contender.(tool)
	return s.query(t.argv(t.statusLine), `"name"`, len(s.services))
}

// logsCommand prints the last lines of a tool's first service.
func (s *stack) logsCommand(lines int) []string {
	t := s.contender.(tool)
	return t.argv(fmt.Sprintf(t.logsLine, s.services[0].name, lines))
}

func newKranzOrg(program string) tool {
	t := newKranz(program)
	t.title = kranzOrg
	t.upLine = "up -d"
	return t
}

func newKranz(program string) tool {
	return tool{
		title: ours, program: program, file: "kranz.yaml", configure: kranzConfig,
		upLine: "up -d --wait " + waitLimit.String(), downLine: "down", statusLine: "status --output json", logsLine: "logs %s --tail %d",
		followLine: "logs %s --follow", restartLine: "restart %s",
	}
}

// kranzConfig probes once a second, the shortest period that process-compose has. A service that has a
// readyLine gets only its port, as in the recipes, except under kranz-org, where the line is quickest.
func kranzConfig(s *stack) ([]byte, error) {
	theirs := s.name() == kranzOrg
	text := fmt.Appendf(nil, "project: %s\nservices:\n", s.id)
	for _, service := range s.services {
		text = fmt.Appendf(text, "  %s:\n    command: %q\n", service.name, service.command)
		if service.dir != "" {
			text = fmt.Appendf(text, "    dir: %s\n", service.dir)
		}
		if service.inputs != "" && !theirs {
			text = fmt.Appendf(text, "    inputs: [%q]\n", service.inputs)
		}
		switch {
		case service.task && !theirs:
			text = fmt.Appendf(text, "    task: true\n")
		case service.readyLine != "" && theirs:
			text = fmt.Appendf(text, "    ready_log_line: %s\n", service.readyLine)
		case service.readyLine != "":
			text = fmt.Appendf(text, "    ports: [%d]\n", service.port)
		case service.port != 0:
			text = fmt.Appendf(text, "    healthcheck: {readiness: {type: http, url: %q, interval: 1s}}\n", service.url())
		}
		var names []string
		for _, dependency := range service.after {
			names = append(names, dependency.name)
		}
		text = fmt.Appendf(text, "    depends_on: [%s]\n", strings.Join(names, ", "))
		if theirs {
			text = fmt.Appendf(text, "    dependency_conditions: %s\n", service.conditions())
		}
	}
	return text, nil
}

// conditions returns what a service waits for, in the words that process-compose and kranz-org share.
func (s service) conditions() string {
	var entries []string
	for _, dependency := range s.after {
		condition := "process_healthy"
		switch {
		case dependency.task:
			condition = "process_completed_successfully"
		case dependency.readyLine != "":
			condition = "process_log_ready"
		}
		entries = append(entries, fmt.Sprintf("%s: {condition: %s}", dependency.name, condition))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func newProcessCompose(program string) tool {
	const socket = "--use-uds --unix-socket control.sock --log-file manager.log "
	return tool{
		title: processCompose, program: program, file: "process-compose.yaml", configure: processComposeConfig,
		upLine: socket + "up --detached", downLine: socket + "down",
		statusLine: socket + "process list --output json", logsLine: socket + "process logs %s --tail %d",
		followLine: socket + "process logs %s --follow", restartLine: socket + "process restart %s",
	}
}

func processComposeConfig(s *stack) ([]byte, error) {
	text := []byte("version: \"0.5\"\nprocesses:\n")
	for _, service := range s.services {
		text = fmt.Appendf(text, "  %s:\n    command: %q\n", service.name, service.command)
		text = fmt.Appendf(text, "    working_dir: %q\n    depends_on: %s\n", service.dir, service.conditions())
		if service.readyLine != "" {
			text = fmt.Appendf(text, "    ready_log_line: %s\n", service.readyLine)
		} else if service.port != 0 {
			text = fmt.Appendf(text, "    readiness_probe: {http_get: {host: 127.0.0.1, port: %d, path: /}, period_seconds: 1}\n", service.port)
		}
	}
	return text, nil
}

func newPM2(program string) tool {
	return tool{
		title: pm2, program: program, file: "apps.json", configure: pm2Config,
		env: func(s *stack) []string {
			// The last two keep pm2 from asking the internet for its newest version.
			return []string{"PM2_HOME=" + s.path("pm2"), "PM2_DISCRETE_MODE=true", "PM2_DISABLE_VERSION_CHECK=true"}
		},
		upLine: "start apps.json", downLine: "kill", statusLine: "jlist", logsLine: "logs %s --nostream --out --raw --lines %d",
		followLine: "logs %s --out --raw", restartLine: "restart %s",
	}
}

func pm2Config(s *stack) ([]byte, error) {
	type app struct {
		Name        string   `json:"name"`
		Script      string   `json:"script"`
		Args        []string `json:"args"`
		Interpreter string   `json:"interpreter"`
	}
	var apps []app
	for _, service := range s.services {
		apps = append(apps, app{service.name, shell, []string{"-c", service.command}, "none"})
	}
	return json.Marshal(map[string][]app{"apps": apps})
}

// grouped writes a number with a comma between thousands.
func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
