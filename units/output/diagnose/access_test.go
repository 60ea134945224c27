package diagnose

import "testing"

func TestParseAccess(t *testing.T) {
	for line, want := range map[string]Access{
		`127.0.0.1 - - [01/Jan/2027:06:08:52 +0000] "GET /a?b=1 HTTP/1.1" 200 500 "-" "curl/7.88.1"`:            {"GET", "/a?b=1", 200},
		`[01/Jan/2027 06:07:41] "POST /boom HTTP/1.1" 500 53556`:                                                {"POST", "/boom", 500},
		"\x1b[32mINFO\x1b[0m:     127.0.0.1:57966 - \"\x1b[1mGET /a HTTP/1.1\x1b[0m\" \x1b[32m200 OK\x1b[0m":    {"GET", "/a", 200},
		` GET /api/errors/500 200 in 217ms`:                                                                     {"GET", "/api/errors/500", 200},
		`[api] GET /a 404 0.3 ms - 500`:                                                                         {"GET", "/a", 404},
		`[GIN] 2027/01/01 - 06:13:55 | 503 |    771ns |       127.0.0.1 | GET      "/busy"`:                     {"GET", "/busy", 503},
		`2027/01/01 06:13:59 "GET http://127.0.0.1:8083/a?b HTTP/1.1" from 127.0.0.1:42274 - 502 500B in 8.7µs`: {"GET", "/a?b", 502},
		`[Fri Jan  1 06:09:03 2027] 127.0.0.1:37138 [200]: GET /jobs/failed`:                                    {"GET", "/jobs/failed", 200},
		`{"method":"GET","uri":"\/up","status":502,"bytes":157}`:                                                {"GET", "/up", 502},
		`{"level":30,"req":{"method":"PUT","url":"/a"},"res":{"statusCode":204},"msg":"request completed"}`:     {"PUT", "/a", 204},
		`{"request":"GET /a HTTP/1.1","status":"200"}`:                                                          {"GET", "/a", 200},
		`{"level":"info","msg":"GET /a 200","n":13}`:                                                            {"GET", "/a", 200},
		`time=2027-01-01T06:14:03Z level=INFO msg="GET /a 200"`:                                                 {"GET", "/a", 200},
		`2027/01/01 06:14:03 INFO request method=GET path=/a status=500`:                                        {"GET", "/a", 500},
		`Started GET "/missing" for 127.0.0.1 at 2027-01-01 06:08:09 +0000`:                                     {},
		`{"req":{"method":"GET","url":"/a"},"msg":"incoming request"}`:                                          {},
		`[2027-01-01 06:07:17,834] ERROR in app: Exception on /boom [GET]`:                                      {},
		`GET /slow took 500 ms`: {},
		`processed 200 orders`:  {},
		`GET`:                   {},
	} {
		if got, ok := ParseAccess(line); got != want || ok != (want != Access{}) {
			t.Errorf("%q: got %v, %v, want %v", line, got, ok, want)
		}
	}
}

func TestOnlyAnAccessLineHasAccess(t *testing.T) {
	var f Folder
	f.Add(Line{Text: "GET /boom?a=1 500 1 ms", Begins: true})
	f.Add(Line{Text: "KeyError: 'a'", Begins: true})
	problems, _ := f.Problems()
	if problems[0].Access != nil || *problems[1].Access != (Access{"GET", "/boom?a=1", 500}) {
		t.Errorf("got %+v", problems)
	}
}
