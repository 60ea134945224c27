package e2e_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

const tourYAML = `project: @NAME@
services:
  db:
    command: python3 -c 'import socket, sys; s = socket.create_server(("127.0.0.1", int(sys.argv[1]))); print("db is up"); input()' $PORT
    tags: [backend]
    ports: [auto]
    ready_log_line: is up
    actions:
      hello:
        run: [echo, hello]
        params: {name: {type: text, default: world, positional: true}}
      boom: {command: echo out; echo err >&2; exit 3, confirm: true}
      ask: {command: 'echo -n "name? "; read name; echo "hi $name"', interactive: true}
  api:
    description: "The \e[31mAPI"
    command: exec sleep 1000
    depends_on: [db]
    tags: [backend]
`

// commandTour is each command with arguments on which it succeeds, in an order
// that lets it, and the keys that its data or the first item of its data has.
// Then come arguments on which it fails, with the code and exit status.
var commandTour = []struct {
	command, good, keys string
	bad, code           string
	exit                int
}{
	{"version", "", "version commit build_time", "extra", "invalid_arguments", 2},
	{"help", failureOnly, "", "", "invalid_output", 2},
	{"completion", failureOnly, "", "bash", "invalid_output", 2},
	{"mcp", failureOnly, "", "", "invalid_output", 2},
	{"journal", failureOnly, "", "", "invalid_output", 2},
	{"exec", failureOnly, "", "db -- true", "invalid_output", 2},
	{"connect", failureOnly, "", "db", "invalid_output", 2},
	{"debug", failureOnly, "", "db", "invalid_output", 2},
	{"attach", failureOnly, "", "", "runtime_not_found", 4},
	{"skill", failureOnly, "", "", "missing_subcommand", 2},
	{"skill install", "skills", "directory files", "kranz.yaml", "directory", 3},
	{"init", "other --service extra --command true", "path written project services actions next_commands", "other --command true", "file_exists", 5},
	{"config", "", "project services", "nope", "unknown_subcommand", 2},
	{"config show", "--provenance", "services provenance", "-f none.yaml", "config_not_found", 3},
	{"config check", "", "project runtime layers services actions diagnostics", "-f broken.yaml", "invalid_config", 3},
	{"config explain", "api", "field source", "nope", "service_not_found", 4},
	{"config sources", "", "primary_source_id sources", "-f *.none", "config_glob_empty", 3},
	{"config schema", "", "$schema properties", "--nope", "unknown_option", 2},
	{"doctor", "", "findings services_checked problems warnings", "-C none", "directory", 3},
	{"project", "", "project runtime source layers services tags actions", "-C ..", "no_project", 2},
	{"services", "", "name description tags depends_on ports disabled", "nope", "unknown_subcommand", 2},
	{"services list", "", "name", "--format {{.Name}}", "invalid_output", 2},
	{"services info", "db", "name description command dir shell supervision tags depends_on dependents ports detected_ports actions disabled healthcheck state pid unit", "nope", "service_not_found", 4},
	{"tags", "", "tag services", "-p", "missing_option_value", 2},
	{"actions", "", "id owner owner_kind description interactive confirm", "nope", "owner_not_found", 4},
	{"actions list", "db", "id", "db api", "invalid_arguments", 2},
	{"actions info", "db/hello", "id owner owner_kind description command dir timeout interactive confirm params params_schema", "db/nope", "action_not_found", 4},
	{"plan", "api", "wave services", "nope", "selector_not_found", 4},
	{"graph", "", "name depends_on", "--format dot", "invalid_output", 2},
	{"env", "", "KRANZ_PORT_DB", "-f broken.yaml", "invalid_config", 3},
	{"ports", "", "service port origin state pid process", "nope", "selector_not_found", 4},
	{"ports list", "db", "port", "nope", "selector_not_found", 4},
	{"ports inspect", "@PORT1@", "port listening pid process address protocol", "0", "invalid_arguments", 2},
	{"units", "", "name text commands", "nope", "service_not_found", 4},
	{"export", "exported", "directory name target files removed omitted", "", "invalid_arguments", 2},
	{"enable", failureOnly, "", "nope", "selector_not_found", 4},
	{"disable", "", "unit changed", "extra", "invalid_arguments", 2},

	{"up", "-d", "id name pid mode services", "-d nope", "selector_not_found", 4},
	{"ps", "", "id name project directory pid mode started_at kranz_version state services running clients", "--watch", "invalid_output", 2},
	{"clients", "", "", "--filter nope=1", "invalid_arguments", 2},
	{"status", "", "session services", "-p nobody-has-this", "runtime_not_found", 4},
	{"stop", "api", "command services", "", "missing_selector", 2},
	{"why", "api", "service phase chain last_lines hint", "nope", "selector_not_found", 4},
	{"start", "api", "command services", "nope", "selector_not_found", 4},
	{"check", "api", "ok services", "nope", "selector_not_found", 4},
	{"restart", "api", "command services", "", "missing_selector", 2},
	{"run", "job -- true", "command services", "db -- true", "service_exists", 5},
	{"open", "db", "service url", "api", "service_unavailable", 1},
	{"wait", "", "condition generation services cursor", "--for stopped --timeout 10ms", "wait_timeout", 1},
	{"changes", "", "generation changes cursor truncated", "--kind nope", "invalid_change_kind", 2},
	{"health", "", "service state configured health", "nope", "selector_not_found", 4},
	{"metrics", "", "services", "--since 0s", "invalid_arguments", 2},
	{"reload", "", "command runtime changed added removed updated pending", "-C other", "runtime_not_found", 4},
	{"actions run", "db/hello", "id run status exit_code duration stdout stderr error params", "db/boom", "confirmation_required", 2},
	{"actions result", "db/hello", "id run status exit_code stdout", "db/hello --run 9", "action_run_not_found", 4},
	{"actions cancel", "db/hello", "action cancelled", "db/nope", "action_not_found", 4},
	{"logs", "db/hello", "stream kind owner action run source sequence timestamp level text raw", "--source nope", "invalid_source", 2},
	{"logs show", "db/hello", "text", "db --run 9", "run_not_retained", 4},
	{"logs clear", "db", "cleared", "", "confirmation_required", 2},
	{"runs", "", "runs retention", "--status nope", "invalid_runs_query", 2},
	{"runs list", "API", "runs", "nope", "selector_not_found", 4},
	{"runs retention", "", "target max_runs evicted_runs", "nope", "selector_not_found", 4},
	{"runs delete", "api#1 --confirm", "deleted", "db#1 --confirm", "run_active", 5},
	{"services create", "new --command true --port auto --env A=1", "name file revision", "new --command true", "service_exists", 5},
	{"services get", "new", "name file revision definition", "nope", "service_not_found", 4},
	{"services update", "new --command false", "name file revision", "new --command true --revision stale", "config_changed", 5},
	{"services delete", "new --confirm", "name file stopped", "api", "confirmation_required", 2},
	{"project add", "other", "file added", "none", "directory", 3},
	{"down", "", "command runtime id forced", "db", "invalid_arguments", 2},
	{"prune", "", "stopped pruned", "extra", "invalid_arguments", 2},
}

