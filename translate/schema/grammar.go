package schema

import (
	"math"
	"slices"
	"sync"
)

// Root returns the grammar of a complete file.
func Root() *Field { return grammar().root }

// Patch returns the grammar of an override file and of `protected`.
func Patch() *Field { return grammar().patch }

type files struct{ root, patch *Field }

// built is not a sync.OnceValue, which would give the package an initialiser.
var built struct {
	sync.Once
	files
}

func grammar() files {
	built.Do(func() { built.files = buildGrammar() })
	return built.files
}

func buildGrammar() files {
	patchable := []*Field{
		text("project", "The project's title. Required."),
		text("version", "A free label."),
		object("runtime", "How the running project is addressed.",
			text("name", "Up to 63 lower-case letters, digits and _.- for -p and unit names. Default: the slug of project.")),
		mapOf("services", "The services, by name.", service()),
		mapOf("action_groups", "Actions that belong to no service, by group name.", group()),
		object("ui", "The look of the TUI.",
			text("theme", "The name of a built-in theme."),
			text("accent", "A colour as #RRGGBB."),
			text("background", "terminal, theme or #RRGGBB.").or("terminal"),
			enum("color_mode", "Whether the terminal is dark or light.", "auto", "dark", "light").or("auto"),
			logViewer()),
	}
	patch := object("protected", "A patch that is applied last, after every override.", patchable...)
	root := object("", "A kranz project.", slices.Concat(patchable, []*Field{
		object("defaults", "What this file's services and groups start from.", ownerContext()...),
		list("include", "Other projects whose services and groups join this one.", include()),
		texts("overrides", "Patch files for this file, applied in order."),
		patch,
	})...)
	root.extensible, patch.extensible = true, true
	return files{root: root, patch: patch}
}

func logViewer() *Field {
	return mapOf("logs", "Accepted, with no effect.", &Field{Scalar: Anything})
}

func context() []*Field {
	return []*Field{
		text("dir", "The working directory. A relative one starts at this file."),
		text("shell", "Runs shell text as SHELL -c TEXT. Default: bash, from its PATH."),
		mapOf("env", "Environment variables. A value sees the layers below this map.", text("", "")),
		texts("env_files", "Dotenv files, read at every start. Relative paths start at dir."),
	}
}

// ownerContext is the context of a service, of a group and of their defaults.
func ownerContext() []*Field {
	return append(context(), text("env_command", "Shell text that prints variables, as a dotenv file or as env -0 does. It runs once for a start."))
}

func include() *Field {
	return object("", "",
		text("path", "A file, or a directory that has one."),
		text("glob", "A pattern of files or directories; ** crosses directories."),
		object("discover", "Search a directory tree for configuration files.",
			text("root", "Where the search for configuration files starts. It skips hidden directories, node_modules and vendor.").or("."),
			integer("max_depth", 0, unbounded, "How many directory levels to descend."),
			boolean("follow_symlinks", "Whether to follow symbolic links.")),
		integer("max_depth", 0, unbounded, "How many levels of nested includes to follow; 0 for none."))
}

func port(name, doc string) *Field { return integer(name, 1, math.MaxUint16, doc) }

func exitCodes(name, doc string) *Field { return list(name, doc, integer("", 0, math.MaxUint8, "")) }

// orAuto lets a field be auto or auto(PORT).
func (f *Field) orAuto() *Field {
	f.Enum, f.Pattern = []string{"auto"}, `^auto\( *[0-9]+ *\)$`
	return f
}

func redactOutput() *Field {
	return boolean("redact_output", "Mask known secrets in its output. Default: true, and for an action its service's.")
}

