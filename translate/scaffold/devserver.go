package scaffold

import (
	"cmp"
	"path"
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
	{[]string{"vite preview"}, 4173, viteFlags, true},
	{[]string{"react-router dev"}, 5173, viteFlags, false},
	{[]string{"next", "next dev", "next start"}, 3000, portFlag, true},
	{[]string{"astro dev", "astro preview"}, 4321, portFlag, false},
	{[]string{"nuxt", "nuxt dev", "nuxi dev"}, 3000, portFlag, false},
	{[]string{"ng serve"}, 4200, portFlag, false},
	{[]string{"webpack serve", "webpack-dev-server"}, 8080, portFlag, true},
	{[]string{"vue-cli-service serve"}, 8080, portFlag, false},
	{[]string{"gatsby develop"}, 8000, portFlag, false},
	{[]string{"docusaurus start"}, 3000, portFlag, false},
	{[]string{"storybook dev"}, 6006, portFlag, true},
	{[]string{"react-scripts start", "craco start"}, 3000, "", false},
}

// serverScript is a script that ends in a devServer.
type serverScript struct {
	devServer
	// ownPort is the port that the script names, or 0.
	ownPort int
	// fixed says that nothing outside the script can change ownPort.
	fixed bool
}

// server returns the server that arguments for the script would reach, or nil.
func (s script) server() *serverScript {
	steps := strings.Split(s.command, "&&")
	last := steps[len(steps)-1]
	if strings.ContainsAny(last, "|;&#()\n") {
		return nil
	}
	words := strings.Fields(last)
	if len(words) > 0 && words[0] == "dotenv" {
		words = words[slices.Index(words, "--")+1:]
	}
	variable := ""
	for len(words) > 0 && (strings.Contains(words[0], "=") || words[0] == "cross-env" || words[0] == "npx") {
		if value, found := strings.CutPrefix(words[0], "PORT="); found {
			variable = value
		}
		words = words[1:]
	}
	if len(words) == 0 {
		return nil
	}
	name := path.Base(words[0])
	if len(words) > 1 && !strings.HasPrefix(words[1], "-") {
		name += " " + words[1]
	}
	i := slices.IndexFunc(devServers, func(known devServer) bool { return slices.Contains(known.commands, name) })
	if i < 0 {
		return nil
	}
	found := &serverScript{devServer: devServers[i]}
	flag := portArgument(words)
	switch {
	case namesPort(flag):
		found.flags = strings.TrimSpace(strings.TrimPrefix(found.flags, portFlag))
	case flag != "":
		found.ownPort = parsePort(flag)
		found.fixed = !found.lastFlagWins
	default:
		found.ownPort = parsePort(variable)
		found.fixed = found.ownPort != 0 && found.flags == ""
	}
	if found.fixed && found.ownPort == 0 {
		return nil // its port comes from a variable of the user's
	}
	return found
}

// ownPort returns a port that a script settles out of any argument's reach, or 0: by PORT=N, or by
// a devServer somewhere inside it or in a script that it names, as under concurrently or `npm run`.
func (all scripts) ownPort(s script) int {
	commands := s.steps()
	named := s.scriptsRun()
	for _, other := range all {
		if other != s && slices.Contains(named, other.name) {
			commands = append(commands, other.steps()...)
		}
	}
	for _, command := range commands {
		if namesPort(command) {
			continue
		}
		// A server with no flags reads PORT, which can reach it.
		if known := (script{command: command}).server(); known != nil && (known.flags != "" || known.ownPort != 0) {
			return cmp.Or(known.ownPort, known.port)
		}
		for word := range strings.FieldsSeq(command) {
			if value, found := strings.CutPrefix(word, "PORT="); found && parsePort(value) != 0 {
				return parsePort(value)
			}
		}
	}
	return 0
}

func namesPort(text string) bool {
	return strings.Contains(text, "$PORT") || strings.Contains(text, "${PORT")
}

// portArgument returns the value of --port or -p, or "".
func portArgument(words []string) string {
	for i, word := range words {
		if value, found := strings.CutPrefix(word, "--port="); found {
			return value
		}
		if (word == "--port" || word == "-p") && i+1 < len(words) {
			return words[i+1]
		}
	}
	return ""
}

// parsePort returns 0 for what is no port.
func parsePort(text string) int {
	port, err := strconv.ParseUint(strings.Trim(text, `"'`), 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}
