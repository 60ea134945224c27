package e2e_test

import (
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// initManage plays Django's manage.py. Its migration writes the page that its server shows.
const initManage = `# not quite
"django"
import http.server, os, sys

if sys.argv[1] == "migrate":
    open("index.html", "w").write(os.environ["DATABASE_URL"])
else:
    http.server.HTTPServer(("127.0.0.1", int(sys.argv[2])), http.server.SimpleHTTPRequestHandler).serve_forever()
`

func TestInitsDraftMigratesOnlyADatabaseOfTheStack(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	for url, wantMigrated := range map[string]string{"sqlite:///dev.db": "sqlite:///dev.db", "postgres://localhost:5432/shop": ""} {
		p := env.Project(map[string]string{"api/manage.py": initManage, ".env": "DATABASE_URL=" + url, "Procfile": "web: touch deployed"})
		wantEqual(t, "a disabled service is named", strings.Contains(p.OK("init"), "Disabled in it: api-migrate."), wantMigrated == "")
		// Port 8000 is the developer's, not a test's.
		p.Write("kranz.yaml", strings.Replace(p.Read("kranz.yaml"), "auto(8000)", "auto", 1))
		p.OK("up", "-d")
		wantEqual(t, "what was migrated", p.Read("api/index.html"), wantMigrated)
		wantEqual(t, "the server answers", examplePage(examplePort(t, p, "API")) != "", true)
	}
}
