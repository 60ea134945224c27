package scaffold_test

import (
	"maps"
	"strings"
	"testing"

	"kranz/translate/scaffold"
)

func TestTheCommandsOfServers(t *testing.T) {
	const main = "// Command shop serves.\npackage main\n"
	fastAPI := files{"pyproject.toml": `dependencies = ["fastapi[standard]"]`, "src/shop/api.py": ""}
	flask := files{"Pipfile": `flask = "*"`, "shop.py": "", "run.py": ""}
	rails := files{"config/application.rb": ""}
	const railsServer = "bundle exec rails server -p $PORT"
	for name, c := range map[string]struct {
		files        files
		readme, want string
	}{
		"uvicorn":                             {fastAPI, "```\n$ uv run uvicorn src.shop.api:app --port 9000 --reload # ours\n```", "python3 -m uvicorn src.shop.api:app --reload --port $PORT"},
		"a module that is not there":          {fastAPI, "`uvicorn other:app`", ""},
		"a placeholder":                       {fastAPI, "`uvicorn src.shop.api:app --host <HOST>`", ""},
		"a shell's syntax":                    {fastAPI, "`uvicorn src.shop.api:app --host $(touch x)`", ""},
		"a program that no manifest names":    {files{"api.py": ""}, "`uvicorn api:app`", ""},
		"FastAPI's usual place":               {files{"uv.lock": "", "pyproject.toml": "fastapi", "app/main.py": ""}, "", ""},
		"Flask's file for development":        {files{"Pipfile": "flask", ".flaskenv": ""}, "", "python3 -m flask run --port $PORT"},
		"a server beside the client's dev":    {files{"package.json": manifest(t, "dev", "vite", "dev:backend", "b")}, "npm run dev\nnpm run dev:backend", "npm run dev:backend; npm run dev -- --port $PORT --strictPort"},
		"two lock files":                      {files{"package.json": manifest(t, "dev", "a"), "pnpm-lock.yaml": "", "package-lock.json": ""}, "`npm install`", "npm run dev"},
		"an install with no lock file":        {files{"package.json": manifest(t, "dev", "a"), "pnpm-lock.yaml": ""}, "`npm install`", "pnpm run dev"},
		"a task before a guess":               {files{"Pipfile": "flask", "wsgi.py": "", "Makefile": "run:\n\tshop run"}, "`make run`", "make run"},
		"flask":                               {flask, "(venv) $ flask --app shop \\\n  run --debug", "python3 -m flask --app shop run --debug --port $PORT"},
		"a Python file that serves":           {files{"Pipfile": "flask", "bff.py": "app.run(debug=True)", "load.py": "asyncio.run(load())"}, "python load.py\npython bff.py", "python3 bff.py"},
		"PHP's own server":                    {files{"artisan": "", "public/index.php": ""}, "composer install; cd public; php -S localhost:7777;", "php -S localhost:$PORT"},
		"the same with a root":                {files{"public/index.php": ""}, "php -S 127.0.0.1:8000 -t public", "php -S 127.0.0.1:$PORT -t public"},
		"a task that may be a generator":      {files{"go.mod": "", "main.go": main, "Makefile": "api:\n\tprotoc"}, "make api\ngo run .", "go run ."},
		"a task that starts, beside go run":   {files{"go.mod": "", "main.go": main, "Makefile": "dev:\n\ta"}, "make dev\ngo run .", "make dev"},
		"a Procfile's Redis":                  {files{"Procfile.dev": "web: a\nqueue: redis-server"}, "", "a; redis-server --port $PORT"},
		"Expo":                                {files{"package.json": manifest(t, "start", "expo start")}, "", "npm run start -- --port $PORT"},
		"a Python file":                       {flask, "Then `python run.py`.", "python3 run.py"},
		"Phoenix":                             {files{"mix.exs": `{:phoenix, "~> 1.8"}`, "config/dev.exs": ""}, "", "mix phx.server"},
		"a worker":                            {rails, "`bundle exec sidekiq -q mail`", railsServer + "; bundle exec sidekiq -q mail"},
		"a section on deployment":             {rails, "## Deployment\n### Jobs\n    sidekiq", railsServer},
		"the section after it":                {rails, "## Deployment\n## Jobs\n    sidekiq", railsServer + "; bundle exec sidekiq"},
		"a comment on production":             {rails, "```\n# in production\nsidekiq\n```", railsServer},
		"a line on production":                {rails, "In production, run `sidekiq`.", railsServer},
		"a task":                              {files{"Makefile": "run-tests:\n\ta\nrun-server:\n\tb"}, "make run-tests\nmake run-server", "make run-server"},
		"a task that is not declared":         {files{"Makefile": "build:\n\ta"}, "make run-server", ""},
		"a script":                            {files{"package.json": manifest(t, "web:dev", "a", "start", "b")}, "`yarn web:dev`", "npm run web:dev"},
		"two halves":                          {files{"package.json": manifest(t, "start:client", "a", "start:server", "b", "start", "c")}, "npm run start:client\nnpm run start:server", "npm run start:server; npm run start:client"},
		"two halves and the whole":            {files{"package.json": manifest(t, "client", "a", "server", "b", "dev", "c")}, "npm run client\nnpm run server\nnpm run dev", "npm run dev"},
		"a worker's task":                     {files{"Makefile": "dev:\n\ta\nrun-workers:\n\tb"}, "make run-workers", "make dev; make run-workers"},
		"a scheduler":                         {files{"manage.py": "django"}, "celery -A shop worker & celery -A shop beat", "python3 manage.py runserver $PORT; python3 -m celery -A shop worker; python3 -m celery -A shop beat"},
		"a Redis":                             {rails, "docker run -d --name r -p 6379:6379 redis:7", "docker run --rm -p 127.0.0.1:$PORT:6379 redis:7; " + railsServer},
		"a section on troubleshooting":        {rails, "## Troubleshooting\n    sidekiq", railsServer},
		"go run":                              {files{"go.mod": "", "cmd/shop/main.go": main}, "go run ./cmd/shop user delete\nDEBUG=1 go run cmd/shop/main.go serve", "DEBUG=1 go run cmd/shop/main.go serve"},
		"a Go program that may be no server":  {files{"go.mod": "", "main.go": main}, "", ""},
		"go run with tags":                    {files{"go.mod": "", "main.go": main}, "go run -tags dev .", "go run -tags dev ."},
		"a Go program named as its directory": {files{"go.mod": "", "cmd/shop/a.go": main, "cmd/ctl/a.go": main}, "go run ./cmd/shop", "go run ./cmd/shop"},
		"one that the README does not run":    {files{"go.mod": "gin", "cmd/shop/a.go": main}, "", ""},
		"a Go server among tools":             {files{"go.mod": "require github.com/gin-gonic/gin", "cmd/api/a.go": main, "cmd/admin/a.go": main}, "go run ./cmd/admin", "go run ./cmd/api"},
		"one further down":                    {files{"web/ui/package.json": manifest(t, "dev", "a"), "web/old/package.json": manifest(t, "dev", "b")}, "cd web/ui", "npm run dev"},
		"requirements above the module":       {files{"requirements.txt": "fastapi", "back/api.py": ""}, "cd back\nuvicorn api:app", "python3 -m uvicorn api:app --port $PORT"},
		"requirements below the command":      {files{"back/requirements.txt": "fastapi", "back/api.py": ""}, "uvicorn back.api:app", "python3 -m uvicorn back.api:app --port $PORT"},
		"a file that is also run in place":    {files{"back/requirements.txt": "flask", "back/app.py": ""}, "See `back/app.py`.\ncd back\npython app.py", "python3 app.py"},
		"requirements in UTF-16":              {files{"requirements.txt": "\xff\xfef\x00l\x00a\x00s\x00k\x00", "app.py": ""}, "python app.py", "python3 app.py"},
		"packages that the README installs":   {files{"app.py": ""}, "pip install flask\npython app.py", "python3 app.py"},
		"a module under src":                  {fastAPI, "uvicorn shop.api:app", "python3 -m uvicorn shop.api:app --port $PORT"},
		"a directory named as the server":     {files{"backend/go.mod": "", "backend/main.go": main}, "In the backend: `go run .`", "go run ."},
		"Streamlit":                           {files{"requirements.txt": "streamlit", "ui.py": ""}, "streamlit run ui.py", "python3 -m streamlit run ui.py"},
		"a Node server with no script":        {files{"package.json": `{"dependencies": {"express": "5"}}`, "app.js": ""}, "node gone.js\nnode app.js", "node app.js"},
		"a Node program that is no server":    {files{"package.json": "{}", "app.js": ""}, "node app.js", ""},
		"a Rust server":                       {files{"Cargo.toml": "axum = '1'"}, "cargo run", "cargo run"},
		"a Cargo workspace":                   {files{"Cargo.toml": "axum = '1'", "server/Cargo.toml": "axum.workspace = true"}, "cargo run", "cargo run"},
		"static pages":                        {files{"site/index.html": ""}, "cd site && python -m http.server 8080", "python3 -m http.server --bind 127.0.0.1 $PORT"},
		"a module run from src":               {files{"requirements.txt": "fastapi", "src/api.py": ""}, "cd src && uvicorn api:app", "python3 -m uvicorn api:app --port $PORT"},
		"a Rust tool":                         {files{"Cargo.toml": "clap = '1'"}, "cargo run", ""},
		"Spring Boot":                         {files{"pom.xml": "", "mvnw": "", "src/a.properties": "url=jdbc:postgresql://localhost/shop"}, "./mvnw spring-boot:run", "bash mvnw spring-boot:run"},
		"Spring Boot on a remote database":    {files{"pom.xml": "", "src/a.properties": "url=jdbc:postgresql://db.acme.invalid/shop"}, "mvn spring-boot:run", ""},
		"a Go program that can also seed":     {files{"go.mod": "", "main.go": main}, "go run . --seed\ngo run .", "go run ."},
		"a directory that it changes to":      {files{"back/go.mod": "", "back/main.go": main, "tool/go.mod": "", "tool/main.go": main}, "cd back && go run .", "go run ."},
	} {
		t.Run(name, func(t *testing.T) {
			readme := "# A production-ready shop\n\n## Running\n" + c.readme + "\n"
			for _, readme := range []string{readme, "\uFEFF" + strings.ReplaceAll(readme, "\n", "\r\n")} {
				// With the Procfile, whose lines are disabled, there is always a draft.
				all := files{"README.md": readme, "Procfile": "deployed: true"}
				maps.Copy(all, c.files)
				var commands []string
				for _, s := range propose(t, scaffold.Options{Directory: checkout(t, all)}).Project.Services {
					if !s.Disabled && !s.Task {
						commands = append(commands, s.Lifecycle.Start.Script)
					}
				}
				check(t, strings.Join(commands, "; "), c.want)
			}
		})
	}
}

