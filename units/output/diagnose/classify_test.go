package diagnose

import (
	"encoding/binary"
	"strings"
	"testing"
)

func TestLevelOfOneLine(t *testing.T) {
	for want, lines := range map[Level][]string{
		Error: {
			"TypeError: x is not a function",
			"KeyError: 'id'",
			"\uFEFFKeyError: 'id'\r",
			"\x1b[1m\x1b[31mType\x1b[0mError\x1b[0m: in colour",
			"\x1b]0;title\aError: after a title",
			"npm ERR! code 1",
			"🚨 Build failed.",
			"  /srv/shop/src/price.js:1:24",
			`{"level":50}`,
			"{\"level\":50}\r",
			`{"msg":"a \"level\":\"info\"","ctx":{"level":"info"},"level":"fatal"}`,
			`{ "severity" : "CRITICAL" }`,
			`{"log":{"level":"error"}}`,
			`{"level":400,"level_name":"ERROR"}`,
			`{"level":"ERROR+2"}`,
			`{"t":{"$date":"2027-01-01"},"s":"E","msg":"x"}`,
			`{"pad":"` + strings.Repeat("x", 5000) + `","level":"error"}`,
			`{"level":"error","msg":"cut sho`,
			`ts=1 msg="level=info" lvl=eror`,
			"GET /api/cart 500",
			`INFO:     127.0.0.1:5 - "GET / HTTP/1.1" 503 Service Unavailable`,
			"method=GET path=/ status=502",
			"api-1  | TypeError: behind Compose",
			"[Nest] 1  - 01/02/2027, 1:00:16 PM   ERROR [Orders] no stock",
			"[api] [Nest] 15270  - 02.01.2027, 13:00:16   FATAL [Orders] no stock",
			"2027-01-02T14:41:35.945Z pid=21157 tid=ha1 class=Ship jid=4a72 ERROR: no stock",
			"2027-01-02T14:41:35.945Z pid=21157 tid=ha1 WARN: Net::ReadTimeout: too slow",
			`{"level":"error","msg":"handled request","request":{"method":"GET","uri":"/boom"},"status":500}`,
			`{"level":"error","msg":"the bank refused","url":"https://bank.example/pay","status":404}`,
			`2027/01/01 06:28:02 [crit] 8#8: *14 connect() to unix:/a.sock failed (2: No such file or directory) while connecting to upstream, client: 127.0.0.1`,
		},
		Warn: {
			`{"level":40}`, "npm warn deprecated a@1", "a.py:1: DeprecationWarning: old", "2027/01/01 10:00:00 [warn] 1#1: low",
			"[Nest] 1  - 01/02/2027, 1:00:16 PM    WARN [Orders] low stock",
			"2027-01-02T14:41:35.945Z  WARN shop::db: slow query",
			`2027/01/02 14:41:35 [error] 2#2: *6 "/www/a/index.html" is not found (2: No such file or directory), client: 127.0.0.1, server: `,
			`{"level":"error","logger":"http.log.access","msg":"handled request","request":{"method":"GET","uri":"/missing"},"status":404}`,
			"20011:M 02 Jan 2027 14:41:32.408 # Error accepting a client connection: error:0A00010B:SSL routines::wrong version number (conn: fd=8)",
			"20011:M 02 Jan 2027 14:41:33.008 # Error accepting a client connection: error:0A000126:SSL routines::unexpected eof while reading",
			"2027-01-02 14:41:33.008 UTC [71] FATAL:  the database system is starting up",
		},
		Debug: {`{"level":10}`, "level=trace msg=x", "DEBUG:app:error handler ready"},
		Info: {
			"", "\x1b", "\x1b[", "{", "[",
			`{"level":"info","error":null}`,
			`{"level":"info","method":"GET","status":500}`,
			`{"level":3,"player":"a"}`,
			`level=info msg="TypeError: x" err="level=error"`,
			"12 passed, 0 failed",
			"GET /api/error 200",
			`"GET /500 HTTP/1.1" 200 500`,
			"GET /slow 500 ms",
			"error: null",
			"  error: 'a field',",
			"DEBUG = True",
			"LEVEL=error",
			"Error pages compiled",
			"INFO retry after TypeError: x",
		},
	} {
		for _, line := range lines {
			var c Classifier
			level, begins := c.Classify(line)
			if level != want || begins != (want == Error) {
				t.Errorf("%.80q is %v, begins %v; want %v", line, level, begins, want)
			}
		}
	}
}

