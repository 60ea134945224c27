package diagnose

import (
	"strings"
	"unsafe"

	"kranz/translate/ansi"
)

// maxExamined is how much of a line the patterns see. JSON is read to its level.
const maxExamined = 1024

// Classifier gives levels to the lines of one source, which it must see in order.
// The zero value is ready. Its fields are exported only so that encoding/binary
// can store them; it is 6 bytes long.
type Classifier struct {
	// Block is the kind of message that the last line belongs to, and Level its level.
	// With no Block, Level is that of a calm line whose frames may follow, or 0.
	Block block
	Level Level
	// Slack is how many more lines of no known form the message may take.
	Slack uint8
	// Blanks counts the empty lines just seen.
	Blanks uint8
	// Tag is a hash of the name that a multiplexer put before the message, or 0.
	Tag uint8
	// Heading is set while a report of failed tests has yet to name the first.
	Heading bool
}

// Classify returns the level of the next line, given without its newline, and
// whether it begins an error. Any other line of level Error continues the error
// before it. It does not allocate.
func (c *Classifier) Classify(line string) (level Level, begins bool) {
	if strings.IndexByte(line, ansi.Escape) >= 0 {
		return c.classifyColoured(line)
	}
	return c.classify(line)
}

func (c *Classifier) classifyColoured(line string) (Level, bool) {
	var buffer [maxExamined]byte
	visible := appendVisible(buffer[:0], line)
	return c.classify(unsafe.String(&buffer[0], len(visible)))
}

func (c *Classifier) classify(line string) (Level, bool) {
	line = trimEnd(strings.TrimPrefix(line, "\uFEFF"))
	tag, untagged := cutTag(line)
	own := read(untagged)
	if own.level == Error && own.block != trace && strings.HasSuffix(line, "Traceback (most recent call last):") {
		// A logger has put the traceback in its message.
		own.block = pythonFrames
	}

	if own.level == Error && turnsAClientAway(untagged) {
		own.level = Warn
	}

	interleaved := tag != 0 && c.Tag != 0 && tag != c.Tag
	if c.Block != noBlock && !interleaved {
		if c.Tag != 0 {
			line = untagged
		}
		switch c.follow(line, own) {
		case continues:
			return c.Level, false
		case beginsNext:
			return Error, true
		}
	}
	if c.Block == noBlock && c.Level != 0 && tag == c.Tag && isIndented(untagged) {
		text := trimStart(untagged)
		if text != "" && isFrame(untagged, text) {
			return c.Level, false
		}
	}
	switch {
	case own.level >= Warn:
		*c = Classifier{Block: own.block, Level: own.level, Slack: own.slack, Tag: tag, Heading: own.isHeading()}
		return own.level, own.level == Error
	case own.level != 0 && own.block != single && (!interleaved || c.Block == noBlock):
		*c = Classifier{Level: own.level, Tag: tag}
	case c.Level == Debug && (isIndented(untagged) || untagged == "}" || untagged == "]"):
		// console.trace prints a value of several lines before its frames.
	case !interleaved:
		*c = Classifier{}
	}
	if own.level == Debug {
		return Debug, false
	}
	return Info, false
}

// cutTag takes off the "[api] " of concurrently or the "api-1  | " of Compose.
func cutTag(line string) (tag uint8, rest string) {
	rest, bracketed := strings.CutPrefix(line, "[")
	if rest == "" || !bracketed && !isLower(rest[0]) {
		return 0, line
	}
	name := rest[:keyLength(rest)]
	rest = rest[len(name):]
	var found bool
	if bracketed {
		rest, found = strings.CutPrefix(rest, "]")
	} else if rest != "" && rest[0] == ' ' {
		rest, found = strings.CutPrefix(trimStart(rest), "|")
	}
	if !found || name == "" || rest != "" && rest[0] != ' ' || levelNamed(name) != 0 {
		return 0, line
	}
	// These name the author of a message, and the patterns need them.
	if name == "vite" || name == "nodemon" {
		return 0, line
	}
	for i := range len(name) {
		tag = tag*31 + name[i]
	}
	return max(tag, 1), strings.TrimPrefix(rest, " ")
}
