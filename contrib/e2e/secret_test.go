package e2e_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"kranz/contrib/harness"
)

// wantNoSecret checks a text for the secrets of these tests, which all look alike.
func wantNoSecret(t *testing.T, what, text string) {
	t.Helper()
	if found := regexp.MustCompile(`.{0,60}S3c[a-z]+9`).FindAllString(text, -1); found != nil {
		t.Errorf("%s shows %q", what, found)
	}
}

const printingYAML = `
services:
  api:
    command: |
      echo "cannot reach $DATABASE_URL"
      printf %.6s $API_TOKEN; sleep 0.7; echo ${API_TOKEN#??????}
      echo "$INHERITED_SECRET $DOTENV_PASSWORD" >&2
      echo "user $PGPASSWORD"; printf '\303'; sleep 0.7; printf '\251\n'
      exec sleep 600
    env: {DATABASE_URL: "postgres://app:S3curl9@db/shop", API_TOKEN: S3csplitintwo9, PGPASSWORD: postgres}
    shutdown: {command: "echo bye $API_TOKEN; kill $MAINPID"}
    actions:
      login: {argv: [echo, login, "{{password}}"], params: {password: {type: text, positional: true}}}
      raw: {command: echo $API_TOKEN, redact_output: false}
  shell: {command: "echo tty $API_TOKEN; sleep 600", tty: true, env: {API_TOKEN: S3cterminal9}}
  box:
    supervision: detached
    stop_on_exit: true
    lifecycle:
      start: {command: echo start $KEY, env: {KEY: S3cstartkey9}}
      logs: {command: echo logs $KEY; sleep 600, env: {KEY: S3clogskey9}}
      stop: {command: echo stop $KEY, env: {KEY: S3cstopkey9}}
  raw: {command: echo $API_TOKEN; sleep 600, env: {API_TOKEN: shown-in-full-1}, redact_output: false}
`

func TestSecretsAreMaskedBeforeOutputIsStored(t *testing.T) {
	s := newStack(t, printingYAML)
	s.Write(".env", "DOTENV_PASSWORD=S3cdotenv9\n")
	s.With("INHERITED_SECRET=S3cinherited9").OK("up", "-d")
	wantLines(t, s.runAction("api/login", "--param", "password=S3cparameter9").Stdout, "login [redacted]")
	s.awaitLine("é", "api")
	s.awaitLine("logs [redacted]", "box")
	s.OK("down")
	wantLines(t, s.stdout("api"), "cannot reach postgres://app:[redacted]@db/shop", "[redacted]", "user postgres", "é", "bye [redacted]")
	wantLines(t, s.stdout("box"), "start [redacted]", "logs [redacted]", "stop [redacted]")
	wantLines(t, s.stdout("shell"), "tty [redacted]")
	wantLines(t, s.stdout("raw"), "shown-in-full-1")
	wantNoSecret(t, "the journal", s.OK("journal", "--", "--output=export", "--all"))
	wantLines(t, s.runAction("api/raw").Stdout, "S3csplitintwo9")
}

const definingYAML = `
services:
  api:
    description: see https://app:S3cdescription9@example.invalid
    command: "exec @SERVE@ 127.0.0.1:@PORT1@ --password S3cflag9 --token=S3cequals9 \"Server=db;Password=S3ccommand9;\" $FROM_FILE"
    ports: [@PORT1@]
    url: http://127.0.0.1:@PORT1@/?token=S3clink9
    env:
      QUERY_URL: postgres://db/shop?password=S3cquery9
      CONNECTION: Server=db;User Id=sa;Password=S3cconnection9;
      REMOTE: https://S3cuserinfo9abcdef0123456789@example.invalid/repo.git
      HOOK: https://hooks.slack.com/services/T0000/B0000/S3cwebhook9abcdefghijklmn
      GPG_PASSPHRASE: S3cpassphrase9
      GITHUB_PAT: S3cpat9
      DB_PW: S3cpw9
      PASS: S3cpass9
      KEY: S3ckey9
      JAVA_OPTS: -Xmx1g -Ddb.password=S3cjava9
      MYSQL: app:S3cdsn9@tcp(db)/shop
      EXPANDED: ${FROM_FILE}
      BROKEN: Password=S3cdollar9$S3cname9;
    healthcheck:
      readiness: {type: http, url: "http://127.0.0.1:@PORT1@/?api_key=S3cprobe9", headers: {Cookie: id=S3ccookie9, Authorization: Bearer S3cbearer9}}
      liveness: {type: command, command: "true curl -u app:S3ccurl9 -H 'X-Api-Key: S3cheader9'"}
    shutdown: {command: "PGPASSWORD=S3cshutdown9 kill $MAINPID"}
    actions:
      dump: {argv: ["true", --password, S3cargv9]}
      load:
        run: ["true", mysql, -pS3crun9]
        params:
          dsn: {type: text, arg: --to, default: "Server=db;Password=S3cdefault9;"}
          mode: {type: select, default: a, options: [{value: a, args: [--token, S3coption9]}]}
  worker:
    lifecycle: {start: {argv: [sh, -c, sleep 600, worker, --api-key, S3cworker9]}}
`

