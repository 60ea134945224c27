// Package e2e_test drives the built binary against real systemd and journald.
package e2e_test

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "serve" {
		serve(os.Args[2], strings.Join(os.Args[3:], " "))
	}
	imitate(os.Args[1:])
	harness.Main(m)
}

// serve makes the test binary an HTTP server for the projects under test:
// `$SERVE serve ADDRESS [BODY]`. It answers 503 while the file "sick" exists,
// and prints an access line for the path /logged.
func serve(address, body string) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", listener.Addr())
	log.Fatal(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := os.Stat("sick"); err == nil {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		if r.URL.Path == "/logged" {
			fmt.Printf("\"%s %s\"\n", r.Method, r.URL)
		}
		_, _ = fmt.Fprint(w, body)
	})))
}
