package config

import (
	"fmt"
	"testing"
)

func TestLocalURLs(t *testing.T) {
	for text, want := range map[string]string{
		"  ➜  Local:   http://localhost:5173/":                        "[http://localhost:5173]",
		"Local: https://app.localhost:5173/shop/ (press h)":           "[https://localhost:5173/shop/]",
		"Serving HTTP on :: port 80 (http://[::]:8000/) ...":          "[http://localhost:8000]",
		"on http://0.0.0.0:1. and http://127.0.0.1:2/lab?token=abc":   "[http://localhost:1 http://localhost:2]",
		"(http://127.0.0.2:8000/)":                                    "[http://127.0.0.2:8000]",
		"http://example.com:8080/ ws://localhost:9229/ localhost:300": "[]",
		"http://user:secret@localhost:80 http://localhost:1234567":    "[]",
	} {
		if got := fmt.Sprint(LocalURLs(text)); got != want {
			t.Errorf("LocalURLs(%q) = %s, want %s", text, got, want)
		}
	}
}
