//go:build compose

package scaffold_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kranz/translate/scaffold"
)

func TestRepositoriesWithContainers(t *testing.T) { checkRepositories(t, "testdata/compose/*.repo") }

func TestAMigrationNeedsItsDatabaseInTheStack(t *testing.T) {
	const local = "DATABASE_URL=postgres://localhost:5432/shop\n"
	for name, c := range map[string]struct {
		files     files
		inherited string
		want      bool
	}{
		"a URL":                   {files{".env": local}, "", true},
		"the container's name":    {files{".env.example": "DB_HOST=db\nDB_PORT=5432"}, "", true},
		"a SQLite file":           {files{".env": "DATABASE_URL=file:./dev.db"}, "", true},
		"a SQLite file elsewhere": {files{".env": "DATABASE_URL=sqlite:////var/shop.db"}, "", false},
		"no variable":             {files{}, "", false},
		"another port":            {files{".env": "DATABASE_URL=postgres://localhost:5433/shop"}, "", false},
		"another machine":         {files{".env.example": local, ".env": "DATABASE_URL=postgres://example.com:5432/shop"}, "", false},
		"a second variable":       {files{".env": local + "DIRECT_URL=postgres://example.com/shop"}, "", false},
		"one that is to be given": {files{".env.example": local + "POSTGRES_URL="}, "", false},
		"Prisma's own file":       {files{".env": local, "prisma/.env": "OTHER=mysql://example.com/shop"}, "", false},
		"an inherited variable":   {files{".env": local}, "PGHOST=example.com", false},
		"a password":              {files{".env": "DATABASE_URL=postgres://me:hunter2@localhost:5432/shop"}, "", false},
		"an example's password":   {files{".env.example": "DATABASE_URL=postgres://me:dev@localhost:5432/shop"}, "", true},
		"a placeholder":           {files{".env.example": "DATABASE_URL=postgres://<USER>:<PASSWORD>@localhost:5432/shop"}, "", false},
		"one that tests replace":  {files{".env": local, ".env.test": "DATABASE_URL=postgres://localhost:5432/test"}, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.files["manage.py"] = "django"
			c.files["compose.yaml"] = "services: {db: {image: postgres, ports: ['5432:5432'], environment: [POSTGRES_PASSWORD=dev]}}"
			p := propose(t, scaffold.Options{Directory: checkout(t, c.files), Environ: append(strings.Fields(c.inherited), withCompose...)})
			check(t, !p.Project.Service("migrate").Disabled, c.want)
			check(t, slices.Contains(p.Project.Service("web").Dependencies(), "migrate"), c.want)
			check(t, strings.Contains(string(p.Content), "hunter2"), false)
		})
	}
}

func TestContainersAreLeftOutWithoutComposesWord(t *testing.T) {
	dir := checkout(t, files{"manage.py": "django", "compose.yaml": "services: [db]"})
	for want, environ := range map[string][]string{"found no Docker Compose": {"PATH=/nowhere"}, "from Compose: ": withCompose} {
		p := propose(t, scaffold.Options{Directory: dir, Environ: environ})
		check(t, enabled(p), "web")
		check(t, strings.Contains(fmt.Sprint(p.Diagnostics), want), true)
		_, err := scaffold.Propose(scaffold.Options{Directory: dir, Environ: environ, From: "compose.yaml"})
		checkCode(t, err, scaffold.InvalidSource, want)
	}
}

func TestAMissingEnvFileLeavesTheContainersIn(t *testing.T) {
	dir := checkout(t, files{"compose.yaml": "services: {app: {build: ., env_file: .env}, db: {image: postgres, ports: ['5432:5432']}}"})
	check(t, enabled(propose(t, scaffold.Options{Directory: dir, Environ: withCompose})), "db")
}

