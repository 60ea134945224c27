package mcp

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var (
	quotedCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`kranz [^`]+`") })
	shellWord     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:'[^']*'|\\.|[^\s'\\])+`) })
	shellQuoting  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'([^']*)'|\\(.)`) })
)

// hintArguments are the arguments that a hint may suggest.
type hintArguments struct {
	Selectors []string `json:"selectors,omitempty"`
	Action    string   `json:"action,omitempty"`
	Ports     []int    `json:"ports,omitempty"`
	Run       int      `json:"run,omitempty"`
	Directory string   `json:"directory,omitempty"`
	Confirm   bool     `json:"confirm,omitempty"`
	Runtime   string   `json:"runtime,omitempty"`
}

// toolCall writes a call as hints show it: logs {"selectors":["api"]}.
func toolCall(tool string, a hintArguments) string {
	text, _ := encode(a) // strings and numbers always encode
	return tool + " " + string(text)
}

// reword replaces each `kranz …` command in a hint of package units by the call
// that does the same. One that no tool on offer can do stays, for a shell.
func (c *call) reword(text string) string {
	return quotedCommand().ReplaceAllStringFunc(text, func(command string) string {
		words := shellWord().FindAllString(strings.Trim(command, "`"), -1)[1:]
		for i, word := range words {
			words[i] = shellQuoting().ReplaceAllString(word, "$1$2")
		}
		tool, arguments := equivalent(words)
		if c.offered(tool) == nil {
			return command
		}
		if !c.complete(tool, arguments) {
			return tool
		}
		if tool != "runtimes" {
			arguments.Runtime = c.runtime
		}
		return toolCall(tool, arguments)
	})
}

// complete reports whether a call could be made just as it stands.
func (c *call) complete(tool string, a hintArguments) bool {
	text, _ := encode(a) // as in toolCall
	input := reflect.New(c.offered(tool).arguments).Interface()
	return decodeArguments(tool, text, input) == nil
}

// equivalent returns the tool call for the words of a command, or "" if there is none.
func equivalent(words []string) (tool string, a hintArguments) {
	if len(words) == 0 {
		return "", a
	}
	command, rest := words[0], words[1:]
	if (command == "actions" || command == "services") && len(rest) > 0 {
		command, rest = command+" "+rest[0], rest[1:]
	}
	var operands []string
	for i := 0; i < len(rest); i++ {
		switch {
		case rest[i] == "--run" && i+1 < len(rest):
			i++
			a.Run, _ = strconv.Atoi(rest[i]) // a placeholder leaves it out
		case !strings.HasPrefix(rest[i], "-") && rest[i] != "OWNER/ACTION":
			operands = append(operands, rest[i])
		}
	}
	switch command {
	case "status", "why", "health", "metrics", "logs", "wait", "start", "restart", "stop", "runs", "doctor", "reload":
		a.Selectors = operands
		return command, a
	case "ports":
		if port, err := strconv.Atoi(strings.Join(operands, " ")); err == nil {
			return "port_inspect", hintArguments{Ports: []int{port}}
		}
		return command, hintArguments{Selectors: operands}
	case "actions info", "actions cancel":
		return "action_" + words[1], hintArguments{Action: strings.Join(operands, " ")}
	case "actions":
		return "action_list", a
	case "services", "tags":
		return "graph", a // it has every name, at a tenth of the size of status
	case "services update":
		return "service_update", a
	case "ps":
		return "runtimes", a
	}
	return "", a
}