func TestNoViewShowsASecretOfADefinition(t *testing.T) {
	s := newStack(t, definingYAML)
	s.Write(".env", "FROM_FILE=Host=db;Password=S3cfile9\n")
	up := s.Run("up", "-d")
	wantEqual(t, "the exit code of "+up.String(), up.Code, 0)
	wantNoSecret(t, "up", up.String())
	for _, line := range []string{
		"actions run api/dump", "actions run api/load", "actions", "actions info api/dump", "actions info api/load",
		"config show", "config show --provenance", "config check", "services", "services get api", "services get worker",
		"services info api", "services info worker", "units", "status", "ports", s.Expand("ports @PORT1@"),
		"health api", "why", "runs", "changes", "graph", "doctor", "logs --with-actions",
	} {
		for _, format := range []string{"", " --json"} {
			result := s.Run(strings.Fields(line + format)...)
			if result.Stdout+result.Stderr == "" || result.Code == 2 {
				t.Errorf("%s gave %s", line+format, result)
			}
			wantNoSecret(t, line+format, result.String())
		}
	}
	wantNoSecret(t, "systemctl", s.env.Systemctl("show", "kranz-"+s.Name+"*").Stdout)

	agent := newAgent(t, &s.Runner)
	for _, call := range [][2]string{
		{"status", `{}`}, {"status", `{"selectors":["api","worker"]}`}, {"service_get", `{"name":"api"}`}, {"service_get", `{"name":"worker"}`},
		{"action_list", `{}`}, {"action_info", `{"action":"api/load"}`}, {"action_info", `{"action":"api/dump"}`},
		{"action_result", `{"action":"api/load"}`}, {"plan", `{"operation":"action","action":"api/load"}`},
		{"health", `{"selectors":["api"]}`}, {"ports", `{}`}, {"port_inspect", s.Expand(`{"ports":[@PORT1@]}`)}, {"doctor", `{}`},
	} {
		wantNoSecret(t, call[0], agent.ok(call[0], call[1]).source)
	}
	for _, uri := range []string{"kranz://config", "kranz://services", "kranz://actions"} {
		wantNoSecret(t, uri, agent.resource(uri).source)
	}
	mustDo(t, agent.Close())

	u := openInterface(t, &s.Runner)
	harness.Resize(t, u.terminal, 70, 250)
	u.on("redacted", "q")
	u.leaves()
	wantNoSecret(t, "the interface", u.text())
}

func TestOutputIsMaskedWithTheSecretsOfTheWholeProject(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: touch queries; exec tail -s 0.05 -f queries}
  api: {command: echo "sent $API_TOKEN" >>queries; sleep 600, env_files: [api.env], depends_on: [db], redact_output: false}
  idle: {command: sleep 600, env: {IDLE_TOKEN: S3cneverstarted9}, disabled: true}
`)
	s.Write("api.env", "API_TOKEN=S3cfirst9\n")
	s.Write("queries", "stored S3cneverstarted9\n")
	s.OK("up", "-d")
	s.awaitLine("sent [redacted]", "db")
	// The database has been running since before this secret was made.
	s.Write("api.env", "API_TOKEN=again-S3csecond9\n")
	s.OK("restart", "api")
	harness.Eventually(t, "the second query", func() bool { return len(s.stdout("db")) == 3 })
	wantLines(t, s.stdout("db"), "stored [redacted]", "sent [redacted]", "sent [redacted]")
}

func TestAPasswordThatIsAlsoANameLeavesPathsReadable(t *testing.T) {
	s := newStack(t, `
services:
  db: {command: sleep 600, env: {POSTGRES_USER: shop_dev}, disabled: true}
  api:
    command: echo "/src/$DB_PASSWORD/app.py pg://app:$DB_PASSWORD@db"; sleep 600
    env: {DB_PASSWORD: shop_dev, API_TOKEN: S3ctoken9}
`)
	s.OK("up", "-d")
	s.awaitLine("/src/shop_dev/app.py pg://app:[redacted]@db", "api")
	report := s.Run("doctor").Stdout
	for _, line := range []string{`masked in output: .*API_TOKEN`, `as a password: .*DB_PASSWORD`} {
		if !regexp.MustCompile(line).MatchString(report) {
			t.Errorf("doctor has no %q in\n%s", line, report)
		}
	}
}

func TestNoViewShowsASecretOfAnotherProgramsCommandLine(t *testing.T) {
	s := newStack(t, "services:\n  api: {command: sleep 600, ports: [@PORT1@], disabled: true}\n  idle: {command: sleep 600, env: {API_TOKEN: S3cproject9}}\n")
	s.OK("up", "-d")
	const listen = "import socket, sys; s = socket.create_server(('127.0.0.1', int(sys.argv[1]))); print(flush=True); input()"
	port := s.Expand("@PORT1@")
	other := exec.Command("python3", "-c", listen, port, "--password", "two S3cwords9", "pg://app:S3curl9@db", "S3cinherited9", "S3cproject9", "the-end")
	other.Env = append(os.Environ(), "ITS_TOKEN=S3cinherited9")
	_, err := other.StdinPipe() // it runs for as long as this is open
	mustDo(t, err)
	listening, err := other.StdoutPipe()
	mustDo(t, err)
	mustDo(t, other.Start())
	t.Cleanup(func() {
		_ = other.Process.Kill()
		_ = other.Wait()
	})
	_, err = listening.Read(make([]byte, 1))
	mustDo(t, err)

	agent := newAgent(t, &s.Runner)
	for view, text := range map[string]string{
		"ports":         agent.ok("ports", `{}`).source,
		"port_inspect":  agent.ok("port_inspect", `{"ports":[%s]}`, port).source,
		"port_conflict": s.Run("start", "api", "--json").Stdout,
	} {
		wantText(t, text, "the-end")
		wantNoSecret(t, view, text)
	}
	wantNoSecret(t, "ports PORT", s.OK("ports", port))
	wantNoSecret(t, "doctor", s.Run("doctor").String())
	wantNoSecret(t, "why", s.Run("why", "--json").String())
}
