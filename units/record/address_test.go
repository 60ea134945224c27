package record

import (
	"testing"

	"kranz/translate/config"
)

func TestURL(t *testing.T) {
	printed := func(port int, base string) Event {
		return URLPrinted{1, config.LocalURL{Scheme: "http", Port: port, Base: base}}
	}
	asks := func(url string) *config.Probe { return &config.Probe{Type: config.HTTPProbe, URL: url} }
	ports := []config.Port{{Number: 80}}
	for _, c := range []struct {
		service config.Service
		events  []Event
		want    string
	}{
		{config.Service{Ports: ports}, events(listens(80)), ""},
		{config.Service{URL: "https://shop.test", Readiness: asks("http://localhost:80")}, nil, "https://shop.test"},
		{config.Service{Ports: ports, Liveness: asks("https://127.0.0.1:80/up")}, nil, "https://localhost:80"},
		{config.Service{Ports: ports, Readiness: asks("http://localhost:81/up")}, events(listens(80)), ""},
		{config.Service{Readiness: &config.Probe{Type: config.HTTPProbe, URL: "http://localhost", DetectedPort: true}}, events(listens(81)), "http://localhost:81"},
		{config.Service{}, events(printed(81, ""), printed(80, "/a/"), printed(80, "/b/"), listens(80)), "http://localhost:80/a/"},
		{config.Service{Ports: ports}, events(printed(80, "")), ""},
		{config.Service{Ports: ports, OnDemand: &config.OnDemand{Port: 90}}, events(printed(80, ""), listens(80)), "http://localhost:90"},
	} {
		wantEqual(t, after(t, RulesOf(&c.service), started, c.events).URL(&c.service), c.want)
	}
}