func TestWhereErrorsBeginAndEnd(t *testing.T) {
	// The first column is E for a beginning, + for a continuation, else the level's initial.
	for name, script := range map[string]string{
		"two tracebacks in a row": `
E Traceback (most recent call last):
+   File "a.py", line 1, in f
+     log.error("x")
+ Oops: a
E Traceback (most recent call last):
+   File "a.py", line 1, in f
+ Oops: a
i calm`,
		"two logged errors": `
E [ERROR] one
E [ERROR] two
+ TypeError: x
+     at f (/a.js:1:2)
E TypeError: y`,
		"a warning keeps its frames but not a crash": `
w WARN slow
w     at f (/a.js:1:2)
E Traceback (most recent call last):`,
		"an access line ends an error": `
E Error: x
i GET / 200
i   indented`,
		"empty lines end an error in the end": "\nE panic: x\n+ \n+ \ni \ni main.f()",
		"a build after a failed one": `
E error: could not compile
i    Compiling shop v0.1.0`,
		"Ruby's logger quotes the source": `
E E, [2027-01-02T10:47:05.690429 #7546] ERROR -- : undefined method 'total' for nil:NilClass
+ 
+ begin; nil.total; rescue => e; l.error(e); end
+           ^^^^^^ (NoMethodError)
+ a.rb:4:in '<main>'
i calm
E E, [2027-01-02T10:47:05.690429 #7546] ERROR -- : undefined method 'total' for nil
i calm`,
		"Ruby's messages of several lines": `
E E, [2027-01-02T10:47:05.691010 #7546] ERROR -- : bad
+ line two (RuntimeError)
+ a.rb:9:in 'each'
i calm
E a.rb:1:in 'f': bad (RuntimeError)
+ line two
+ 	from a.rb:1:in '<main>'
i calm`,
		"a Python message has the lines that its source spells out": `
E Traceback (most recent call last):
+   File "a.py", line 2, in f
+     raise ValueError("bad config\nline two\n  three\n\nline five\n")
+ ValueError: bad config
+ line two
+   three
+ 
+ line five
i calm`,
		"a Python message has no lines that are in doubt": `
E Traceback (most recent call last):
+   File "a.py", line 2, in f
+     raise ValueError("\n".join(faults), "C:\\new")
+ ValueError: bad
i calm
E Traceback (most recent call last):
+   File "a.py", line 2, in f
+     raise KeyError("a\nb")
+ KeyError: 'a\nb'
i calm
E Traceback (most recent call last):
+   File "a.py", line 2, in f
+     raise ValueError("a\nb" + g())
+   File "a.py", line 1, in g
+ OSError: c
i calm`,
		"frames take the level of their heading": `
d Trace: here
d     at f (/a.js:1:2)
d     at async Promise.all (index 0)
d     at g (/a.js:3:2)
d Trace
d     at f (/a.js:1:2)
d Trace: {
i   a: 1
i }
d     at f (/a.js:1:2)
i INFO called from
i     at f (/a.js:1:2)
i of no known form
E     at f (/a.js:1:2)`,
		"frames take the level of their own program's heading": `
i [web] INFO ready
d [api] Trace: here
i [web] calm
d [api]     at f (/a.js:1:2)
E [web]     at f (/a.js:1:2)`,
		"another program's line inside a trace": `
E [api] TypeError: x
i [web] ready
+ [api]     at f (/a.js:1:2)`,
	} {
		var c Classifier
		for _, row := range strings.Split(script, "\n")[1:] {
			level, begins := c.Classify(row[2:])
			got := level.String()[0]
			if begins {
				got = 'E'
			} else if level == Error {
				got = '+'
			}
			if got != row[0] {
				t.Errorf("%s: got %c for %q", name, got, row)
			}
		}
	}
}

func TestStoredStateResumes(t *testing.T) {
	for _, s := range readCorpus(t, "tuning") {
		var running Classifier
		var stored [6]byte
		for i, line := range s.lines {
			var resumed Classifier
			if _, err := binary.Decode(stored[:], binary.LittleEndian, &resumed); err != nil {
				t.Fatal(err)
			}
			wantLevel, wantBegins := running.Classify(line)
			level, begins := resumed.Classify(line)
			if level != wantLevel || begins != wantBegins {
				t.Fatalf("%s:%d differs after a resume", s.name, i+1)
			}
			if _, err := binary.Encode(stored[:], binary.LittleEndian, resumed); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestClassifyDoesNotAllocate(t *testing.T) {
	samples := readCorpus(t, "tuning")
	allocations := testing.AllocsPerRun(1, func() {
		var c Classifier
		for _, s := range samples {
			for _, line := range s.lines {
				c.Classify(line)
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestParseLevelReadsWhatStringWrites(t *testing.T) {
	for level := Debug; level <= Error; level++ {
		if got, ok := ParseLevel(level.String()); !ok || got != level {
			t.Errorf("%v is read as %v, %v", level, got, ok)
		}
	}
	if _, ok := ParseLevel("loud"); ok {
		t.Error("loud is a level")
	}
}
