package diagnose

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// Located returns the problem with its Files and Location, with their short names in its Summary,
// and with each stretch of frames outside the checkout folded to one line. resolve takes a path
// as it was printed, and returns the name of that file if it is one of the user's own.
func (p Problem) Located(resolve func(path string) (inCheckout string, ok bool)) Problem {
	lines := withoutTags(p.Lines)
	own := make([]bool, len(lines))
	p.Files = nil
	var nearest place
	// Python prints the innermost frame last, and most others print it first.
	var innermostLast, wantsNext bool
	for i, line := range lines {
		text := trimStart(line)
		innermostLast = innermostLast || isPythonFrame(text) || strings.HasPrefix(text, "___")
		// The root cause has frames of its own.
		wantsNext = wantsNext || strings.HasPrefix(text, "Caused by")
		places := placesIn(text, resolve)
		// Ruby names the file that required a broken one, and then the broken one.
		if strings.Contains(text, ":in ") {
			slices.Reverse(places)
		}
		for _, at := range places {
			// A file that quoted source code imports is not at fault.
			underPythonFrame := i > 0 && isPythonFrame(trimStart(lines[i-1])) && isIndented(line)
			if at.line == "" && (isExcerpt(text) || underPythonFrame) {
				continue
			}
			own[i] = true
			if !slices.Contains(p.Files, at.file) {
				p.Files = append(p.Files, at.file)
			}
			isNearer := at.line != "" && (nearest.line == "" || innermostLast || wantsNext)
			if nearest.file == "" || isNearer {
				nearest = at
				wantsNext = false
			}
		}
	}
	p.Location = strings.TrimSuffix(nearest.file+":"+nearest.line, ":")
	for _, at := range placesIn(p.Summary, resolve) {
		if at.printed[0] == '/' {
			p.Summary = strings.NewReplacer("file://"+at.printed, at.file, at.printed, at.file).Replace(p.Summary)
		}
	}
	p.Lines = foldFrames(p.Lines, lines, own)
	return p
}

// withoutTags takes off what a multiplexer or a Python exception group has put before each line.
func withoutTags(lines []string) []string {
	bare := make([]string, len(lines))
	inGroup := false
	for i, line := range lines {
		_, line = cutTag(line)
		inGroup = inGroup || strings.Contains(line, "+ Exception Group ")
		if inner, barred := strings.CutPrefix(trimStart(line), "| "); barred && inGroup {
			line = inner
		}
		bare[i] = line
	}
	return bare
}

// place is a file of the user's, with the number of a line or "", and the path by which it was named.
type place struct{ file, line, printed string }

// placesIn returns the user's files that a line names. A path may hold spaces and brackets, so
// only resolve can tell where it starts: at each end of a name, the longest path is tried first.
func placesIn(text string, resolve func(string) (string, bool)) []place {
	var places []place
	from := 0
	for end := 1; end <= len(text); end++ {
		if !endsFileName(text, end) {
			continue
		}
		for _, path := range pathsEndingAt(text[from:end]) {
			if file, ok := resolve(path); ok {
				places = append(places, place{file: file, line: lineNumber(text[end:]), printed: path})
				from = end
				break
			}
		}
	}
	return places
}

// endsFileName reports whether text[:end] ends in a name with an extension, or in
// one such as bin/serve or Gemfile that has a line's number.
func endsFileName(text string, end int) bool {
	after := text[end:]
	if after != "" && after != "." && !startsWithAny(after, ":", "(", ")", "]", `"`, "'", "`", " ", ",", "?", ". ") {
		return false
	}
	stem := strings.TrimRightFunc(text[:end], func(r rune) bool { return r < 128 && isAlnum(byte(r)) })
	if len(stem) == end || !isLetter(text[len(stem)]) {
		return false
	}
	return strings.HasSuffix(stem, ".") || (strings.HasSuffix(stem, "/") || strings.HasSuffix(text[:end], "file")) && lineNumber(after) != ""
}

// maxPathParts bounds the words of a path, and so the calls of resolve for a long line.
const maxPathParts = 8

// pathsEndingAt lists the paths that text could end in, the longest first.
func pathsEndingAt(text string) []string {
	if scheme := strings.LastIndex(text, "file://"); scheme >= 0 {
		path := text[scheme+len("file://"):]
		decoded, _ := url.PathUnescape(path) // Vite and Deno leave theirs unescaped
		return []string{cmp.Or(decoded, path)}
	}
	// webpack-internal:///(rsc)/./app/page.js
	if dot := strings.LastIndex(text, "/./"); dot >= 0 && strings.Contains(text[:dot], "://") {
		return []string{text[dot+1:]}
	}
	if strings.HasPrefix(text, "at ") && endsWithAny(text, ".java", ".kt") {
		return javaPaths(text)
	}
	var paths []string
	for start := len(text) - 1; start >= 0 && len(paths) < maxPathParts; start-- {
		if text[start] != ' ' && (start == 0 || strings.IndexByte(" \t([\"'`=:", text[start-1]) >= 0) {
			paths = append(paths, text[start:])
		}
		// What is in quotes is a path as a whole, so that "/opt/my lib/app.py" is not taken for lib/app.py.
		if start > 0 && text[start-1] == '"' && text[start] == '/' {
			return []string{text[start:]}
		}
	}
	slices.Reverse(paths)
	return paths
}

// javaPaths lists where the source of "at com.shop.Order.total(Order.java" is usually kept.
func javaPaths(frame string) []string {
	method, file, _ := strings.Cut(strings.TrimPrefix(frame, "at "), "(")
	names := strings.Split(method[strings.LastIndexByte(method, '/')+1:], ".")
	path := strings.Join(append(names[:max(len(names)-2, 0)], file), "/")
	return []string{"src/main/java/" + path, "src/test/java/" + path, "src/main/kotlin/" + path, "src/" + path, path}
}

// lineNumber returns the number of a line from the text after a file's name, or "".
func lineNumber(after string) string {
	// Node and Vite keep the query with which they loaded a module anew.
	if strings.HasPrefix(after, "?") {
		after = after[max(strings.IndexByte(after, ':'), 0):]
	}
	for _, separator := range [...]string{":", "(", `", line `, ", line ", " on line ", ":["} {
		if rest, found := strings.CutPrefix(after, separator); found && digits(rest) > 0 {
			return rest[:digits(rest)]
		}
	}
	// webpack and Sass have "a.js 3:5", Rollup "a.js (3:5)", and Babel "a.js: Unexpected token (3:5)".
	if strings.HasPrefix(after, ": ") && strings.HasSuffix(after, ")") {
		after = after[strings.LastIndexByte(after, ' '):]
	}
	rest := strings.TrimLeft(after, " (")
	if n := digits(rest); n > 0 && positionLength(rest) > n {
		return rest[:n]
	}
	return ""
}
