package probe

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"

	"kranz/translate/config"
)

// Past its start, a body is read only to spare the server a broken pipe in its log, so not for long.
const (
	maxBody      = 1 << 20
	bodyPatience = 100 * time.Millisecond
)

const maxRedirects = 10

func (t Target) get(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	request, err := t.request(ctx)
	if err != nil {
		return err
	}
	response, err := t.send(ctx, request)
	if err != nil {
		return err
	}
	defer time.AfterFunc(bodyPatience, cancel).Stop()
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxKept)) // what came is enough
	_, _ = io.CopyN(io.Discard, response.Body, maxBody)
	_ = response.Body.Close()

	got, want := response.StatusCode, t.Probe.StatusCode
	switch {
	case got == want, want == 0 && got/100 == 2:
		return nil
	case t.Probe.FollowRedirects && redirectsElsewhere(response):
		return nil
	}
	detail := fmt.Sprintf("got %d, want %d", got, want)
	if want == 0 {
		detail = fmt.Sprintf("got %d, want 2xx", got)
	}
	if gist := summaryOf(t.Masker.Mask(string(start))); gist != "" {
		detail += ": " + gist
	}
	return Fail(StatusCode, detail)
}

// summaryOf returns the start of a body on one line. Of an HTML page it returns the title, where frameworks name the error.
func summaryOf(body string) string {
	const most = 200
	if _, rest, found := strings.Cut(body, "<title>"); found {
		title, _, _ := strings.Cut(rest, "</title>")
		body = strings.NewReplacer("&#x27;", "'", "&#39;", "'", "&quot;", `"`, "&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(title)
	}
	line := oneLine(strings.TrimSpace(body))
	return strings.ToValidUTF8(line[:min(len(line), most)], "")
}

// send returns the answer that the probe is judged by.
func (t Target) send(ctx context.Context, request *http.Request) (*http.Response, error) {
	// Only the first answer has to be the service's own. It may send us on to a container's login page.
	var redirected atomic.Bool
	if checkOwner := t.CheckOwner; checkOwner != nil {
		t.CheckOwner = func(ctx context.Context, port int) error {
			if redirected.Load() {
				return nil
			}
			return checkOwner(ctx, port)
		}
	}
	transport, err := t.transport(ctx, request.URL)
	if err != nil {
		return nil, err
	}
	if !t.Probe.FollowRedirects {
		return transport.RoundTrip(request)
	}
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if redirectsElsewhere(next.Response) {
			return http.ErrUseLastResponse
		}
		if len(earlier) > maxRedirects {
			return Fail(StatusCode, "more than "+strconv.Itoa(maxRedirects)+" redirects")
		}
		redirected.Store(true)
		return nil
	}}
	response, err := client.Do(request)
	// A client adds the URL, which may hold a secret, to its errors.
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, withURL.Err
	}
	return response, err
}

// redirectsElsewhere reports a redirect to another machine, as to a login
// provider. That is no part of the stack, so it is not asked.
func redirectsElsewhere(response *http.Response) bool {
	to, err := response.Location()
	if err != nil || response.StatusCode/100 != 3 {
		return false
	}
	from := response.Request.URL.Hostname()
	sameMachine := strings.EqualFold(to.Hostname(), from) || config.IsLocalHost(to.Hostname()) && config.IsLocalHost(from)
	return !sameMachine
}

func (t Target) request(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.Probe.URL, nil)
	if err != nil {
		return nil, Fail(InvalidProbe, "the URL is malformed")
	}
	if t.Probe.DetectedPort {
		port, err := t.detectedPort()
		if err != nil {
			return nil, err
		}
		request.URL.Host = net.JoinHostPort(request.URL.Hostname(), strconv.Itoa(port))
		request.Host = request.URL.Host
	}
	request.Header.Set("User-Agent", userAgent)
	request.Header.Set("Accept", "*/*")
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for _, header := range t.Probe.Headers {
		if strings.EqualFold(header.Name, "Host") {
			request.Host = header.Value
		} else {
			request.Header.Set(header.Name, header.Value)
		}
	}
	return request, nil
}

// transport serves one attempt. Its dialers use the attempt's context, because
// the one they are handed outlives a request that timed out.
func (t Target) transport(ctx context.Context, target *url.URL) (*http.Transport, error) {
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxBody}
	proxy, err := t.proxy(target)
	if err != nil {
		return nil, Fail(InvalidProbe, "the proxy in the environment is malformed")
	}
	if proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
		// A proxy on loopback is not the service, and need not be.
		t.CheckOwner = nil
	}
	transport.DialContext = func(_ context.Context, _, address string) (net.Conn, error) { return t.dial(ctx, address) }
	transport.DialTLSContext = func(_ context.Context, _, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		conn, err := t.dial(ctx, address)
		if err != nil {
			return nil, err
		}
		// Development servers sign their own certificates, and nobody can get
		// between two ends of loopback.
		secure := tls.Client(conn, &tls.Config{ServerName: host, InsecureSkipVerify: peerOf(conn).IP.IsLoopback()})
		if err := secure.HandshakeContext(ctx); err != nil {
			_ = conn.Close()
			return nil, err
		}
		return secure, nil
	}
	return transport, nil
}

// proxy follows the service's environment rather than this process's.
func (t Target) proxy(target *url.URL) (*url.URL, error) {
	if config.IsLocalHost(target.Hostname()) {
		return nil, nil
	}
	get := func(name string) string { return cmp.Or(t.getenv(name), t.getenv(strings.ToLower(name))) }
	settings := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
	return settings.ProxyFunc()(target)
}