func TestFromChoosesWhatIsRead(t *testing.T) {
	dir := checkout(t, files{
		"Procfile": "heroku: gunicorn", "manage.py": "django", "compose.yaml": "services: {db: {image: postgres}}",
		"ops/dev.yml": "services: {mail: {image: mailpit}}", "ui/package.json": `{"scripts": {"dev": "vite"}}`,
	})
	for from, want := range map[string]string{
		"": "db web ui migrate", "Procfile": "heroku", "ops/dev.yml": "mail", "ui": "dev", "ui/package.json": "dev",
	} {
		p := propose(t, scaffold.Options{Directory: dir, From: from, Environ: withCompose})
		var names []string
		for _, s := range p.Project.Services {
			names = append(names, s.Name)
		}
		check(t, strings.Join(names, " "), want)
		if strings.HasPrefix(from, "ui") {
			check(t, p.Project.Services[0].Context.Dir, filepath.Join(p.Project.Directory, "ui"))
		}
	}
}

func TestWhichContainersAreForDevelopment(t *testing.T) {
	const db = "services: {db: {image: postgres, ports: ['5432:5432']}}"
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"no port, beside a build":      {files{"compose.yaml": "services: {db: {image: postgres}, app: {build: ., volumes: ['./logs:/logs']}}"}, ""},
		"a chain to the application":   {files{"compose.yaml": "services: {a: {image: redis, ports: [1], depends_on: [b]}, b: {image: redis, ports: [2], depends_on: [app]}, app: {build: .}}"}, ""},
		"a directory for development":  {files{"compose.yaml": "services: {cache: {image: redis}}", "docker/development/compose.yml": db}, "db"},
		"a directory for a deployment": {files{"compose.yaml": "services: {cache: {image: redis}}", "deploy/compose.dev.yml": db}, ""},
		"a file that the README names": {files{"README.md": "docker compose -f infra/services/compose.yml up -d", "infra/services/compose.yml": db, "Procfile": "a: b"}, "db"},
		"a directory of Compose files": {files{"docker/compose/local.yml": db, "docker/compose/prod.yml": "services: {cache: {image: redis}}"}, "db"},
		"a member of the workspace":    {files{"package.json": `{"workspaces": ["apps/*"]}`, "apps/a/package.json": "{}", "apps/a/compose.yml": db}, "db"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := propose(t, scaffold.Options{Directory: checkout(t, c.files), Environ: withCompose})
			check(t, enabled(p), c.want)
		})
	}
}

