package load

import (
	"strconv"
	"testing"

	"kranz/translate/config"
)

func withAction(keys string) Options {
	return withService("command: x, actions: {x: {"+keys+"}}", "TWO=a b")
}

func TestBadActions(t *testing.T) {
	const param = "run: x, params: {n: {type: "
	for keys, want := range map[string]string{
		"description: x":                                   `action "a/x" has nothing to run`,
		"command: x, argv: [x]":                            "only one of command, argv and run",
		"command: x, params: {n: {type: text}}":            "both command and params",
		"run: a | b":                                       "runs with no shell",
		"argv: ['{{nmae}}'], params: {name: {type: text}}": `{{nmae}} is not a parameter of action "a/x". Did you mean "name"?`,
		"run: x, params: {a b: {type: text}}":              "must be letters, digits",
		"run: x, params: {n: {}}":                          "needs a type",
		param + "select}}":                                 "needs options",
		param + "text, options: [a]}}":                     "has no options",
		param + "radio, options: [a, a]}}":                 "listed twice",
		param + "radio, options: [{label: a}]}}":           "needs a value",
		param + "radio, options: [a], default: b}}":        "must be one of a",
		param + "text, arg: -a, env: A}}":                  "only one of flag, arg, positional and env",
		param + "text, flag: -a}}":                         "needs a checkbox",
		param + "text, env: A=B}}":                         "cannot be the name of a variable",
		param + "text, required: true, optional: true}}":   "both required and optional",
		param + "text, pattern: (}}":                       "regular expression",
		param + "text, min_length: 2, max_length: 1}}":     "min_length above",
		param + "number, min: 2, max: 1}}":                 "min above",
		param + "text, required: true}}, schedule: 5m":     "runs with its defaults",
		"command: x, schedule: 5m, confirm: true":          "cannot be interactive or need confirmation",
		"command: x, schedule: hourly, interactive: true":  "cannot be interactive",
		"command: x, schedule: 10ms":                       "1s or longer",
		"command: x, schedule: 5":                          "a duration such as 5m",
		"command: x, schedule: '*/5 * * * *'":              "calendar expression",
		"command: x, schedule: sometimes":                  "calendar expression",
	} {
		t.Run(keys, func(t *testing.T) { refused(t, withAction(keys), config.InvalidConfig, want) })
	}
}

func TestBadPrerequisiteParams(t *testing.T) {
	for params, want := range map[string]string{"{}": "is required", "{n: x}": "a whole number", "{n: 1, m: 1}": `no parameter "m"`} {
		refused(t, withService("command: x, actions: {x: {run: x, params: {n: {type: number, required: true}}}}, before_start: [{action: x, params: "+params+"}]"),
			config.InvalidConfig, want)
	}
}

func TestSchedules(t *testing.T) {
	for _, schedule := range []string{"1h30m", "daily", "Mon..Fri 09:00", "Sat,Sun", "*:0/15", "*-*-01 04:00:00 Europe/Berlin", "Mon *-05~07/1", "weekly UTC"} {
		equal(t, "schedule", mustLoad(t, withAction("command: x, schedule: "+strconv.Quote(schedule))).Action("a/x").Schedule, schedule)
	}
}

func TestWhatActionsRun(t *testing.T) {
	for keys, want := range map[string][]string{
		"command: echo $TWO $$X":            {"bash", "-c", "echo $TWO $X"},
		"argv: [echo, $TWO, $$X, 010]":      {"echo", "a b", "$X", "010"},
		"run: 'go  test $TWO ${NONE:-c d}'": {"go", "test", "a b", "c d"},
		"params: {n: {type: radio, default: b, options: {a: A, b: {run: [make, b]}}}}": {"make", "b"},
		"run: x, params: {n: {type: checkbox, default: [2, 1], options: [1, 2]}}":      {"x", "1", "2"},
	} {
		invocation, err := mustLoad(t, withAction(keys)).Action("a/x").Render(nil)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, keys, invocation.Command.Exec(), want)
	}
	options := tree{"kranz.yaml": "project: p\naction_groups: {g: {actions: {x: {run: ./my script}}}}", "my script": ""}.write(t)
	equal(t, "a path with a space", mustLoad(t, options).Action("g/x").Run, []string{"./my script"})
}
