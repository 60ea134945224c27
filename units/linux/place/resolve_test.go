package place

import (
	"path/filepath"
	"testing"
)

func TestResolverKnowsOnlyTheUsersFiles(t *testing.T) {
	dir, run := repository(t)
	run(`mkdir -p "my café" lib; ln -s "my café" link; touch lib/app.py; cd link
		mkdir -p api/node_modules/x api/env/bin api/vendor api/.next shared; ln -s ../../shared api/node_modules/shared
		touch api/app.py api/.env api/node_modules/x/a.js api/env/pyvenv.cfg api/env/bin/a.py api/vendor/a.go api/.next/a.js shared/a.js`)
	resolve := Resolver(filepath.Join(dir, "link"), "api", map[string]string{"/srv": dir + "/link/api", "/srv/lib": dir + "/link/shared"})
	for path, want := range map[string]string{
		"app.py":                    "api/app.py",
		"./app.py":                  "api/app.py",
		".env":                      "api/.env",
		"../shared/a.js":            "shared/a.js",
		"node_modules/shared/a.js":  "shared/a.js",
		dir + "/my café/api/app.py": "api/app.py",
		dir + "/link/api/app.py":    "api/app.py",
		dir + "/lib/app.py":         "",
		"../../lib/app.py":          "",
		"/srv/app.py":               "api/app.py",
		"/srv/lib/a.js":             "shared/a.js",
		"/srv/vendor/a.go":          "",
		"/other/app.py":             "",
		"a.js":                      "shared/a.js",
		"missing.py":                "",
		"../shared":                 "",
		"node_modules/x/a.js":       "",
		"env/bin/a.py":              "",
		"vendor/a.go":               "",
		".next/a.js":                "",
	} {
		if got, ok := resolve(path); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v, want %q", path, got, ok, want)
		}
	}
}
