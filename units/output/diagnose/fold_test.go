package diagnose

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

// foldLines classifies lines and folds the errors. Line n comes at second n.
func foldLines(lines []string) ([]Problem, int) {
	var c Classifier
	var f Folder
	for i, text := range lines {
		level, begins := c.Classify(text)
		if level == Error {
			f.Add(Line{Time: second(i), Text: text, Begins: begins})
		}
	}
	return f.Problems()
}

func traceback(function, exception string) string {
	return "Traceback (most recent call last):\n  File \"/srv/app/a.py\", line 3, in " + function + "\n    x()\n" + exception
}

// aggregate is how Node reports a refusal by a host that has two addresses.
func aggregate(port string) string {
	return "AggregateError [ECONNREFUSED]: \n    at internalConnectMultiple (node:net:1122:18) {\n  code: 'ECONNREFUSED',\n  [errors]: [\n" +
		"    Error: connect ECONNREFUSED ::1:" + port + "\n        at createConnectionError (node:net:1652:14)\n  ]\n}"
}

func TestTracebackRaisedThriceUnderAccessLines(t *testing.T) {
	var lines []string
	for i := range 3 {
		lines = append(lines, fmt.Sprintf("Internal Server Error: /orders/%d", i))
		lines = append(lines, strings.Split(traceback("show", "KeyError: 'id'"), "\n")...)
		lines = append(lines, slices.Repeat([]string{`[01/Jan/2027 06:07:41] "GET / HTTP/1.1" 200 500`}, 1000)...)
	}
	problems, omitted := foldLines(lines)
	if len(problems) != 1 || omitted != 0 {
		t.Fatalf("got %+v, %d omitted", problems, omitted)
	}
	p := problems[0]
	if p.Summary != "KeyError: 'id'" || p.Count != 3 || !p.FirstAt.Equal(second(0)) || !p.LastAt.Equal(second(2010)) ||
		!slices.Equal(p.Lines, lines[2010:2015]) {
		t.Errorf("got %+v", p)
	}
}

func TestSummaries(t *testing.T) {
	want := map[string]string{
		"python-during.stderr":       "store.OutOfStock: no stock for A1",
		"python-celery.stderr":       "ZeroDivisionError: division by zero",
		"python-syntax.stderr":       "SyntaxError: invalid syntax",
		"json-structlog-kv.stdout":   "KeyError: 'sku-9'",
		"json-pino.stdout":           "TypeError: cart is not iterable",
		"json-zap.stderr":            "cannot save order: connection reset",
		"vite-8-ts-color.stderr":     "[PARSE_ERROR] Unexpected token (src/cart.ts:2:15)",
		"vite-7-ts.stderr":           `/srv/app/web/v/src/cart.ts:2:14: ERROR: Unexpected ";"`,
		"vite-8-scss.stderr":         "[sass] Undefined variable. (/srv/app/web/v/src/a.scss:2:9)",
		"node-reference.stderr":      "ReferenceError: usr is not defined (/srv/app/web/js/reference.js:1)",
		"node-fetch.stderr":          "TypeError: fetch failed; caused by Error: connect ECONNREFUSED 127.0.0.1:8059",
		"node-webpack-syntax.stdout": "Module parse failed: Unexpected token (1:8) (./src/error.js 1:8)",
		"go-gin.stderr":              "panic recovered: no cart",
		"go-gin.stdout":              "GET /boom 500",
		"rust-types-color.stderr":    "error[E0308]: mismatched types (src/main.rs:1:25)",
		"postgres-errors.stderr":     `role "shop" does not exist`,
		"npm-missing-script.stderr":  `Missing script: "start"`,
	}
	for _, s := range readCorpus(t, "tuning") {
		summary, wanted := want[s.name]
		delete(want, s.name)
		problems, _ := foldLines(s.lines)
		if wanted && !slices.ContainsFunc(problems, func(p Problem) bool { return p.Summary == summary }) {
			t.Errorf("%s: want %q among %+v", s.name, summary, problems)
		}
	}
	if len(want) > 0 {
		t.Errorf("no such samples: %v", want)
	}
}

