package yamlfile

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// outline writes a tree on one line, with no quoting.
func outline(n *yaml.Node) string {
	var parts []string
	for _, child := range n.Content {
		parts = append(parts, outline(child))
	}
	switch n.Kind {
	case yaml.MappingNode:
		return "{" + strings.Join(parts, "|") + "}"
	case yaml.SequenceNode:
		return "[" + strings.Join(parts, "|") + "]"
	case yaml.AliasNode:
		return "*" + n.Value
	}
	return n.Value
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"a: [${P}, ${Q:-1,2}, ${R:?why?}, ${S:-${T}}]": "{a|[${P}|${Q:-1,2}|${R:?why?}|${S:-${T}}]}",
		`a: {b: "echo ${X:-", c: ${Y}}`:                "{a|{b|echo ${X:-|c|${Y}}}",
		"a: |\n  ${X} # kept\n":                        "{a|${X} # kept\n}",
		"\uFEFFa: é  \r\nb: 2":                         "{a|é|b|2}",
		"---\na: 1\n---\n":                             "{a|1}",
		"x: &x {a: 1, b: 2}\ny: {b: 3, <<: *x}":        "{x|{a|1|b|2}|y|{b|3|a|1}}",
		"x: &x {a: 1}\nz: {<<: [*x, {a: 2, c: 3}]}":    "{x|{a|1}|z|{a|1|c|3}}",
		"x: &x {<<: {a: 1}}\ny: &y {<<: *x}\nz: *y":    "{x|{a|1}|y|{a|1}|z|{a|1}}",
		`"<<": 1`: "{<<|1}",
	} {
		root, err := Parse("f", []byte(text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := outline(root); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
	}
}

func TestParseWrittenKeepsAliasesAndColumns(t *testing.T) {
	root, _, err := ParseWritten("f", []byte("x: &x {a: 1} # ${C}\ny: {<<: *x}\nz: [${P}, last]"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := outline(root), "{x|{a|1}|y|{<<|*x}|z|[${P}|last]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if last := root.Content[5].Content[1]; last.Line != 3 || last.Column != 11 {
		t.Errorf("last is at %d:%d, want 3:11", last.Line, last.Column)
	}
	if got := root.Content[1].LineComment; got != "# ${C}" {
		t.Errorf("the comment is %q", got)
	}
}

func TestFaultsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "f:1:1: the file is empty",
		"# only a comment\n":                "f:1:1: the file is empty",
		"```yaml\na: 1\n```":                "Remove the Markdown fence",
		"a:\u00a01\nb: 2":                   "no-break space",
		"a:\n<<<<<<< HEAD\n  b: 1\n=======": "merge conflict",
		`a: "grep \d"`:                      "a backslash must be doubled",
		`a: "$X/b" --c`:                     "put all of it in single quotes",
		"a:\n  b: [ -f x ] && y":            "put all of it in single quotes",
		"a:\n    b: 1\n  c: 2":              "Check the indentation.",
		"- a":                               "f:1:1: the file must be a map",
		"a:\n\tb: 1":                        "f:2:1: a tab is used for indentation",
		"a:\n  b: 1\n\tc: 2":                "f:3:1: a tab is used for indentation",
		"a: 1\nb: 2\na: 3":                  `f:3:1: duplicate key "a", first set on line 1`,
		"\xff\xfea\x00":                     "f:1:1: the file is UTF-16. Save the file as UTF-8.",
		"a\x00:\x00":                        "f:1:2: the file holds a NUL byte",
		"a: 1\nb: caf\xe9":                  "f:2:7: byte 0xE9 is not UTF-8",
		"a: 1\nb: \x1b[0m":                  "f:2:4: the file holds the control character U+001B",
		"a: echo b: c":                      `f:1:10: invalid YAML: mapping values are not allowed in this context. Check the indentation, and quote`,
		"a: [x, {{name}}]":                  `f:1:8: a key must be plain text. Quote a value that starts with "{{"`,
		"a: [*.go]":                         `Quote a value that starts with "*"`,
		"a: &a [*a]":                        "f:1:8: alias *a is inside its own anchor",
		"a: {<<: 1}":                        `f:1:9: "<<" takes a map`,
		"a: 1\n---\nb: 2":                   "f:2:1: a second YAML document",
		"a: \"open\nb: 1\nc: 2 ":            "starts on line 1",
	} {
		_, err := Parse("f", []byte(text))
		if refusal, ok := errors.AsType[*config.Error](err); !ok || refusal.Code != config.InvalidConfig || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestBombsAreRefusedInLittleMemory(t *testing.T) {
	laughs, merges := "a0: &a0 [x, x]\n", "a0: &a0 {k: v}\n"
	for i := range 80 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		merges += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for _, bomb := range []struct{ text, want string }{
		{laughs, "more than 100,000 nodes"},
		{merges, "more than 100,000 nodes"},
		{"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 1000) + "]", "more than 16 MiB"},
		{"a: " + strings.Repeat("x", config.MaxFileSize), "larger than 4 MiB"},
		{"a: " + strings.Repeat("[", 100_000), "depth"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse("f", []byte(bomb.text))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), bomb.want) {
			t.Errorf("got %v, want %s", err, bomb.want)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 32<<20 {
			t.Errorf("%s: allocated %d bytes", bomb.want, used)
		}
	}
}