func TestAStackForDevelopment(t *testing.T) {
	const db = "db: {image: postgres}"
	stack := func(app string) string { return "services: {" + db + ", app: {volumes: ['.:/app'], " + app + "}}" }
	const built = "build: ., depends_on: [db]"
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"mounted source":                 {files{"compose.yaml": stack(built)}, "app db"},
		"that no page speaks of":         {files{"compose.yaml": stack(built), "README.md": ""}, "web"},
		"a part of the source":           {files{"compose.yaml": "services: {app: {build: ., volumes: ['./shop:/shop']}}", "shop/urls.py": ""}, "app"},
		"only a load test's scripts":     {files{"compose.yaml": "services: {app: {build: .}, load: {image: grafana/k6, volumes: ['./load:/s']}}", "load/a.js": ""}, "web"},
		"beside a deployment's build":    {files{"compose.yaml": "services: {app: {build: ., volumes: ['.:/app']}, ui: {build: ui}}", "ui/package.json": manifest(t, "dev", "vite")}, "web ui"},
		"beside a built proxy":           {files{"compose.yaml": "services: {app: {build: ., volumes: ['.:/app']}, proxy: {build: proxy}}", "proxy/Dockerfile": ""}, "app proxy"},
		"a script that empties the data": {files{"compose.yaml": stack(built), "Dockerfile": "COPY ops/start.sh /", "ops/start.sh": "./manage.py flush"}, "web"},
		"a script that only migrates":    {files{"compose.yaml": stack(built), "Dockerfile": "COPY ops/start.sh /", "ops/start.sh": "./manage.py migrate"}, "app db"},
		"a src with only packages":       {files{"compose.yaml": "services: {app: {build: ., volumes: ['./src:/src']}}", "src/shop/urls.py": ""}, "app"},
		"a program of PHP's":             {files{"compose.yaml": "services: {app: {build: api, volumes: ['./api:/api']}}", "api/composer.json": "{}"}, "app"},
		"only data":                      {files{"compose.yaml": "services: {app: {build: ., volumes: ['./media:/media']}}", "media/a.png": ""}, "web"},
		"a directory left outside":       {files{"compose.yaml": "services: {app: {build: ., volumes: ['./api:/api']}}", "api/a.py": "", "ui/package.json": manifest(t, "dev", "vite")}, "app ui"},
		"Laravel's assets":               {files{"compose.yaml": stack(built), "artisan": "laravel", "package.json": manifest(t, "dev", "vite")}, "app db dev"},
		"a base and an override":         {files{"compose.yaml": "services: {app: {build: .}}", "compose.dev.yaml": "services: {app: {volumes: ['.:/app']}}"}, "app"},
		"the published image":            {files{"compose.yaml": stack("image: acme/shop:2")}, "web"},
		"a production mode":              {files{"compose.yaml": stack(built + ", environment: [APP_ENV=production]")}, "web"},
		"a production build":             {files{"compose.yaml": stack("build: {context: ., target: production}")}, "web"},
		"a remote database":              {files{"compose.yaml": stack(built + ", environment: ['DATABASE_URL=postgres://u:p@db.example.com/shop']")}, "web"},
		"one in the mounted .env":        {files{"compose.yaml": stack(built), ".env": "DB_HOST=db.example.com"}, ""},
		"one in the source":              {files{"compose.yaml": stack(built), "settings.py": "URL = 'postgres://me:x1@db.acme.invalid/shop'"}, ""},
		"Sail":                           {files{"compose.yaml": stack("build: vendor/laravel/sail/runtimes/8.4")}, "web"},
		"a base and a test":              {files{"compose.yaml": "services: {app: {build: ., volumes: ['.:/app'], depends_on: [test-db]}, test-db: {image: a}, db-base: {image: a}, test-app: {image: a}}"}, "app test-db"},
		"a built container in doubt":     {files{"compose.yaml": "services: {ui: {image: node, volumes: ['.:/a']}, api: {build: ., volumes: ['/srv:/srv']}}"}, "web"},
		"a container that idles":         {files{"compose.yaml": stack(built + ", command: sleep infinity")}, "web"},
		"what surrounds the host":        {files{"compose.dev.yaml": "services: {ui: {image: adminer}, out: {image: ngrok/ngrok}, tests: {image: a}, b: {image: b, profiles: [b]}}"}, "ui web"},
		"an image that the README names": {files{"compose.dev.yaml": "services: {app: {image: 'ghcr.io/acme/store:1'}}", "README.md": "github.com/Acme/Store"}, "web"},
		"a build that the README starts": {files{"compose.dev.yaml": "services: {app: {build: .}, " + db + "}", "README.md": "docker compose -f compose.dev.yaml up"}, "app db"},
		"a build that it leaves out":     {files{"compose.dev.yaml": "services: {app: {build: .}, " + db + "}", "README.md": "docker compose -f compose.dev.yaml up -d db"}, "db web"},
		"a build of the default file":    {files{"compose.yaml": "services: {app: {build: .}, " + db + "}"}, "web"},
		"containers that it names":       {files{"compose.yaml": "services: {app: {build: .}, s3: {image: garage}, " + db + "}", "README.md": "docker-compose up s3 app -d"}, "s3 web"},
		"a deployment named local":       {files{"compose.local.yaml": "services: {ui: {image: adminer}, app: {image: acme/shop-backend}}"}, "web"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			all := files{"manage.py": "django", "README.md": "Run `docker compose up`."}
			maps.Copy(all, c.files)
			check(t, enabled(propose(t, scaffold.Options{Directory: checkout(t, all), Environ: withCompose})), c.want)
		})
	}
}

func TestAStackNamesItsFilesAndItsSteps(t *testing.T) {
	got := outcome(t, files{
		"compose.yaml":     "services: {app: {build: ., env_file: .env.local}, db-init: {image: busybox}}",
		"compose.dev.yaml": "services: {app: {volumes: ['.:/app']}}",
	})
	for _, want := range []string{"its env_file .env.local", "file: [compose.yaml, compose.dev.yaml]", "task: true"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}
