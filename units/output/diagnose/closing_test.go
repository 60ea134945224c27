package diagnose

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// foldAtOnce folds lines that come together. One that starts with "out:" is on stdout, and "…" is a pause.
func foldAtOnce(output string) string {
	classifiers := map[bool]*Classifier{true: {}, false: {}}
	var f Folder
	var now time.Time
	for text := range strings.SplitSeq(output, "\n") {
		if text == "…" {
			now = now.Add(2 * time.Second)
			continue
		}
		text, stdout := strings.CutPrefix(text, "out:")
		if level, begins := classifiers[stdout].Classify(text); level == Error {
			f.Add(Line{Time: now, Text: text, Begins: begins, Source: fmt.Sprint(stdout)})
			// Asking must change nothing.
			f.Problems()
		}
	}
	problems, _ := f.Problems()
	var shown []string
	for _, p := range problems {
		shown = append(shown, fmt.Sprintf("%s [%d lines, x%d]", p.Summary, len(p.Lines), p.Count))
	}
	return strings.Join(shown, "\n")
}

func TestTheCauseLeads(t *testing.T) {
	const crash = "TypeError: x\n    at f (/a.js:1:2)\n"
	const closing = "out:[nodemon] app crashed - waiting\n"
	for _, c := range []struct{ name, output, want string }{
		{"a closing line", crash + closing, "TypeError: x [3 lines, x1]"},
		{"the same crash again", crash + closing + "…\n" + crash + closing, "TypeError: x [3 lines, x2]"},
		{"one that names a file", crash + "out:Failed running 'a.js'", "TypeError: x [3 lines, x1]"},
		{"a later error", crash + "…\nout:ERROR mail bounced", "mail bounced [1 lines, x1]\nTypeError: x [2 lines, x1]"},
		{"another trace", crash + "RangeError: y\n    at g (/b.js:1:2)", "RangeError: y [2 lines, x1]\nTypeError: x [2 lines, x1]"},
		{"an access line", crash + "out:GET /a 500", "TypeError: x [2 lines, x1]\nGET /a 500 [1 lines, x1]"},
		{"two with no place", "ERROR a\nERROR b", "b [1 lines, x1]\na [1 lines, x1]"},
		{"a flood after a trace", crash + strings.Repeat("out:ERROR down\n", 5), "down [1 lines, x2]\nTypeError: x [5 lines, x1]"},
		{"a compiler", "./a.go:1:2: undefined: x\n./a.go:9:2: undefined: y\nfailed to build, error: exit status 1",
			"./a.go:1:2: undefined: x [1 lines, x1]\n./a.go:9:2: undefined: y [2 lines, x1]"},
		{"PHP", "PHP Fatal error:  Uncaught Error: x in /a.php:2\n[Sat Jan  2 14:42:06 2027] 127.0.0.1:55548 [500]: GET / - Uncaught Error: x in /a.php:2\nStack trace:\n#0 {main}",
			"PHP Fatal error:  Uncaught Error: x in /a.php:2 [1 lines, x1]\nGET / 500 [1 lines, x1]"},
	} {
		if got := foldAtOnce(c.output); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}

// These are cut from the output of the real programs.
func TestAMessageInPartsIsOneError(t *testing.T) {
	const sidekiq = "2027-01-02T14:41:35.945Z pid=21157 tid=ha1 WARN: "
	for _, c := range []struct{ name, output, want string }{
		{"Sidekiq", sidekiq + "NoMethodError: undefined method `total' for nil:NilClass\n\n  def perform(id) = nil.total\n        ^^^^^^\n" +
			sidekiq + "/srv/app/ship.rb:5:in `perform'\n/usr/share/gems/sidekiq/processor.rb:196:in `execute_job'",
			"NoMethodError: undefined method `total' for nil:NilClass [6 lines, x1]"},
		{"Nest", "[Nest] 15270  - 01/02/2027, 2:44:14 PM   ERROR [ExceptionsHandler] TypeError: x\n    at Orders.order (/srv/app/src/main.ts:10:37)",
			"[ExceptionsHandler] TypeError: x [2 lines, x1]"},
		{"Nuxt", "ERROR  [request error] [unhandled] [GET] http://127.0.0.1:39815/order\n\n\nℹ Error: x\n\n ⁃ at Object.handler (server/routes/order.js:4:34)\n\n" +
			"   3 ┃  export default defineEventHandler(() => {\n ❯ 4 ┃    const count = f();", "Error: x [9 lines, x1]"},
		{"Nitro", "[nitro]  ERROR  Error: Transform failed with 1 error:\n/srv/app/a.js:2:17: ERROR: Unexpected \"*\"",
			"/srv/app/a.js:2:17: ERROR: Unexpected \"*\" [2 lines, x1]"},
		{"Next.js", " ⨯ ./app/page.js\nError:   x Expression expected\n 1 | const price = (3;", "Error:   x Expression expected (./app/page.js) [3 lines, x1]"},
		{"Rollup", "[!] RollupError: a.js (1:24): Expression expected\na.js (1:24)\n1: const price = 3 +* 1;\n        ^\n2: f();\n    at error (/rollup/parseAst.js:326:41)",
			"RollupError: a.js (1:24): Expression expected [6 lines, x1]"},
		{"Puma", `2027-01-01 06:27:12 +0000 Rack app ("GET /boom" - (127.0.0.1)): #<IOError: closed stream>`,
			`Rack app ("GET /boom" - (127.0.0.1)): #<IOError: closed stream> [1 lines, x1]`},
	} {
		if got := foldAtOnce(c.output); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}
