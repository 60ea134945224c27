package probe

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kranz/translate/config"
)

// patient is a timeout that a busy machine does not reach.
const patient = 20 * time.Second

// expect fails the test unless err has the reason, or is nil for "".
func expect(t *testing.T, err error, reason string) {
	t.Helper()
	failure, ok := errors.AsType[*Failure](err)
	if reason == "" && err != nil || reason != "" && (!ok || failure.Reason != reason || !strings.HasPrefix(err.Error(), reason)) {
		t.Fatalf("got %v, want reason %q", err, reason)
	}
}

func listen(t *testing.T, host string) (*net.TCPListener, int) {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l, l.Addr().(*net.TCPAddr).Port
}

func serve(t *testing.T, host string, handler http.HandlerFunc) int {
	t.Helper()
	l, port := listen(t, host)
	server := &http.Server{Handler: handler}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { _ = server.Close() })
	return port
}

func httpTarget(url string) Target {
	return Target{Probe: config.Probe{Type: config.HTTPProbe, URL: url, Timeout: patient}}
}

func local(port int, path string) string { return "http://localhost:" + strconv.Itoa(port) + path }

func TestTCPTriesBothLoopbacks(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		l, port := listen(t, host)
		target := Target{Probe: config.Probe{Type: config.TCPProbe, Port: port, Timeout: patient}}
		expect(t, target.Try(t.Context()), "")
		target.CheckOwner = refusing(port)
		expect(t, target.Try(t.Context()), ForeignListener)
		_ = l.Close()
		expect(t, target.Try(t.Context()), ConnectionRefused)
	}
}

func TestHTTPJudgesTheFirstAnswer(t *testing.T) {
	port := serve(t, "::1", func(w http.ResponseWriter, r *http.Request) {
		code, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Location", "/200")
		w.WriteHeader(code)
	})
	for _, c := range []struct {
		path   string
		want   int
		reason string
	}{{"/200", 0, ""}, {"/204", 0, ""}, {"/302", 0, StatusCode}, {"/302", 302, ""}, {"/200", 204, StatusCode}, {"/503", 0, StatusCode}} {
		target := httpTarget(local(port, c.path))
		target.Probe.StatusCode = c.want
		expect(t, target.Try(t.Context()), c.reason)
	}
}

func TestHTTPSendsHeadersAndClosesTheConnection(t *testing.T) {
	requests := make(chan *http.Request, 1)
	port := serve(t, "127.0.0.1", func(_ http.ResponseWriter, r *http.Request) { requests <- r })
	target := httpTarget("http://me:pw@app.localhost:" + strconv.Itoa(port))
	target.Probe.Headers = []config.Var{{Name: "host", Value: "shop.test"}, {Name: "X-Key", Value: "k"}}
	expect(t, target.Try(t.Context()), "")
	r := <-requests
	if _, password, _ := r.BasicAuth(); r.Host != "shop.test" || r.Header.Get("X-Key") != "k" || password != "pw" || !r.Close {
		t.Errorf("got %+v", r)
	}
}