func service() *Field {
	return object("", "", append(ownerContext(),
		text("command", "Shell text that runs the service. Short for lifecycle.start.command."),
		composeService(),
		text("description", "What the service is."),
		enum("supervision", "detached: the start command ends and its resource lives on.", "process", "detached").or("process"),
		object("lifecycle", "The service's commands. Only a detached service has more than start.",
			lifecycleCommand("start", "Starts the service."),
			lifecycleCommand("stop", "Stops the resource."),
			statusProbe(),
			lifecycleCommand("logs", "A long-running command whose output is the service's log.")),
		boolean("stop_on_exit", "Whether down stops it. Default: true, and false if detached."),
		boolean("is_dotenv_disabled", "Leave out the .env and .env.local beside this file."),
		list("ports", "The TCP ports that it listens on; auto takes a free one, and auto(3000) prefers that one.", port("", "").orAuto()),
		text("offered_port", "auto or auto(3000): a port that it gets as PORT and need not listen on.").orAuto(),
		text("url", "Where a browser finds it."),
		boolean("task", "It is meant to end, and is ready once it has ended well."),
		texts("inputs", "For a task: patterns, as in watch. It runs again when their content changes, and not after a down."),
		texts("outputs", "For a task: paths that it makes. It runs again when one is missing."),
		boolean("detect_ports", "Track its listeners. Default: true for a process with no ports."),
		texts("tags", "Names that select it together with others."),
		texts("depends_on", "Services that start before it."),
		mapOf("dependency_conditions", "What to wait for, by dependency. Each key joins depends_on.", object("", "",
			enum("condition", "What the dependency must reach.", "process_healthy", "process_started",
				"process_completed", "process_completed_successfully", "process_log_ready").or("process_healthy"))),
		object("healthcheck", "Probes. None of them ever kills or restarts.",
			probe("readiness", "Passes when the service is ready."),
			probe("liveness", "Fails when the service is unhealthy.")),
		text("ready_log_line", "A Go regular expression; a matching line of output means ready."),
		object("availability", "What follows the end of a run.",
			enum("restart", "The restart policy; exit_on_failure stops the whole project, with its exit code.", "no", "always", "on_failure", "exit_on_failure").or("no"),
			duration("backoff", "1s", "The pause before a restart; at least 100ms."),
			integer("max_restarts", 0, unbounded, "The most automatic restarts since a manual start; 0 for no limit."),
			boolean("exit_on_end", "Stop the whole project when this service ends."),
			boolean("exit_on_skipped", "Stop the whole project when this service's dependencies fail.")),
		object("shutdown", "How a process is stopped.",
			text("signal", "A number or a name, such as SIGINT.").or("15"),
			duration("timeout", "10s", "The time before SIGKILL."),
			text("command", "Shell text that replaces the signal. If it fails, SIGKILL follows at once."),
			boolean("parent_only", "Signal only the main process.")),
		exitCodes("success_exit_codes", "Codes that are successful, beside 0."),
		boolean("disabled", "Leave it out when all services start. It still starts by name, or as a dependency."),
		actions(),
		list("before_start", "Actions that must succeed before each start, in order.", object("", "",
			text("action", "The action's name."),
			text("service", "The service that owns it. Default: this one."),
			text("group", "The group that owns it."),
			enum("run", "once remembers a success for the life of the runtime.", "once", "always").or("once"),
			mapOf("params", "Values for its parameters.", words("", "")))),
		boolean("tty", "Run it on a pseudo-terminal, which kranz connect joins."),
		boolean("null_stdin", "Give it /dev/null in place of an input that stays open, as asset watchers need. Default: true for a task."),
		redactOutput(),
		object("limits", "Limits for all of its processes together.",
			text("memory", "A size, such as 512M or 2G, with no swap. Beyond it the kernel kills a process."),
			text("cpu", "A share of one core, such as 150%."),
			integer("tasks", 0, unbounded, "The most processes and threads.")),
		object("watch", "Restart it when files change.",
			texts("paths", "Patterns, which start at dir; ** crosses directories."),
			texts("ignore", "Patterns to leave out."),
			duration("debounce", "300ms", "How long changes must have ceased.")),
		object("on_demand", "Start it at the first connection.",
			port("port", "The loopback port that is held for it."),
			duration("idle", "", "Stop it after this long with no connection.")),
		object("ui", "Accepted, with no effect.", logViewer()),
	)...).sharedAs("service")
}

func composeService() *Field {
	f := object("compose", "Run it as a container: the name of a service in the Compose file.",
		text("service", "The service's name in the Compose file."),
		words("file", "The Compose file, or a base and its overrides, from dir. Default: those that Compose finds there."))
	f.Scalar = Text
	return f
}

