package main

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// invoke runs a command line in an empty directory, with no terminal.
func invoke(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	t.Chdir(t.TempDir())
	var out, err bytes.Buffer
	code = newApp(strings.NewReader(""), &out, &err).execute(t.Context(), args)
	return out.String(), err.String(), code
}

// printed returns what print writes to a stream that is not a terminal.
func printed(t *testing.T, print func(*stream)) string {
	t.Helper()
	var text bytes.Buffer
	out := newStream(&text)
	print(out)
	if err := out.Flush(); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func commandTree() *cobra.Command {
	root := newApp(nil, io.Discard, io.Discard).rootCommand()
	root.InitDefaultHelpCmd()
	return root
}

func TestEveryCommandHasHelpWithAnExample(t *testing.T) {
	for _, cmd := range commandsUnder(commandTree())[1:] {
		path := strings.Fields(cmd.CommandPath())[1:]
		help, _, code := invoke(t, append(path, "--help")...)
		if _, examples, _ := strings.Cut(help, "Examples:"); code != 0 || !strings.Contains(examples, "kranz ") || cmd.Short == "" {
			t.Errorf("%s --help exits %d with\n%s", cmd.CommandPath(), code, help)
		}
		if same, _, _ := invoke(t, append([]string{"help"}, path...)...); same != help {
			t.Errorf("help %v differs from --help:\n%s", path, same)
		}
	}
}

func TestHelpFitsOneScreenAndAllHasTheRest(t *testing.T) {
	short, _, _ := invoke(t, "--help")
	all, _, _ := invoke(t, "help", "--all")
	lines := strings.Split(short, "\n") // the last is the prompt's
	if len(lines) > 24 || slices.ContainsFunc(lines, func(line string) bool { return width(line) > 80 }) || !strings.Contains(short, "help --all") {
		t.Errorf("--help is\n%s", short)
	}
	for _, cmd := range subcommands(commandTree()) {
		row := "\n  " + pad(cmd.Name(), 12) + cmd.Short
		if !strings.Contains(all, row) || strings.Contains(short, row) != (cmd.GroupID == everyDay) {
			t.Errorf("%s is in the wrong list", cmd.Name())
		}
	}
	if !strings.Contains(all, "--directory") {
		t.Errorf("help --all lacks the global options:\n%s", all)
	}
}

func TestTheManualPageCoversEveryCommand(t *testing.T) {
	root := commandTree()
	page := manPage(root)
	for _, cmd := range commandsUnder(root)[1:] {
		if listed := strings.Contains(page, `.SS "`+roff(cmd.CommandPath())); listed == cmd.Hidden {
			t.Errorf("%s: listed is %v", cmd.CommandPath(), listed)
		}
	}
	if got, want := roff(".a -b\n'c\\"), `\&.a \-b`+"\n"+`\&\(aqc\e`; got != want {
		t.Errorf("roff gives %q, want %q", got, want)
	}
}

func TestUsageErrorsHaveTheirCodesInBothFormats(t *testing.T) {
	for _, c := range []struct{ line, code, hint string }{
		{"stauts", "unknown_command", `"status"`},
		{"stauts --watch", "unknown_command", `"status"`},
		{"dev.yaml", "unknown_command", "kranz -f dev.yaml"},
		{"config chek", "unknown_subcommand", `"check"`},
		{"help nope", "unknown_command", "help --all"},
		{"status --wach", "unknown_option", `"--watch"`},
		{"status -x", "unknown_option", "--help"},
		{"status -f", "missing_option_value", "--help"},
		{"restart api --all", "invalid_arguments", "Leave out"},
		{"logs --tail x", "invalid_tail", "--help"},
		{"logs -n -1", "invalid_tail", "--help"},
		{"logs --since yesterday", "invalid_since", "--help"},
		{"logs --run 0", "invalid_run", "--help"},
		{"logs --runs 0", "invalid_runs", "--help"},
		{"logs --grep (", "invalid_arguments", "--help"},
		{"logs --all --tail 3", "invalid_arguments", "one of them"},
		{"runs --limit 0", "invalid_runs_query", "--help"},
		{"up --wait 5", "invalid_arguments", "--help"},
		{"up --no-start api", "invalid_arguments", "Leave out"},
		{"debug api pdb app.py", "missing_command", "--help"},
		{"down api", "invalid_arguments", "kranz stop api"},
		{"actions run", "invalid_arguments", "--help"},
		{"plan --operation fly", "invalid_arguments", "--help"},
		{"ports 70000", "invalid_arguments", "65535"},
		{"ps --filter colour=red", "invalid_arguments", "name, project"},
		{"services create web", "missing_command", "--command"},
		{"version --output yaml", "invalid_output", "text or json"},
		{"run api/test", "missing_command", "`kranz actions run`"},
		{"explain", "unknown_command", "`kranz config explain`"},
		{"services api", "unknown_subcommand", "`kranz services info api`"},
		{"ps --count 2", "invalid_arguments", "--watch"},
		{"status --interval 2s", "invalid_arguments", "--watch"},
	} {
		args := strings.Fields(c.line)
		stdout, stderr, code := invoke(t, args...)
		if code != 2 || stdout != "" || !strings.HasPrefix(stderr, "Kranz: ") || !strings.Contains(stderr, c.hint) {
			t.Errorf("kranz %s: exit %d, stdout %q, stderr %q", c.line, code, stdout, stderr)
		}
		stdout, stderr, code = invoke(t, append([]string{"--json"}, args...)...)
		var reply struct{ Error struct{ Code string } }
		if err := json.Unmarshal([]byte(stdout), &reply); err != nil || reply.Error.Code != c.code || code != 2 || stderr != "" {
			t.Errorf("kranz --json %s: exit %d, stdout %q, stderr %q; want %s", c.line, code, stdout, stderr, c.code)
		}
	}
}

func TestWithNoCommandAndNoTerminalItPrintsHelp(t *testing.T) {
	want, _, _ := invoke(t, "help")
	if got, stderr, code := invoke(t); got != want || stderr != "" || code != 0 {
		t.Errorf("exit %d, stdout %q, stderr %q", code, got, stderr)
	}
	if got, _, code := invoke(t, "--json"); code != 2 || !strings.Contains(got, `"missing_command"`) {
		t.Errorf("--json: exit %d, %q", code, got)
	}
}

func TestAFormatThatCannotWorkSaysWhy(t *testing.T) {
	for line, want := range map[string]string{
		"ps --format json":           "--json",
		"ps --format table":          "The fields are .ID, ",
		"ports 1 --format {{.Port}}": "--json",
	} {
		if stdout, stderr, code := invoke(t, strings.Fields(line)...); code != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("kranz %s: exit %d, stdout %q, stderr %q", line, code, stdout, stderr)
		}
	}
}

