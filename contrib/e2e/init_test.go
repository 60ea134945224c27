package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// initDocker plays `docker compose` for one container, a web server that shows its project's name.
// As with the real one, only `up` needs the files, and a port or a container_name can be had once.
const initDocker = `#!/bin/bash
set -eu
home=$ENGINE/$COMPOSE_PROJECT_NAME
[[ $COMPOSE_PROJECT_NAME =~ ^[a-z0-9][a-z0-9_-]*$ ]]
case "$*" in
"compose -f compose.yaml -f - up -d --no-deps db")
	test -f compose.yaml
	overrides=$(cat)
	[[ $overrides == *'ports: !override ["${KRANZ_PORT_DB}:5432"]'*'container_name: !reset null'* ]]
	mkdir -p "$home" && cd "$home"
	printf %s "$COMPOSE_PROJECT_NAME" >index.html
	echo "$KRANZ_PORT_DB" >port
	python3 -m http.server -b 127.0.0.1 "$KRANZ_PORT_DB" >log 2>&1 </dev/null &
	echo $! >pid ;;
"compose port db 5432") test -e "$home/pid" && echo "0.0.0.0:$(<"$home/port")" ;;
"compose exec -T db pg_isready -q -h 127.0.0.1") : <>"/dev/tcp/127.0.0.1/$(<"$home/port")" ;;
"compose logs -f --tail 20 --no-log-prefix db") exec tail -f "$home/log" ;;
"compose stop db") kill "$(<"$home/pid")" && rm "$home/pid" ;;
*) echo "unknown command: $*" >&2 && exit 64 ;;
esac
`

// initManage plays Django's manage.py. Its migration copies the database's page, and its server shows the copy.
const initManage = `# not quite
"django"
import http.server, os, sys, urllib.parse
from http.client import HTTPConnection

if sys.argv[1] == "migrate":
    url = urllib.parse.urlsplit(os.environ["DATABASE_URL"])
    db = HTTPConnection(url.hostname, url.port)
    db.request("GET", "/")
    open("index.html", "wb").write(url.username.encode() + b" in " + db.getresponse().read())
else:
    http.server.HTTPServer(("127.0.0.1", int(sys.argv[2])), http.server.SimpleHTTPRequestHandler).serve_forever()
`

func TestInitGivesEachCheckoutItsOwnDatabase(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	engine := env.Project(map[string]string{"docker": initDocker})
	p := env.Project(map[string]string{
		"api/manage.py":          initManage,
		"api/config/settings.py": "DATABASES = {'default': dj_database_url.config()}\n",
		"compose.yaml": `services:
  db:
    image: postgres:16
    container_name: shop_db
    environment: {POSTGRES_USER: shop, POSTGRES_PASSWORD: dev}
    ports: ["@PORT1@:5432"]
`})
	wantEqual(t, "warnings", len(p.JSON(new(struct{}), "init")), 0)
	// Port 8000 is the developer's, not a test's.
	p.Write("kranz.yaml", strings.Replace(p.Read("kranz.yaml"), "auto(8000)", "auto", 1))

	// A dot is fine in a runtime's name, but not in that of a Compose project.
	names := []string{p.Name + "-one", p.Name + "-v1.2", p.Name + "-three"}
	ports := map[string]string{}
	for _, name := range names {
		checkout := env.Project(exampleTree(t, p.Dir))
		checkout.With("ENGINE="+engine.Dir, "PATH="+engine.Dir+":/usr/bin:/bin").OK("-p", name, "up", "-d")
		ports[name] = examplePort(t, checkout, "API")
		defer func() {
			// Its container must stop even though its directory is gone.
			if err := os.RemoveAll(checkout.Dir); err != nil {
				t.Fatal(err)
			}
			env.OK("-p", name, "down")
			wantEqual(t, "the container of "+name, engine.Read(filepath.Join(strings.ReplaceAll(name, ".", ""), "pid")), "")
		}()
	}
	for name, port := range ports {
		want := "shop in " + strings.ReplaceAll(name, ".", "")
		harness.Eventually(t, want, func() bool { return examplePage(port) == want })
	}
}