func probeTiming() []*Field {
	return []*Field{
		duration("initial_delay", "0s", "The wait before the first attempt."),
		duration("interval", "5s", "The time between attempts."),
		duration("timeout", "2s", "The limit for one attempt."),
		integer("failure_threshold", 0, unbounded, "How many misses in a row fail it.").or("3"),
	}
}

func probe(name, doc string) *Field {
	return object(name, doc, append(probeTiming(),
		enum("type", "How it asks.", "http", "tcp", "command"),
		text("url", "http: the URL to GET. With no port, the detected one is used."),
		mapOf("headers", "http: request headers.", text("", "")),
		integer("status_code", 0, 599, "http: the status that passes. Default: any 2xx."),
		boolean("follow_redirects", "http: judge the answer after up to 10 redirects. One to another machine passes."),
		port("port", "tcp: the loopback port. Default: the detected one."),
		text("command", "command: shell text; 0 passes."),
		enum("port_from", "Use the port that the service is seen to listen on.", "detected"),
		integer("detected_port_index", 0, unbounded, "Which of the sorted detected ports, from 0."),
	)...).sharedAs("probe")
}

func statusProbe() *Field {
	return object("status", "Tells whether the resource is up.", append(probeTiming(),
		enum("type", "How it asks.", "command"),
		text("command", "Shell text."),
		duration("stopped_interval", "30s", "The time between attempts while stopped or unknown."),
		exitCodes("running_exit_codes", "Codes that mean running. Default: [0]."),
		exitCodes("stopped_exit_codes", "Codes that mean stopped. Default: every other."),
	)...)
}

func command() []*Field {
	return append(context(),
		text("command", "Shell text."),
		words("argv", "A program and its arguments, run with no shell. May hold {{name}} placeholders."),
		words("run", "A program and its arguments, run with no shell. Parameters are appended."),
		text("description", "What it does."),
		duration("timeout", "", "The limit for one run, after which it gets SIGTERM, and 1s later SIGKILL."),
		boolean("confirm", "Whether it needs approval."))
}

func lifecycleCommand(name, doc string) *Field {
	return object(name, doc, command()...).sharedAs("lifecycleCommand")
}

func group() *Field {
	return object("", "", append(ownerContext(), text("description", "What the group is for."), actions())...).sharedAs("group")
}

func actions() *Field {
	return mapOf("actions", "Commands that run on request, by name.", object("", "", append(command(),
		texts("depends_on", "Services that are started, and awaited, before it runs."),
		boolean("interactive", "It takes the terminal, and its output is not kept."),
		redactOutput(),
		mapOf("params", "Its parameters, by name.", param()),
		text("schedule", "A duration, such as 5m, or a systemd calendar expression."),
	)...).sharedAs("action"))
}

func param() *Field {
	option := object("", "",
		text("value", "The option's value."),
		text("label", "What is shown for it."),
		text("confirm", "Why choosing it needs approval."),
		text("flag", "A word to pass in place of the value."),
		words("args", "Words to pass in place of the value."),
		words("run", "The command to run when it is chosen.")).sharedAs("option")
	option.Scalar = Text
	return object("", "",
		enum("type", "The kind of value.", "select", "radio", "checkbox", "number", "text"),
		&Field{Name: "options", Doc: "A list of values or options, or a map of value to label or option.", Items: option, Values: option},
		words("default", "The value when none is given."),
		boolean("required", "Whether it must have a value."),
		boolean("optional", "States that it may be left out."),
		text("prompt", "What a form asks."),
		integer("min", math.MinInt64, math.MaxInt64, "number: the lowest value."),
		integer("max", math.MinInt64, math.MaxInt64, "number: the highest value."),
		integer("min_length", 0, unbounded, "text: the fewest characters."),
		integer("max_length", 0, unbounded, "text: the most characters."),
		text("pattern", "text: a Go regular expression to match."),
		text("flag", "A word that is passed when the checkbox is true."),
		text("arg", "A word that is passed before the value, or joined to it if it ends in =."),
		boolean("positional", "Pass the value alone."),
		text("env", "The variable that gets the value."),
		text("confirm", "Why using it needs approval."))
}
