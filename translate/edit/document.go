package edit

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
	"kranz/translate/yamlfile"
)

// document is a file's bytes and where its nodes lie in them.
type document struct {
	path string
	data []byte
	// written has aliases and merge keys; meaning has them resolved.
	written, meaning *yaml.Node
	// lines holds the offset of each line, and then the file's length.
	lines []int
	// eol is the file's first line end.
	eol string
	// addedEOL is what data has gained if the file has no final newline, so that every line has an end.
	addedEOL string
}

// splice replaces data[from:to].
type splice struct {
	from, to int
	text     string
}

// lineBreaks are what the YAML parser counts lines by.
const lineBreaks = "\n\r\u0085\u2028\u2029"

func open(path string, data []byte) (*document, error) {
	written, meaning, err := yamlfile.ParseWritten(path, data)
	if err != nil {
		return nil, err
	}
	d := &document{path: path, data: data, written: written, meaning: meaning}
	if yamlfile.Get(meaning, "processes") != nil {
		return nil, d.unsafe("it is a Process Compose file")
	}
	d.lines = []int{len(data) - len(bytes.TrimPrefix(data, []byte("\uFEFF")))}
	for _, end := range regexp.MustCompile("\r\n|["+lineBreaks+"]").FindAllIndex(data, -1) {
		d.lines = append(d.lines, end[1])
		if d.eol == "" && data[end[0]] < utf8.RuneSelf {
			d.eol = string(data[end[0]:end[1]])
		}
	}
	d.eol = cmp.Or(d.eol, "\n")
	if d.lines[len(d.lines)-1] < len(data) {
		d.addedEOL = d.eol
		d.data = append(slices.Clip(data), d.eol...)
		d.lines = append(d.lines, len(d.data))
	}
	return d, nil
}

func (d *document) unsafe(reason string) error {
	return fmt.Errorf("%s %w: %s", d.path, ErrUnsafe, reason)
}

// line returns a line, counted from 0, without its end.
func (d *document) line(i int) string {
	return strings.TrimRight(string(d.data[d.lines[i]:d.lines[i+1]]), lineBreaks)
}

func (d *document) indent(line int) int {
	text := d.line(line)
	return len(text) - len(strings.TrimLeft(text, " "))
}

// offset returns where a node starts. Its column counts characters.
func (d *document) offset(n *yaml.Node) int {
	at := d.lines[min(n.Line, len(d.lines))-1]
	for range n.Column - 1 {
		_, size := utf8.DecodeRune(d.data[at:])
		at += size
	}
	return at
}

// try returns the first edit whose result passes check. Plans come in order of
// preference, and are made again with every string quoted if none passes.
func (d *document) try(check func(after *yaml.Node) bool, plans func(layout) [][]splice) ([]byte, error) {
	reason := "the layout at that place is not one that kranz can edit; change it by hand"
	if hasAlias(d.written) {
		reason = "the edit would change more than was asked, as when an alias uses an anchor in it; change it by hand"
	}
	l := layoutOf(d.written)
	// A file with no final newline gains one only if a block scalar cannot do without.
	for _, cut := range slices.Compact([]string{d.addedEOL, ""}) {
		for _, l.quoted = range []bool{false, true} {
			for _, plan := range plans(l) {
				result, ok := d.apply(plan)
				result = bytes.TrimSuffix(result, []byte(cut))
				if len(result) > config.MaxFileSize {
					return nil, d.unsafe("it would be larger than 4 MiB")
				}
				if after, err := yamlfile.Parse(d.path, result); ok && err == nil && check(after) {
					return result, nil
				}
			}
		}
	}
	return nil, d.unsafe(reason)
}

// apply returns false if the splices overlap.
func (d *document) apply(plan []splice) ([]byte, bool) {
	slices.SortStableFunc(plan, func(a, b splice) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	var out []byte
	done := 0
	for _, s := range plan {
		if s.from < done || s.to < s.from {
			return nil, false
		}
		out = append(append(out, d.data[done:s.from]...), strings.ReplaceAll(s.text, "\n", d.eol)...)
		done = s.to
	}
	return append(out, d.data[done:]...), true
}

func hasAlias(n *yaml.Node) bool {
	return n.Kind == yaml.AliasNode || slices.ContainsFunc(n.Content, hasAlias)
}

// hasComment overlooks those below a node, which the parser also gives to what merely precedes them.
func hasComment(n *yaml.Node) bool {
	return n.HeadComment != "" || n.LineComment != "" || slices.ContainsFunc(n.Content, hasComment)
}