func TestJSONIsHonouredAfterAFlagThatDoesNotParse(t *testing.T) {
	for _, format := range [][]string{{"--json"}, {"--output", "json"}, {"--output=json"}} {
		if stdout, _, _ := invoke(t, append([]string{"status", "--nope"}, format...)...); !strings.Contains(stdout, `"unknown_option"`) {
			t.Errorf("%v gives %q", format, stdout)
		}
	}
	if asksForJSON([]string{"journal", "--", "--output", "json"}) {
		t.Error("what follows -- is not ours")
	}
}

func TestWhatHasNoJSONRefusesIt(t *testing.T) {
	for _, line := range []string{"help", "help --all", "up --help", "completion bash", "mcp", "ps --watch", "ps --format {{.ID}}", "graph --format dot", "version --output text"} {
		if stdout, stderr, code := invoke(t, strings.Fields(line+" --json")...); code != 2 || !strings.Contains(stdout, `"invalid_output"`) {
			t.Errorf("kranz %s --json: exit %d, %q, %q", line, code, stdout, stderr)
		}
	}
}

func TestTheVersionFlagWorksOnlyWithNoCommand(t *testing.T) {
	for _, line := range []string{"status -v", "-v status", "down --version"} {
		if stdout, stderr, code := invoke(t, strings.Fields(line)...); code != 2 || stdout != "" || !strings.Contains(stderr, "unknown option") {
			t.Errorf("kranz %s: exit %d, %q, %q", line, code, stdout, stderr)
		}
	}
	want, _, _ := invoke(t, "version")
	for _, args := range [][]string{{"-v"}, {"--version"}} {
		if got, _, code := invoke(t, args...); got != want || code != 0 || !strings.HasPrefix(got, "kranz ") {
			t.Errorf("%v: exit %d, %q; want %q", args, code, got, want)
		}
	}
}