func TestWhatFolds(t *testing.T) {
	for _, test := range []struct {
		a, b  string
		folds bool
	}{
		{"2027-01-31 23:59:59 [71] ERROR:  deadlock", "2027-02-01 00:00:00 [8123] ERROR:  deadlock", true},
		{"ERROR job 7 took 1.5 s", "ERROR job 8123 took 900ms", true},
		{"ERROR late since Fri, 01 Jan 2027 11:00 PM", "ERROR late since Mon, 01 Feb 2027 1:00 AM", true},
		{"ERROR no user abcdefab-abcd-4bcd-abcd-abcdefabcdef", "ERROR no user 9b08c34b-c8d3-473c-96d0-09181a2b3c4d", true},
		{"ERROR bad object at 0x7f9c08 in fe12ab9", "ERROR bad object at 0xc000 in 0cafe12", true},
		{"ERROR lost 127.0.0.1:52114", "ERROR lost 10.0.0.17:41000", true},
		{"ERROR read tcp 127.0.0.1:41000->127.0.0.1:5432: reset", "ERROR read tcp 127.0.0.1:52114->127.0.0.1:5432: reset", true},
		{"ERROR request from ('127.0.0.1', 41000)", "ERROR request from ('127.0.0.1', 52114)", true},
		{"ERROR no key order:4711 at 10:15:01", "ERROR no key order:4712 at 10:16:02", true},
		{"ERROR order V1StGXR8_Z5jdHi6B-myT not found", "ERROR order Uakgb_J5m9g-0JDMbcJqL not found", true},
		{"ERROR order xKfTqPzLmWbNcRdYhGsJa not found", "ERROR order -4JDMbcJqL_Uakgb_J5m9 not found", true},
		{"ERROR order xKfTqPzLmWbNcRdYhGsJa not found", "ERROR order V1StGXR8_Z5jdHi6B-myT not found", true},
		{"ERROR declined cus_NffrFeUfNVxHib", "ERROR declined cus_9ZtY1kLm", true},
		{"ERROR lost request_id=xKqPw", "ERROR lost request_id=Bnmrt", true},
		{"ERROR declined cus_Ab3dE9xQ", "ERROR declined cus_9ZtY1kLm", true},
		{`{"level":50,"reqId":"a","msg":"down"}`, `{"level":50,"reqId":"zz","msg":"down"}`, true},
		{"GET /orders/1?a=b 500 3 ms", "GET /orders/22?c=d 500 1 s", true},
		{"\x1b[31mTypeError\x1b[0m: x\r", "TypeError: x", true},
		{"1:00:00 PM [vite] (client) Pre-transform error: Bad\n  File: /a.js:1:2", "1:00:01 PM [vite] Internal server error: Bad\n  File: /a.js:1:2", true},

		{"1:00:00 PM [vite] Internal server error: Bad\n  File: /a.js\n    at async Promise.all (index 0)", "1:00:01 PM [vite] Pre-transform error: Bad\n  File: /a.js", true},

		{"Error: connect ECONNREFUSED 127.0.0.1:5432", "Error: connect ECONNREFUSED 127.0.0.1:6379", false},
		{"Error: connect ECONNREFUSED ::1:50051", "Error: connect ECONNREFUSED ::1:50052", false},
		{"Error: connect 10.0.0.5:5432", "Error: connect 10.0.0.6:5432", false},
		{"Error: connect db.local:5432", "Error: connect db.local:5433", false},
		{"ERROR dial tcp [::1]:5432: connection refused", "ERROR dial tcp [::1]:6379: connection refused", false},
		{"ERROR read tcp 127.0.0.1:41000->127.0.0.1:5432: reset", "ERROR read tcp 127.0.0.1:41000->127.0.0.1:6379: reset", false},
		{"ERROR Error 111 connecting to cache:6379.", "ERROR Error 111 connecting to cache:6380.", false},
		{"ERROR Pool(host='localhost', port=8001): Max retries", "ERROR Pool(host='localhost', port=8002): Max retries", false},
		{"OSError: Connect call failed ('127.0.0.1', 5432)", "OSError: Connect call failed ('127.0.0.1', 6379)", false},
		{"ERROR cannot get http://api:8001/a", "ERROR cannot get http://api:8002/a", false},
		{aggregate("5432"), aggregate("6379"), false},
		{"TypeError: getUserByIdOrEmail is not a function", "TypeError: getCartByIdOrToken is not a function", false},
		{"ERROR no XMLHttpRequestUpload", "ERROR no RTCDTMFToneChangeEvent", false},
		{"ERROR no user_V1StGXR8_Z5jdHi6B-myT", "ERROR no order_V1StGXR8_Z5jdHi6B-myT", false},
		{"GET /orders 500", "GET /orders 503", false},
		{"GET /orders 500", "GET /users 500", false},
		{"Error: status code 404", "Error: status code 500", false},
		{"a.go:1:2: undefined: x", "a.go:9:2: undefined: x", false},
		{"ERROR want int32", "ERROR want int64", false},
		{traceback("f", "KeyError: 'a'"), traceback("f", "KeyError: 'b'"), false},
		{traceback("f", "KeyError: 'a'"), traceback("g", "KeyError: 'a'"), false},
		{"TypeError: x\n    at f (/a.js:1:2)", "TypeError: x\n    at f (/a.js:7:2)", false},
		{"a.BadException: x\nCaused by: a.OneException", "a.BadException: x\nCaused by: a.TwoException", false},
		{`{"level":50,"msg":"sync","err":"timeout"}`, `{"level":50,"msg":"sync","err":"denied"}`, false},
	} {
		problems, _ := foldLines(strings.Split(test.a+"\ncalm\n"+test.b, "\n"))
		if test.folds && (len(problems) != 1 || problems[0].Count != 2) || !test.folds && len(problems) != 2 {
			t.Errorf("%q and %q give %+v", test.a, test.b, problems)
		}
	}
}

