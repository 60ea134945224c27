package config

import (
	"strings"
	"testing"
)

func TestSlug(t *testing.T) {
	for title, want := range map[string]string{
		"My  Shop!": "my-shop", "_a.b_": "a.b", "Café 2": "caf-2", "店": "kranz", strings.Repeat("x", 70): strings.Repeat("x", 63),
	} {
		if got := Slug(title); got != want || !ValidRuntimeName(got) {
			t.Errorf("Slug(%q) = %q, want %q", title, got, want)
		}
	}
	for _, name := range []string{"", "-a", "A", "a b", strings.Repeat("x", 64)} {
		if ValidRuntimeName(name) {
			t.Errorf("%q passes as a runtime name", name)
		}
	}
}

func TestNearest(t *testing.T) {
	candidates := []string{"db", "api", "depends_on", "x"}
	for name, want := range map[string]string{"bd": "db", "API": "api", "dependsOn": "depends_on", "web": "", "y": "", "": ""} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestPortVariable(t *testing.T) {
	if got := PortVariable("shop/my-api", 0) + " " + PortVariable("db", 1); got != "KRANZ_PORT_SHOP_MY_API KRANZ_PORT_DB_2" {
		t.Error(got)
	}
}
