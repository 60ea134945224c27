package config

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"

	"kranz/translate/lazy"
)

// LocalURL is an HTTP address on this machine.
type LocalURL struct {
	Scheme string `json:"scheme"`
	// Host is set for a loopback address that localhost does not reach.
	Host string `json:"host,omitempty"`
	Port int    `json:"port"`
	// Base is the path under which a server serves, if it is not the root.
	Base string `json:"base,omitempty"`
}

func (u LocalURL) String() string {
	return u.Scheme + "://" + cmp.Or(u.Host, "localhost") + ":" + strconv.Itoa(u.Port) + u.Base
}

// OtherLoopback returns a host if it is a loopback address that localhost does not reach, and else "".
func OtherLoopback(host string) string {
	if ip, _ := netip.ParseAddr(host); ip.Is4() && ip.IsLoopback() && host != "127.0.0.1" {
		return host
	}
	return ""
}

var urlWithPort = lazy.Regexp{Pattern: `\b(https?)://([\w.-]+|\[[0-9a-f:]+\]):(\d{1,5})\b(/[\w./~-]*)?`}

// LocalURLs returns the addresses in a text that name a port of this machine.
// Only a path that ends in a slash is kept: any other is a page, and not where the server is.
func LocalURLs(text string) []LocalURL {
	if !strings.Contains(text, "://") {
		return nil
	}
	var all []LocalURL
	for _, match := range urlWithPort.Get().FindAllStringSubmatch(text, -1) {
		port, _ := strconv.Atoi(match[3]) // it is all digits
		u := LocalURL{Scheme: match[1], Host: OtherLoopback(match[2]), Port: port}
		if path := match[4]; path != "/" && strings.HasSuffix(path, "/") {
			u.Base = path
		}
		if IsLocalHost(strings.Trim(match[2], "[]")) {
			all = append(all, u)
		}
	}
	return all
}
