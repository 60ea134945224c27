package diagnose

import (
	"math"
	"strings"
)

// block is a kind of message of several lines. The values are stored, so add new
// ones at the end.
type block uint8

const (
	noBlock block = iota
	// single is a message that is whole in one line, such as an access line.
	single
	// logged is a logger's line, which its trace may follow.
	logged
	// trace is an exception or a compiler's message, with its frames and excerpts.
	trace
	// pythonFrames lasts from "Traceback" to the line that names the exception.
	pythonFrames
	// pythonChain lies between two tracebacks of one error.
	pythonChain
	// goStack has function names at the margin.
	goStack
	// announced is an error whose first line says only that one is coming, as when
	// Node prints the place of a throw. The message is still to come.
	announced
	// prefixed repeats its level on every line, as npm does.
	prefixed
	// report is indented text with empty lines in it, as Jest prints.
	report
	// numberedReport lists failed tests as "1) name", as RSpec and Mocha do.
	numberedReport
	// pytestReport lists failed tests under rules of underscores.
	pytestReport
	// pythonMessage is an exception's message that is known to have Slack more lines.
	pythonMessage
	// loggedNameError is a logger's line after which Ruby may quote the source.
	loggedNameError
)

const (
	maxBlanks = 2
	// messageSlack is for a message in free form that a stack is known to follow.
	messageSlack = 20
)

// step is how a line relates to the message before it.
type step uint8

const (
	leaves step = iota
	continues
	// beginsNext starts another error in the same block.
	beginsNext
)

// follow decides whether line, which by itself reads as own, is part of the open
// message, and moves the state on if it is.
func (c *Classifier) follow(line string, own reading) step {
	text := trimStart(line)
	if text == "" {
		if c.Block == single || c.Blanks >= maxBlanks {
			return leaves
		}
		c.Blanks++
		return continues
	}
	afterBlank := c.Blanks > 0
	c.Blanks = 0

	switch c.Block {
	case pytestReport:
		return c.followPytest(text, own)
	case numberedReport:
		return c.followNumbered(line, text)
	case pythonFrames, pythonMessage:
		return c.followPython(line, text, own)
	case loggedNameError:
		c.Block = logged
		if afterBlank {
			c.Slack = 1
		}
	case single:
		if text != "Stack trace:" {
			return leaves
		}
		c.Block = trace
	}
	if c.takesOver(line, own, afterBlank) || c.takesDetail(line, text, own, afterBlank) {
		return continues
	}
	if c.Slack > 0 && !own.standsAlone() {
		c.Slack--
		return continues
	}
	return leaves
}

// takesOver handles a line that would begin an error by itself, but here is the
// next part of the open one.
func (c *Classifier) takesOver(line string, own reading, afterBlank bool) bool {
	if c.Level != Error || own.level != Error {
		return false
	}
	if c.Block == prefixed && own.block == prefixed {
		// npm ends each of its errors with this line.
		if strings.Contains(line, "A complete log of this run can be found in: ") {
			c.Block = single
		}
		return true
	}
	if own.stamped {
		return false
	}
	var takes bool
	switch c.Block {
	case announced:
		takes = own.block == trace || own.block == pythonFrames || own.block == announced && own.follower
		own.slack = max(own.slack, c.Slack)
	case pythonChain:
		takes = own.block == pythonFrames
	case trace:
		// Ruby prints a cause as it prints any exception, and a Go test's panic follows its name.
		takes = !afterBlank && (isRubyException(line) || strings.HasPrefix(line, "panic: ") && strings.Contains(line, " [recovered"))
	case logged:
		takes = own.follower
	}
	if takes {
		c.Block = own.block
		c.Slack = own.slack
	}
	return takes
}

// takesDetail handles frames, excerpts, causes and notes.
func (c *Classifier) takesDetail(line, text string, own reading, afterBlank bool) bool {
	switch {
	case own.detail && own.level <= c.Level:
		c.Block = trace
		return true
	case own.block == logged && isIndented(line):
		// A logger that pads its lines, as Rich does.
		return false
	case own.stamped || own.block == single || own.block == report || own.isHeading() || isProgress(line, text):
		return false
	case startsWithAny(text, "During handling of the above exception", "The above exception was the direct cause", `"""`):
		// A worker process's traceback comes between triple quotes.
		c.Block = pythonChain
		c.Slack = 0
		return true
	case isGoroutine(text):
		c.Block = goStack
		return true
	case own.level == Error && own.block == pythonFrames && (c.Level != Error || c.Block == trace && text[0] == 'F'):
		// A syntax error has no "Traceback" line, and starts indented.
		return false
	case isFrame(line, text):
		c.Slack = 0
		if c.Block == logged || c.Block == announced {
			c.Block = trace
		}
		return true
	case strings.HasPrefix(text, "Node.js v"):
		c.Block = single
		return true
	case isExcerpt(text):
		if c.Block == logged {
			c.Block = trace
		}
		// A compiler's free text is over at the caret, but Node's message comes after it.
		if c.Block != announced && (text[0] == '^' || text[0] == '~') {
			c.Slack = 0
		}
		return true
	case isNote(text) || c.Block == logged && own.level == 0 && !afterBlank && rubyClass(text) != "":
		return true
	case isIndented(line):
		if c.Level == Warn && own.level == Error {
			return false
		}
		if strings.HasPrefix(text, "Plugin: ") {
			// From here on Vite indents all that it prints.
			c.Block = report
			c.Slack = 0
		}
		return !afterBlank || c.Block == report || c.Slack > 0 || isPlace(text)
	case c.Block == goStack:
		return isGoCall(text) || startsWithAny(text, "created by ", "exit status ", "...")
	}
	// zap prints a stack right under its line, with no heading.
	return !afterBlank && own.level == 0 && (c.Block == logged || c.Block == trace) && isGoFunction(text)
}

func (c *Classifier) followPytest(text string, own reading) step {
	switch {
	case strings.HasPrefix(text, "__") && strings.HasSuffix(text, "__"):
		c.Slack = math.MaxUint8
		return c.nextFailure()
	case strings.HasPrefix(text, "==") || own.isHeading() || c.Slack == 0:
		return leaves
	}
	c.Slack--
	return continues
}

func (c *Classifier) followNumbered(line, text string) step {
	if !isIndented(line) {
		return leaves
	}
	if n := digits(text); n > 0 && strings.HasPrefix(text[n:], ") ") {
		return c.nextFailure()
	}
	return continues
}

// nextFailure counts a report's heading as part of its first failure.
func (c *Classifier) nextFailure() step {
	if c.Heading {
		c.Heading = false
		return continues
	}
	return beginsNext
}
