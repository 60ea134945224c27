package probe

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"time"
)

// Get requests a path of a server on this machine as a browser would, and returns the path as it was sent
// and the status. It follows no redirect. The body is read, since a page may be made as it is sent.
func Get(ctx context.Context, origin, path string, timeout time.Duration) (sent string, status int, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, origin+path, nil)
	if err != nil {
		return path, 0, err
	}
	request.Header.Set("Accept", accepted(request.URL.Path))
	request.Header.Set("User-Agent", "kranz-check")
	// A development server's certificate is of its own making.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	// Not every resolver knows the names under localhost.
	transport.DialContext = func(ctx context.Context, _, address string) (net.Conn, error) { return Target{}.dial(ctx, address) }
	response, err := transport.RoundTrip(request)
	if err != nil {
		return request.URL.RequestURI(), 0, classify(err)
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	// A stream of events has no end.
	defer time.AfterFunc(2*time.Second, cancel).Stop()
	_, _ = io.Copy(io.Discard, response.Body)
	return request.URL.RequestURI(), response.StatusCode, nil
}

// accepted asks for HTML only where the path may be a page. Asked for that, Vite gives a module uncompiled, and so with no error.
func accepted(urlPath string) string {
	if extension := filepath.Ext(urlPath); extension != "" && extension != ".html" {
		return "*/*"
	}
	return "text/html,*/*"
}
