package shell

import (
	"slices"
	"strings"
	"testing"
)

func TestProgram(t *testing.T) {
	for text, want := range map[string]string{
		"npm run dev": "npm", "# why\n./api;true": "./api", `A="x y" exec api | tee log && true`: "api",
		"cd web && vite": "", "PATH=bin api": "", "$RUN x": "", "~/bin/api": "", "[ -e x ]": "", "exec -a name api": "",
		"export A=1": "", "for a in b; do c; done": "", "A=1": "", ">log": "", "": "", "api 'open": "",
		strings.Repeat("(", longest): "",
	} {
		if got := Program("bash", text); got != want {
			t.Errorf("%.40q: got %q, want %q", text, got, want)
		}
	}
}

func TestLiterals(t *testing.T) {
	for text, want := range map[string][]string{
		`echo 'a' "'b'" \'c "$(echo 'd')"`: {"'a'", "'d'"},
		"# it's\necho $a # isn't":          nil,
		"cat <<END\n'a'\nEND":              nil,
		"cat <<\\END\n$a\nEND":             {"$a"},
		"echo 'open":                       nil,
	} {
		var got []string
		for _, l := range Literals(text) {
			line, _, _ := strings.Cut(text[l.Start:l.End], "\n")
			got = append(got, line)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzAnyTextIsSafe(f *testing.F) {
	for _, seed := range []string{"a\\", "cat <<'E'\n$a\nE", "a[1]=b c\r\n", "f() { $1; }; `a \\`b\\``", "time", "${(f)}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, shell := range []string{"bash", "zsh"} {
			Program(shell, text)
			UsesArguments(shell, text)
			if head := UpToLastArgument(shell, text); !strings.HasPrefix(text+"\n", head) {
				t.Errorf("%q is not the start of %q", head, text)
			}
		}
		for _, l := range Literals(text) {
			_ = text[l.Start:l.End]
		}
	})
}
