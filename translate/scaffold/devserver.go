package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// devServer is a program that package scripts run, and how it is told its port.
type devServer struct {
	// commands are the ways to start it: a program, and its subcommand if it needs one.
	commands []string
	port     int
	// flags make it listen on $PORT. With none, it reads the variable.
	flags string
	// lastFlagWins says that flags may follow a --port of the script's own.
	lastFlagWins bool
}

const (
	portFlag = "--port $PORT"
	// Without --strictPort, Vite moves on to the next port when its own is taken.
	viteFlags = portFlag + " --strictPort"
)

var devServers = []devServer{
	{[]string{"vite", "vite dev", "vite serve"}, 5173, viteFlags, true},
	{[]string{"react-router dev"}, 5173, viteFlags, false},
	{[]string{"next", "next dev"}, 3000, portFlag, true},
	{[]string{"astro dev"}, 4321, portFlag, false},
	{[]string{"nuxt", "nuxt dev", "nuxi dev"}, 3000, portFlag, false},
	{[]string{"ng serve"}, 4200, portFlag, false},
	{[]string{"webpack serve", "webpack-dev-server"}, 8080, portFlag, true},
	{[]string{"vue-cli-service serve"}, 8080, portFlag, false},
	{[]string{"gatsby develop"}, 8000, portFlag, false},
	{[]string{"expo start"}, 8081, portFlag, false},
	{[]string{"storybook dev"}, 6006, portFlag, true},
	{[]string{"react-scripts start", "craco start"}, 3000, "", false},
}

// findDevServer returns the server that arguments for a script would reach, or nil.
func findDevServer(script string) *devServer {
	steps := strings.Split(script, "&&")
	last := steps[len(steps)-1]
	words := strings.Fields(last)
	if len(words) > 0 && words[0] == "dotenv" {
		words = words[slices.Index(words, "--")+1:]
	}
	for len(words) > 0 && (strings.Contains(words[0], "=") || words[0] == "cross-env" || words[0] == "npx") {
		words = words[1:]
	}
	if len(words) == 0 || strings.ContainsAny(last, "|;&#()\n") {
		return nil
	}
	name := path.Base(words[0])
	if len(words) > 1 && !strings.HasPrefix(words[1], "-") {
		name += " " + words[1]
	}
	for i, known := range devServers {
		if slices.Contains(known.commands, name) {
			return &devServers[i]
		}
	}
	return nil
}

func namesPort(text string) bool {
	return strings.Contains(text, "$PORT") || strings.Contains(text, "${PORT")
}

// portArgument returns the number that a command gives to --port, -p or PORT, or 0.
func portArgument(command string) int {
	match := regexp.MustCompile(`(?:^|[\s"'])(?:--port|-p|PORT)[ =]+["']?(\d+)\b`).FindStringSubmatch(command)
	if match == nil {
		return 0
	}
	return parsePort(match[1])
}

// parsePort returns 0 for what is no port.
func parsePort(text string) int {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}
