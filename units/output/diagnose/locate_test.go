package diagnose

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// resolveInCafe stands for a checkout at "/my café" with a few files.
func resolveInCafe(printed string) (string, bool) {
	name := strings.TrimPrefix(path.Clean(printed), "/my café/")
	return name, slices.Contains([]string{
		"app.py", "db.py", "a.js", "b.js", "src/a.ts", "app/(shop)/[id]/page.js", "main.go", "app.rb", "bin/serve", "index.php",
		"src/main.rs", "a.scss", "src/main/java/com/shop/Order.java",
	}, name)
}

func located(text string) Problem {
	return Problem{Lines: strings.Split(text, "\n")}.Located(resolveInCafe)
}

func TestLocation(t *testing.T) {
	for text, want := range map[string]string{
		"Traceback (most recent call last):\n  File \"/my café/app.py\", line 3, in f\n  File \"db.py\", line 7, in g\n  File \"/usr/lib/python3/flask/app.py\", line 9, in h": "db.py:7",
		"  File \"/opt/my app.py\", line 9, in h":                                  "",
		"Error: x\n    at f (/my café/b.js:2:9)\n    at /my café/a.js:5:1":         "b.js:2",
		"Error: x\n    at file:///my%20caf%C3%A9/a.js?t=17:5:1":                    "a.js:5",
		"Error: Cannot find module 'x'\nRequire stack:\n- /my café/a.js":           "a.js",
		"[api] Error: x\n[api]     at f (/my café/b.js:2:9)":                       "b.js:2",
		"bin/serve:1:in `require': /my café/app.rb:8: syntax error (SyntaxError)":  "app.rb:8",
		"./main.go:5:2: undefined: x":                                              "main.go:5",
		"panic: x\nmain.main()\n\t/my café/main.go:8 +0x1d":                        "main.go:8",
		"app.rb:3:in `f': x (RuntimeError)\n\tfrom bin/serve:9:in `g'":             "app.rb:3",
		"bin/serve:9:in `g': x (RuntimeError)":                                     "bin/serve:9",
		"PHP Parse error:  syntax error in /my café/index.php on line 4":           "index.php:4",
		"#0 /my café/index.php(12): f()":                                           "index.php:12",
		"error[E0308]: mismatched types\n --> src/main.rs:2:5":                     "src/main.rs:2",
		"src/a.ts(3,5): error TS2322: x":                                           "src/a.ts:3",
		"src/a.ts:3:5 - error TS2322: x":                                           "src/a.ts:3",
		"✘ [ERROR] Unexpected \";\"\n\n    a.js:1:8:":                              "a.js:1",
		"Failed to resolve import \"x\" from \"b.js\".\n  File: /my café/b.js:1:7": "b.js:1",
		"FAIL  a.js > adds\n ❯ b.js:4:11":                                          "b.js:4",
		"ERROR in ./a.js 6:4":                                                      "a.js:6",
		"SyntaxError: /my café/a.js: Unexpected token (3:5)":                       "a.js:3",
		"Error: expected \";\".\n  a.scss 3:5  root stylesheet":                    "a.scss:3",
		"⨯ Error: x\n    at Page (app/(shop)/[id]/page.js:2:9)":                    "app/(shop)/[id]/page.js:2",
		"Error: x\n    at f (webpack-internal:///(rsc)/./a.js:10:11)":              "a.js:10",
		"Error: x\n   ╭─[/my café/a.js:2:1]":                                       "a.js:2",
		"Error: x\n 1 | import './b.js'":                                           "",
		"E: x\n\tat com.shop.Order.pay(Order.java:9)\nCaused by: F\n\tat com.shop.Order.total(Order.java:5)\n\tat com.shop.Order.pay(Order.java:7)": "src/main/java/com/shop/Order.java:5",
	} {
		if got := located(text).Location; got != want {
			t.Errorf("%s\ngot %q, want %q", text, got, want)
		}
	}
}

func TestSummaryHasShortNames(t *testing.T) {
	p := Problem{Summary: "cannot import /my café/a.js or /opt/b.js (file:///my café/b.js:3)"}.Located(resolveInCafe)
	if p.Summary != "cannot import a.js or /opt/b.js (b.js:3)" {
		t.Errorf("got %q", p.Summary)
	}
}

func TestFilesAreListedOnce(t *testing.T) {
	got := located("Error: x\n    at f (b.js:2:9)\n    at a.js:5:1\n    at g (/my café/b.js:7:1)").Files
	if !slices.Equal(got, []string{"b.js", "a.js"}) {
		t.Errorf("got %q", got)
	}
}

func TestFramesOutsideTheCheckoutAreFolded(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"Python", `Traceback (most recent call last):
  File "/usr/lib/python3/dist-packages/flask/app.py", line 2525, in wsgi_app
    response = self.full_dispatch_request()
               ^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "<frozen importlib._bootstrap>", line 1206, in _gcd_import
  File "/my café/app.py", line 5, in boom
    return {}["a"]
KeyError: 'a'`, `Traceback (most recent call last):
  … 2 frames outside the project
  File "/my café/app.py", line 5, in boom
    return {}["a"]
KeyError: 'a'`},
		{"Node", `Error: x
    at open (node:fs:1:2)
    at f (/my café/a.js:2:9)
    at Layer.handle (/my café/node_modules/router/layer.js:152:17)
    at next (/my café/node_modules/router/route.js:157:13) {
  code: 'X'
}`, `Error: x
    at open (node:fs:1:2)
    at f (/my café/a.js:2:9)
    … 2 frames outside the project {
  code: 'X'
}`},
		{"Go", "panic: x\ngoroutine 6 [running]:\nmain.boom()\n\t/my café/main.go:8 +0x1d\nnet/http.(*conn).serve(0xc0)\n\t/go/src/net/http/server.go:2 +0x6\n" +
			"created by net/http.(*Server).Serve in goroutine 1\n\t/go/src/net/http/server.go:3 +0x4",
			"panic: x\ngoroutine 6 [running]:\nmain.boom()\n\t/my café/main.go:8 +0x1d\n… 2 frames outside the project"},
		{"in a container", "Error: x\n    at f (/app/c.js:2:9)\n    at g (/app/c.js:5:1)\n    at h (node:events:1:2)\n    at i (node:events:3:4)",
			"Error: x\n    at f (/app/c.js:2:9)\n    at g (/app/c.js:5:1)\n    … 2 frames outside the project"},
	} {
		if got := strings.Join(located(c.text).Lines, "\n"); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, c.want)
		}
	}
}
