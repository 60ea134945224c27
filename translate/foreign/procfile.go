package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// The ports that foreman hands out.
const (
	firstPort = 5000
	portStep  = 100
)

// Procfile converts lines of NAME: COMMAND. Its error is a *config.Error.
func Procfile(in Input) (Result, error) {
	c := newConversion(in)
	c.addDotenv(".env")
	top := &yaml.Node{Line: 1, Column: 1}
	data, err := config.Text(in.Path, in.Data)
	if err != nil {
		return Result{}, err
	}

	services := c.mapping(top)
	counts := c.formation()
	lines := map[string]int{}
	number := 0
	for line := range strings.SplitSeq(string(data), "\n") {
		number++
		if len(lines) > config.MaxServices || c.faults.Full() {
			break
		}
		name, command := c.procfileEntry(line, number)
		if name == nil {
			continue
		}
		if first, repeated := lines[name.Value]; repeated {
			c.fail(name, "Rename one of them.", "process %q is already defined on line %d", name.Value, first)
			continue
		}
		service := c.mapping(name)
		c.put(service, "command", command)
		// The release line is for a deployment, and may empty a database or .env.
		if name.Value == "release" {
			c.put(service, "task", c.yes(name))
		}
		if name.Value == "release" || cmp.Or(counts[name.Value], counts["all"]) == "0" {
			c.put(service, "disabled", c.yes(name))
		}
		c.putPort(service, c.basePort(name.Value), len(lines))
		c.put(service, "shutdown", c.single("timeout", c.str(name, "30s")))
		services.Content = append(services.Content, name, service)
		if lines[name.Value] = number; len(lines) > config.MaxServices {
			c.fail(name, "", config.TooManyServices)
		}
	}
	if len(lines)+len(c.faults) == 0 {
		c.fail(top, `Add a line such as "web: ./server".`, "the Procfile has no processes")
	}

	root := c.single("project", c.str(top, c.directoryName()))
	c.put(root, "services", services)
	return c.finish(root)
}

// formation returns the counts that .foreman gives, by name, from a line such as "formation: all=1,worker=0".
func (c *conversion) formation() map[string]string {
	path := c.beside(".foreman")
	data, err := c.in.Evaluator.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		data, err = config.Text(path, data)
	}
	var options struct{ Formation, Concurrency string }
	if err != nil || yaml.Unmarshal(data, &options) != nil {
		c.fail(&yaml.Node{}, `Write it as "formation: all=1,worker=0".`, "cannot read from .foreman which processes to leave out")
	}
	counts := map[string]string{}
	for entry := range strings.SplitSeq(cmp.Or(options.Formation, options.Concurrency), ",") {
		name, count, _ := strings.Cut(entry, "=")
		counts[strings.TrimSpace(name)] = strings.TrimSpace(count)
	}
	return counts
}

// procfileEntry parses one line. It returns nils for a blank, a comment or a fault.
func (c *conversion) procfileEntry(line string, number int) (name, command *yaml.Node) {
	// at places a suffix of the line.
	at := func(rest string) *yaml.Node {
		return &yaml.Node{Line: number, Column: 1 + utf8.RuneCountInString(line[:len(line)-len(rest)])}
	}
	line = strings.TrimRight(line, " \t")
	entry := strings.TrimLeft(line, " \t")
	if entry == "" || entry[0] == '#' {
		return nil, nil
	}
	label, script, found := strings.Cut(entry, ":")
	label, script = strings.TrimRight(label, " \t"), strings.TrimLeft(script, " \t")
	foreignRune := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("_.-", r) }
	switch {
	case !found:
		c.fail(at(entry), `Write it as "NAME: COMMAND".`, "the line has no colon")
	case label == "" || strings.ContainsFunc(label, foreignRune):
		c.fail(at(entry), `Use ASCII letters, digits, "_", "." and "-".`, "invalid process name %.60q", label)
	case script == "":
		c.fail(at(entry), "Put it after the colon.", "process %q has no command", label)
	default:
		return c.str(at(entry), label), c.str(at(script), Script(script))
	}
	return nil, nil
}

// basePort returns the user's PORT as a service has it, or 0 if there is none.
func (c *conversion) basePort(service string) int {
	text, _ := c.scopeOf(service).Lookup("PORT")
	if text == "" {
		return 0
	}
	port, err := strconv.ParseUint(strings.TrimSpace(text), 10, 16)
	if err != nil || port == 0 {
		c.warn(&yaml.Node{}, "", "PORT is not a port number, so ports start at %d", firstPort)
		return 0
	}
	return int(port)
}

// putPort gives the entry at index its PORT. It is no declared port, since
// nothing in a Procfile tells a server from a worker, which never listens.
func (c *conversion) putPort(service *yaml.Node, base, index int) {
	switch preferred := firstPort + index*portStep; {
	case base != 0 && index == 0:
		c.put(service, "env", c.single("PORT", c.str(service, fmt.Sprintf("${PORT:-%d}", firstPort))))
	case base != 0:
		c.put(service, "env", c.single("PORT", c.integer(service, base+index*portStep)))
	case preferred > math.MaxUint16:
		c.put(service, "offered_port", c.str(service, "auto"))
	default:
		c.put(service, "offered_port", c.str(service, fmt.Sprintf("auto(%d)", preferred)))
	}
}
