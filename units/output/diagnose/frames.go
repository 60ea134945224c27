package diagnose

import (
	"fmt"
	"slices"
	"strings"
)

// foldFrames puts one line in the place of each stretch of frames that are not the user's.
// bare has the same lines without their tags, and own says of each whether it names a file of the user's.
func foldFrames(lines, bare []string, own []bool) []string {
	// A program in a container has other paths for the user's files, so if
	// none was recognised, only the frames that are plainly a library's go.
	recognised := slices.Contains(own, true)
	isForeign := func(start, end int) bool {
		return !slices.Contains(own[start:end], true) && (recognised || ownCode(strings.Join(bare[start:end], " ")) == "")
	}
	var kept []string
	for start := 0; start < len(lines); {
		end := start
		frames := 0
		// The first line stays, since it may be all there is of a message.
		for start > 0 && end < len(lines) {
			n := frameLength(bare[end:])
			if n == 0 || !isForeign(end, end+n) {
				break
			}
			end += n
			frames++
		}
		if end-start < 2 {
			end = start + max(frameLength(bare[start:]), 1)
			kept = append(kept, lines[start:end]...)
		} else {
			margin := strings.TrimSuffix(lines[start], trimStart(bare[start]))
			kept = append(kept, margin+foldedFrames(frames, bare[end-1]))
		}
		start = end
	}
	return kept
}

func foldedFrames(frames int, lastLine string) string {
	text := fmt.Sprintf("… %d frames outside the project", frames)
	if frames == 1 {
		text = "… 1 frame outside the project"
	}
	// Node opens the list of an error's properties on its last frame.
	if strings.HasSuffix(lastLine, " {") {
		text += " {"
	}
	return text
}

// frameLength returns how many of the lines make up the frame that they start with, or 0.
func frameLength(lines []string) int {
	line := lines[0]
	text := trimStart(line)
	next := ""
	if len(lines) > 1 {
		next = lines[1]
	}
	switch {
	case text == "":
		return 0
	case isPythonFrame(text):
		// The source and its carets are indented further.
		n := 1
		for n < len(lines) && indentation(lines[n]) > indentation(line) {
			n++
		}
		return n
	case isGoPlace(next) && !isGoPlace(line), strings.Contains(text, " (0x") && strings.HasPrefix(next, "\t"):
		// Go has the function and then its place, and Gin the other way round.
		return 2
	case isIndented(line) && digits(text) > 0 && strings.HasPrefix(text[digits(text):], ": ") && strings.Contains(text, "::"):
		// Rust numbers its frames, and gives a place for some.
		if strings.HasPrefix(trimStart(next), "at ") {
			return 2
		}
		return 1
	case isFrame(line, text):
		return 1
	}
	return 0
}

func isPythonFrame(text string) bool { return startsWithAny(text, `File "`, `> File "`) }

func isGoPlace(line string) bool {
	return strings.HasPrefix(line, "\t") && containsAny(line, ".go:", ".s:") && !strings.Contains(line, ": ")
}

func indentation(line string) int { return len(line) - len(trimStart(line)) }