func TestFlaskGetsTheApplicationThatTheREADMENames(t *testing.T) {
	all := files{"Pipfile": "flask", "README.rst": "    export FLASK_APP=shop.py\n    flask run\n"}
	check(t, strings.Contains(outcome(t, all), "FLASK_APP: shop.py"), true)
}

func TestABackendThatNothingStartsIsNamed(t *testing.T) {
	for _, all := range []files{{"go.mod": ""}, {"server/Shop.csproj": ""}, {"api/app.py": "", "README.md": "python app.py"}} {
		all["web/package.json"] = manifest(t, "dev", "vite")
		check(t, strings.Contains(outcome(t, all), "nothing that starts the backend"), true)
	}
}

func TestPythonFindsAPackageUnderSrc(t *testing.T) {
	all := files{"requirements.txt": "fastapi", "src/shop/__init__.py": "", "src/shop/api.py": "", "README.md": "uvicorn shop.api:app"}
	check(t, strings.Contains(outcome(t, all), "PYTHONPATH: src"), true)
}

func TestTurborepoPassesOnTheStacksAddresses(t *testing.T) {
	all := files{"package.json": manifest(t, "dev", "turbo dev"), "turbo.json": `{"tasks": {"dev": {}}}`}
	check(t, strings.Contains(outcome(t, all), "TURBO_ENV_MODE"), false)
	all[".env"] = "DATABASE_URL=file:./dev.db"
	check(t, strings.Contains(outcome(t, all), "TURBO_ENV_MODE: loose"), true)
}

func TestAnActionThatMigratesAsks(t *testing.T) {
	all := files{"package.json": manifest(t, "db:migrate", "prisma migrate dev"), ".env": "DATABASE_URL=file:./dev.db"}
	check(t, strings.Contains(outcome(t, all), "confirm: true"), true)
}