// failureOnly marks a command that has no success in JSON, and enable, which has none under an embedded manager.
const failureOnly = "(none)"

// commandsBelow lists the commands under a path, as completion offers them.
func commandsBelow(r *harness.Runner, path string) (all []string) {
	for _, name := range completions(r, append(strings.Fields("help "+path), "")...) {
		command := strings.TrimSpace(path + " " + name)
		all = append(append(all, command), commandsBelow(r, command)...)
	}
	return all
}

func TestEveryCommandAnswersWithOneEnvelope(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": tourYAML, "broken.yaml": "services: [", "other/.keep": ""})
	var toured []string
	for _, step := range commandTour {
		toured = append(toured, step.command)
		if step.good != failureOnly {
			var data json.RawMessage
			p.With("BROWSER=true").JSON(&data, strings.Fields(p.Expand(step.command+" "+step.good))...)
			wantKeys(t, step.command, data, strings.Fields(step.keys))
		}
		if failure := p.Fail(step.exit, strings.Fields(step.command+" "+step.bad)...); failure.Code != step.code || failure.Message == "" {
			t.Errorf("%s %s fails with %+v, want %s", step.command, step.bad, failure, step.code)
		}
	}
	commands := commandsBelow(&p.Runner, "")
	slices.Sort(commands)
	slices.Sort(toured)
	wantLines(t, toured, commands...)
}

func wantKeys(t *testing.T, command string, data json.RawMessage, keys []string) {
	t.Helper()
	if string(data) == "null" {
		t.Errorf("%s: data is null", command)
	}
	var items []json.RawMessage
	if json.Unmarshal(data, &items) == nil && len(items) > 0 {
		data = items[0]
	}
	for _, key := range keys {
		var object map[string]json.RawMessage
		if err := json.Unmarshal(data, &object); err != nil || object[key] == nil || string(object[key]) == "null" {
			t.Errorf("%s: no %s in %s", command, key, data)
		}
	}
}

func TestABadOutcomeIsDataWithANonZeroExit(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Project(map[string]string{"kranz.yaml": tourYAML, "broken.yaml": "services: ["})
	for line, want := range map[string]struct {
		exit int
		part string
	}{
		"actions run db/boom --confirm": {1, `"status":"failed","exit_code":3`},
		"doctor -f broken.yaml":         {3, `"problems":1`},
	} {
		result := p.Run(strings.Fields(line + " --json")...)
		wantEqual(t, line+": exit", result.Code, want.exit)
		wantEqual(t, line+": lines", strings.Count(result.Stdout, "\n"), 1)
		wantText(t, result.Stdout, `{"schema_version":1,"data":`, want.part)
	}
}