func TestNearlyAllRandomIDsFold(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	random := rand.New(rand.NewPCG(1, 2))
	missed := 0
	for range 10_000 {
		id := make([]byte, 21)
		for i := range id {
			id[i] = alphabet[random.IntN(len(alphabet))]
		}
		if fingerprint("order "+string(id)+" not found") != "order # not found" {
			missed++
		}
	}
	if missed > 200 {
		t.Errorf("%d of 10,000 ids do not fold", missed)
	}
}

func TestSummaryOfALoggedRubyErrorHasItsClass(t *testing.T) {
	problems, _ := foldLines([]string{
		"E, [2027-01-02T10:47:05.690429 #7546] ERROR -- : uninitialized constant Foo", "", "Foo", "^^^ (NameError)", "a.rb:4:in `<main>'",
	})
	if len(problems) != 1 || problems[0].Summary != "uninitialized constant Foo (NameError)" {
		t.Errorf("got %+v", problems)
	}
}

func TestLongErrorKeepsBothEnds(t *testing.T) {
	lines := []string{"Traceback (most recent call last):"}
	for i := range 998 {
		lines = append(lines, fmt.Sprintf(`  File "a.py", line %d, in f`, i))
	}
	lines = append(lines, "ValueError: "+strings.Repeat("é", 9000))
	problems, _ := foldLines(lines)
	p := problems[0]
	want := slices.Concat(lines[:40], []string{"… 920 of 1000 lines left out …"}, lines[960:999], []string{lines[999][:1000] + "…"})
	if !slices.Equal(p.Lines, want) || p.OmittedLines != 920 || p.Summary != lines[999][:300]+"…" {
		t.Errorf("got %+v", p)
	}
}

func TestFloodOfDistinctErrorsSparesTheTraceAndTheLatest(t *testing.T) {
	lines := strings.Split(traceback("f", "KeyError: 'a'"), "\n")
	for i := range 500 {
		lines = append(lines, "GET /"+strings.Repeat("x", i%25)+"/"+strings.Repeat("y", i/25)+" 500")
	}
	problems, omitted := foldLines(lines)
	if len(problems) != MaxProblems || omitted != 501-MaxProblems {
		t.Fatalf("%d problems, %d omitted", len(problems), omitted)
	}
	if problems[0].Summary != "KeyError: 'a'" || problems[1].Summary != lines[len(lines)-1] {
		t.Errorf("got %+v", problems)
	}
}

func TestFolderTakesLinesAsTheJournalGivesThem(t *testing.T) {
	for name, test := range map[string]struct {
		lines []Line
		want  string
	}{
		"sources interleave": {[]Line{
			{Text: "TypeError: x", Begins: true, Source: "stderr"},
			{Text: "GET / 500", Begins: true, Source: "stdout"},
			{Text: "    at f (/a.js:1:2)", Source: "stderr"},
		}, "TypeError: x (2); GET / 500 (1); "},
		"a window starts inside a traceback": {[]Line{
			{Text: `  File "a.py", line 1, in f`}, {Text: "Oops: a"}, {Text: ""},
		}, "Oops: a (2); "},
		"a trace comes long after a logged error": {[]Line{
			{Text: "ERROR mail bounced", Begins: true, Time: second(0)},
			{Text: "TypeError: x", Time: second(60)},
			{Text: "", Time: second(120)},
		}, "TypeError: x (1); mail bounced (1); "},
	} {
		var f Folder
		for _, line := range test.lines {
			f.Add(line)
			// Asking must not end the open error.
			f.Problems()
		}
		problems, _ := f.Problems()
		got := ""
		for _, p := range problems {
			got += fmt.Sprintf("%s (%d); ", p.Summary, len(p.Lines))
		}
		if got != test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func FuzzAnyOutputGivesSafeText(f *testing.F) {
	for _, s := range readCorpus(f, "tuning") {
		first := max(slices.Index(s.labels, labelBegins), 0)
		f.Add(strings.Join(s.lines[first:min(first+6, len(s.lines))], "\n"))
	}
	f.Add(`{"level":50,"msg":"\u001b[2J\u009b\r","\u0007":"\u001b","stack":"a\n\u001b]0;b"}`)
	f.Add("npm ERR!é")
	f.Add("npm erroré")
	f.Fuzz(func(t *testing.T, output string) {
		lines := strings.Split(output, "\n")
		problems, _ := foldLines(lines)
		var shown []string
		for _, p := range problems {
			p = p.Located(func(path string) (string, bool) { return "a", len(path)%2 == 1 })
			shown = append(append(shown, p.Summary), p.Lines...)
		}
		for _, line := range lines {
			entry, _ := ParseJSON(line)
			shown = append(shown, entry.String())
		}
		for _, text := range shown {
			control := func(r rune) bool { return r != '\t' && unicode.IsControl(r) }
			if !utf8.ValidString(text) || strings.ContainsFunc(text, control) {
				t.Errorf("unsafe text %q", text)
			}
		}
	})
}

// BenchmarkFold reports the time for one traceback of four lines.
func BenchmarkFold(b *testing.B) {
	lines := strings.Split(traceback("show", "KeyError: 'order 4711'"), "\n")
	var f Folder
	for b.Loop() {
		for i, text := range lines {
			f.Add(Line{Text: text, Begins: i == 0})
		}
	}
}