func TestHTTPWaitsForHeadersButNotForABody(t *testing.T) {
	port := serve(t, "127.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stream" {
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	expect(t, httpTarget(local(port, "/stream")).Try(t.Context()), "")
	silent := httpTarget(local(port, "/silent"))
	silent.Probe.Timeout = 50 * time.Millisecond
	expect(t, silent.Try(t.Context()), Timeout)
}

func TestHTTPSendsNothingToAStranger(t *testing.T) {
	l, port := listen(t, "127.0.0.1")
	target := httpTarget(local(port, "/"))
	target.CheckOwner = refusing(0)
	expect(t, target.Try(t.Context()), ForeignListener)
	conn, err := l.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	if sent, _ := io.ReadAll(conn); len(sent) > 0 {
		t.Errorf("sent %q", sent)
	}
}

func TestSelfSignedCertificatePassesOnLoopback(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	expect(t, httpTarget(server.URL).Try(t.Context()), "")
}

func TestProxyServesOtherHostsOnly(t *testing.T) {
	var proxied atomic.Int32
	proxy := serve(t, "127.0.0.1", func(http.ResponseWriter, *http.Request) { proxied.Add(1) })
	direct := strconv.Itoa(serve(t, "127.0.0.1", func(http.ResponseWriter, *http.Request) {}))
	for host, want := range map[string]int32{"localhost": 0, "a.localhost": 0, "127.0.0.1": 0, "0.0.0.0": 0, "elsewhere.invalid": 1} {
		target := httpTarget("http://" + host + ":" + direct)
		target.Env = []string{"http_proxy=" + local(proxy, "")}
		expect(t, target.Try(t.Context()), "")
		if got := proxied.Swap(0); got != want {
			t.Errorf("%s: %d requests reached the proxy", host, got)
		}
	}
}

func TestDetectedPort(t *testing.T) {
	_, other := listen(t, "127.0.0.1")
	port := serve(t, "127.0.0.1", func(http.ResponseWriter, *http.Request) {})
	for _, kind := range []config.ProbeType{config.HTTPProbe, config.TCPProbe} {
		for _, c := range []struct {
			detected []int
			index    *int
			reason   string
		}{
			{nil, nil, NoDetectedPort},
			{[]int{port}, nil, ""},
			{[]int{other, port}, nil, AmbiguousPort},
			{[]int{other, port}, new(1), ""},
			{[]int{port}, new(1), NoDetectedPort},
		} {
			target := httpTarget("http://localhost/")
			target.Probe.Type, target.Probe.DetectedPort, target.Probe.DetectedPortIndex = kind, true, c.index
			target.Detected = func() []int { return c.detected }
			expect(t, target.Try(t.Context()), c.reason)
		}
	}
}

// refusing returns a CheckOwner that takes the holder of one port, or of any for 0, for a stranger.
func refusing(port int) func(context.Context, int) error {
	return func(_ context.Context, p int) error {
		if p == port || port == 0 {
			return Fail(ForeignListener, "")
		}
		return nil
	}
}

func TestAForwardedConnectionMustStayOpen(t *testing.T) {
	for answer, want := range map[string]string{
		"":                        NotForwarded,
		"R\x00\x00\x00\x08":       "",
		"ESFATAL\x00C28000\x00":   "",
		"ESFATAL\x00C57P03\x00M…": StartingUp,
	} {
		l, port := listen(t, "127.0.0.1")
		go func() {
			if conn, err := l.Accept(); err == nil {
				_, _ = io.ReadFull(conn, []byte(postgresStartup))
				_, _ = conn.Write([]byte(answer))
				_ = conn.Close()
			}
		}()
		expect(t, Forwarded(t.Context(), port, true), want)
	}
	_, silent := listen(t, "127.0.0.1")
	expect(t, Forwarded(t.Context(), silent, false), "")
}

func TestTheGistOfABody(t *testing.T) {
	for body, want := range map[string]string{
		"{\"db\": \"down\"}\n": `{"db": "down"}`,
		"<html><head><title>KeyError &#x27;id&#x27;\n   at /health</title>": "KeyError 'id' at /health",
		"\x1b[2J" + strings.Repeat("é", 200):                                "[2J" + strings.Repeat("é", 98),
	} {
		if got := summaryOf(body); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDescribe(t *testing.T) {
	for want, p := range map[string]config.Probe{
		"http://localhost:1/a":        {Type: config.HTTPProbe, URL: "http://localhost:1/a"},
		"http://me:xxxxx@localhost:1": {Type: config.HTTPProbe, URL: "http://me:secret@localhost:1"},
		"tcp://127.0.0.1:5432":        {Type: config.TCPProbe, Port: 5432},
		"tcp://127.0.0.1:detected":    {Type: config.TCPProbe, DetectedPort: true},
		"pg_isready":                  {Type: config.CommandProbe, Command: "pg_isready"},
	} {
		if got := Describe(p); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
