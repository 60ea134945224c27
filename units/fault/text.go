package fault

import (
	"fmt"
	"strconv"
	"strings"

	"kranz/translate/config"
	"kranz/units/lists"
)

// Text is a hint or a warning: words that may name next steps. The zero value is empty.
type Text struct {
	format string
	args   []any
}

// Textf is fmt.Sprintf that leaves each Step and Text among its arguments to be worded later.
func Textf(format string, args ...any) Text { return Text{format, args} }

// Literal returns a Text with no steps.
func Literal(words string) Text { return Textf("%s", words) }

// Render returns the text with each step as word gives it.
func (t Text) Render(word func(Step) string) string {
	args := make([]any, len(t.args))
	for i, arg := range t.args {
		switch arg := arg.(type) {
		case Step:
			args[i] = word(arg)
		case Text:
			args[i] = arg.Render(word)
		default:
			args[i] = arg
		}
	}
	return fmt.Sprintf(t.format, args...)
}

// String returns the text for someone at a command line.
func (t Text) String() string { return t.Render(Step.String) }

// IsZero reports whether there are no words.
func (t Text) IsZero() bool { return t.String() == "" }

// MarshalText gives the text as String does.
func (t Text) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// Command is an operation that a Text can suggest, by its words on the command line.
type Command string

// The commands that more than one view can carry out. Any other is simply part of a Text's words.
const (
	ActionCancel  Command = "actions cancel"
	ActionInfo    Command = "actions info"
	Actions       Command = "actions"
	Check         Command = "check"
	Doctor        Command = "doctor"
	Health        Command = "health"
	Logs          Command = "logs"
	LogsClear     Command = "logs clear"
	Metrics       Command = "metrics"
	Ports         Command = "ports"
	Restart       Command = "restart"
	Run           Command = "run"
	Runs          Command = "runs"
	Runtimes      Command = "ps"
	Services      Command = "services"
	ServiceGet    Command = "services get"
	ServiceUpdate Command = "services update"
	Start         Command = "start"
	Status        Command = "status"
	Stop          Command = "stop"
	Up            Command = "up -d"
	Wait          Command = "wait"
	Why           Command = "why"
)

// Step is the next operation to try.
type Step struct {
	Command Command
	// Targets are services, tags or actions.
	Targets []string
	Port    int
	Run     int
	Level   string
	Follow  bool
	// Path is one for a check to request.
	Path string
}

// Try returns the step that runs a command on some targets.
func Try(command Command, targets ...string) Step { return Step{Command: command, Targets: targets} }

// String returns the command line, in backquotes.
func (s Step) String() string {
	words := append([]string{"kranz"}, strings.Fields(string(s.Command))...)
	words = append(words, s.Targets...)
	if s.Port != 0 {
		words = append(words, strconv.Itoa(s.Port))
	}
	if s.Run != 0 {
		words = append(words, "--run", strconv.Itoa(s.Run))
	}
	if s.Level != "" {
		words = append(words, "--level", s.Level)
	}
	if s.Path != "" {
		words = append(words, "--get", s.Path)
	}
	if s.Follow {
		words = append(words, "--follow")
	}
	return "`" + config.QuoteWords(words) + "`"
}

// WithSuggestion asks whether a near name was meant, or else sets the hint as WithHint does.
func (e *Error) WithSuggestion(name string, known []string, format string, args ...any) *Error {
	if question := config.Suggest(name, known); question != "" {
		return e.WithHint("%s", question)
	}
	return e.WithHint(format, args...)
}

// List joins names for a message, leaving out the end of a long list.
func List(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Join lists the values of an enumeration.
func Join[T ~string](values []T) string {
	return strings.Join(lists.Map(values, func(value T) string { return string(value) }), ", ")
}

// ListAre is List with its verb: "api is", "api, web are".
func ListAre(names []string) string {
	if len(names) > 1 {
		return List(names) + " are"
	}
	return strings.TrimSpace(List(names) + " is")
}
