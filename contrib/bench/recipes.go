package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// The places of the servers in recipeServices.
const migrateAt, apiAt, webAt = 3, 4, 5

// recipeServices is the stack of docs/recipes.md on fixed ports, which every contender can run.
func recipeServices() ([]service, error) {
	out, err := exec.Command("pg_config", "--bindir").Output()
	if err != nil {
		return nil, fmt.Errorf("cannot find Postgres: %w", err)
	}
	bin := strings.TrimSpace(string(out))
	ports, err := freePorts(4)
	if err != nil {
		return nil, err
	}
	initdb := service{name: "initdb", task: true,
		command: "[ -e .data/postgres/PG_VERSION ] || " + bin + "/initdb --auth scram-sha-256 --pwfile .data/password --pgdata .data/postgres"}
	redis := service{name: "redis", port: ports[0], readyLine: "Ready to accept connections",
		command: fmt.Sprint("exec redis-server .data/redis.conf --bind 127.0.0.1 --dir .data --port ", ports[0])}
	db := service{name: "db", port: ports[1], readyLine: "ready to accept connections", after: []service{initdb},
		command: fmt.Sprintf("exec %s/postgres -D .data/postgres -p %d -k ''", bin, ports[1])}
	manage := fmt.Sprintf("PGPORT=%d exec python3 manage.py ", db.port)
	migrate := service{name: "migrate", dir: "api", task: true, after: []service{db}, command: manage + "migrate"}
	api := service{name: "api", dir: "api", port: ports[2], readyLine: "Starting development server", after: []service{migrate, redis},
		command: fmt.Sprint(manage, "runserver ", ports[2])}
	web := service{name: "web", dir: "web", port: ports[3], readyLine: "ready in", after: []service{api},
		command: fmt.Sprint("exec npm run dev -- --host 127.0.0.1 --strictPort --port ", ports[3])}
	return []service{initdb, redis, db, migrate, api, web}, nil
}

// recipeProject writes the code that those services run. Its argument is the directory that has Vite.
const recipeProject = `set -e
mkdir -p .data api web/node_modules
echo "$PGPASSWORD" >.data/password
echo "requirepass $PGPASSWORD" >.data/redis.conf
python3 -m django startproject shop api
mkdir api/shop/migrations
touch api/shop/migrations/__init__.py
echo 'DATABASES = {"default": {"ENGINE": "django.db.backends.postgresql", "NAME": "postgres"}}' >>api/shop/settings.py
echo '{"type": "module", "scripts": {"dev": "vite"}}' >web/package.json
echo '<p>Shop</p>' >web/index.html
ls "$1/.bin/vite"
ln -s "$1"/{.bin,*} web/node_modules/
printf '/*\n!/api\n!/web\nnode_modules\n__pycache__\n' >.gitignore
git init -q
git add .`

// recipes times what people wait for on a real stack.
func (b *bench) recipes(t trial) {
	cold := &row{work: "The recipes' stack, cold, until its first good response", format: millis, subject: ours, base: noManager, limit: 1.05}
	again := &row{work: "The same the next morning, with nothing to migrate", format: millis, subject: ours, base: noManager, limit: 1.05}
	broken := &row{work: "From saving a bad edit to `broken`", format: millis, subject: ours, base: noManager, peersLack: "no verdict"}
	mended := &row{work: "From saving its fix to `clean`", format: millis, subject: ours, base: noManager, peersLack: "no verdict"}
	services, err := recipeServices()
	t.ok(err)
	nodeModules, err := filepath.Abs(b.nodeModules)
	if !t.ok(err) {
		return
	}
	if b.hasCheck() {
		services[migrateAt].inputs = "**/migrations/*.py"
	}
	interleave(b.repeat, b.orderingContenders(), func(c contender) {
		with(t, c, services, func(s *stack) {
			// A ready line must not wait in Python's buffer, and npm must not ask for its newest version.
			s.env = append(s.env, "PGHOST=127.0.0.1", "PGPASSWORD="+rand.Text(), "PYTHONUNBUFFERED=1", "npm_config_update_notifier=false")
			s.output(shell, "-c", recipeProject, shell, nodeModules)
			cold.add(c.name(), s.timeFirstResponse())
			s.stop()
			pause(t, settle)
			again.add(c.name(), s.timeFirstResponse())
			if c.name() == noManager || c.name() == ours && b.hasCheck() {
				bad, good := s.timeEdits()
				broken.add(c.name(), bad)
				mended.add(c.name(), good)
			}
		})
	})
	b.speed.keep(t, cold, again)
	if b.hasCheck() {
		b.speed.keep(t, broken, mended)
	}
}

// hasCheck is false for a release before 0.3.0, which one may want to compare with. That has no inputs either.
func (b *bench) hasCheck() bool {
	return exec.Command(b.kranz.program, "check", "--help").Run() == nil
}

// timeFirstResponse starts the stack, and returns the milliseconds until both of its servers gave a page.
func (s *stack) timeFirstResponse() float64 {
	var starting sync.WaitGroup
	defer starting.Wait()
	s.live = true
	begun := time.Now()
	starting.Go(func() { s.up(s) })
	s.awaitHTTP(s.services[webAt].url())
	s.awaitHTTP(s.services[apiAt].url() + "admin/login/")
	return since(begun)
}

// timeEdits breaks the API and mends it. With no manager, it waits for the error
// in the log and then for the new page, which takes knowing what to look for.
func (s *stack) timeEdits() (bad, good float64) {
	api := s.services[apiAt]
	path := s.path("api/shop/urls.py")
	code, err := os.ReadFile(path)
	s.ok(err)
	edit := func(line string, withNoManager func(), verdict string) float64 {
		// Django looks at its files once a second, and misses an edit that comes before its first look.
		pause(s.trial, 3*settle/2+mathrand.N(time.Second))
		begun := time.Now()
		s.ok(os.WriteFile(path, fmt.Appendln(code, line), 0o600))
		if t, managed := s.contender.(tool); managed {
			s.wantVerdict(t, verdict)
		} else {
			withNoManager()
		}
		return since(begun)
	}
	bad = edit("misspelt", func() { s.awaitLogged(api, "NameError") }, "broken")
	good = edit(`from django.http import HttpResponse; urlpatterns += [path("new", lambda _: HttpResponse())]`, func() { s.awaitHTTP(api.url() + "new") }, "clean")
	return bad, good
}

// wantVerdict asks once, since a verdict that has to be asked for again was not true.
func (s *stack) wantVerdict(t tool, verdict string) {
	out, err := s.command(s.trial, t.argv("check api --output json")...).Output()
	if !bytes.Contains(bytes.ReplaceAll(out, []byte(" "), nil), fmt.Appendf(nil, `"verdict":%q`, verdict)) {
		s.ok(fmt.Errorf("check (%v) did not say %s:\n%s", err, verdict, out)) //nolint:errorlint // err is nil for a wrong "clean"
	}
}
