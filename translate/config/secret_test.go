package config

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const privateKey = "-----BEGIN PRIVATE KEY-----\nMC4CAQAwBQYDK2VwBCIEINotARealKeyNotARealKeyNotARealKey0123456789\n" +
	"c2Vjb25kIGxpbmUgb2YgYSBrZXkgdGhhdCBvcGVucyBub3RoaW5nIGF0IGFsbA11\nAg==\n-----END PRIVATE KEY-----\n"

func TestNamesThatMakeASecret(t *testing.T) {
	for want, names := range map[bool]string{
		true: `db_password PGPASSWORD X-Api-Key Authorization Proxy-Authorization Cookie STRIPE_KEY MYSQL_PWD GPG_PASSPHRASE
			GITHUB_PAT DB_PW PW PASS KEY DBPASS SSHPASS SMTP_PASS_PROD API_KEY_2 apiKey clientSecret SECRET_KEY_BASE
			AWS_ACCESS_KEY_ID VAULT_SECRET_ID NPM_AUTH DOCKER_AUTH_CONFIG REDISCLI_AUTH SENTRY_DSN TS_AUTHKEY
			API_TOKENS HASH_SALT RELEASE_COOKIE JWT_SIGNING_KEY --token GOOGLE_CREDENTIALS`,
		false: `PWD OLDPWD GIT_AUTHOR_NAME AUTHOR SSH_AUTH_SOCK XAUTHORITY KEYBOARD MONKEY PATH PATTERN COMPASS
			SSH_ASKPASS CACHE_BYPASS PASS_THROUGH PROXY_PASS PGPASSFILE KEY_SIZE REDIS_KEY_PREFIX PUBLIC_KEY SORT_KEY
			NEXTAUTH_URL AUTH0_DOMAIN AUTH_ENABLED AUTH_SERVICE POSTGRES_HOST_AUTH_METHOD TOKEN_TTL JWT_EXPIRES_IN
			POSTGRES_PASSWORD_FILE MAX_TOKENS TOKENIZERS_PARALLELISM COOKIE_DOMAIN KRANZ_PORT_AUTH XDG_SESSION_ID
			GNOME_KEYRING_CONTROL MYSQL_ALLOW_EMPTY_PASSWORD PASSWORD_STORE_DIR WEBHOOK_URL`,
	} {
		for name := range strings.FieldsSeq(names) {
			if IsSecret(name, "x") != want {
				t.Errorf("IsSecret(%s) is not %t", name, want)
			}
		}
	}
	for value, want := range map[string]bool{"redis://:p#w@host": true, "https://TOKEN@host": true, "ssh://git@host": false, "-v --token=x": false} {
		if IsSecret("X", value) != want {
			t.Errorf("IsSecret(X=%s) is not %t", value, want)
		}
	}
	for value, want := range map[string]bool{"https://chat.example.com/in/abc": true, "http://localhost:3000/webhooks/stripe": false} {
		if IsSecret("ALERT_WEBHOOK_URL", value) != want {
			t.Errorf("a webhook at %s is not %t", value, want)
		}
	}
}

// Each secret stands between « and ».
func writtenSecrets() []string {
	return []string{
		"psql pg://u:«p»@h/db", "redis://:«p#w»@host", "pg://u:«a/b/c»@h/db x@y", "pg://u:«/ab»@h", "pg://u:«p@ss»@h",
		"https://«TOKEN»@host/repo.git", "git+https://«ghp_abc123»@host/x", "https://«0f3a9c1d77b2»:@host", "nats://«s3cr3tT0k3nV4lue99»@h",
		"root:«pa:ss»@tcp(db:3306)/shop",
		"jdbc:postgresql://h/db?user=u&password=«p;w»&ssl=true", "http://h/x?access_token=«abc»", "curl 'http://h/?api_key=«abc»' -s",
		"http://h:80?to=a@b&key=«abc»", "https://h/blob?sv=1&sig=«a%2Bb»", "http://h/#token=«abc»",
		"Server=db;User Id=sa;Password=«a b!»;Encrypt=no", "Password = «x y»; Server=db", "Driver=x;UID=u;PWD={«a;b»};", "uid=u;pwd=«abc»;db=d",
		"AccountName=n;AccountKey=«Eby8/x+A==»;", "host=h password=«abc» dbname=d", "host=h password='«a b»'",
		"https://hooks.slack.com/«services/T0/B0/XXXX»", "curl -d x https://discord.com/api/webhooks/«12/ab-C» -s",
		"https://acme.webhook.office.com/«webhookb2/a/b»", "https://api.telegram.org/bot«12:AB»/getMe", "https://chat.example.com/hooks/«xk3j9d8f7g6h5j4k3l2»",
		"psql --password=«x» -h db", "app --password «hunter2» --verbose", `app --api-key "«a b»" x`, "app '--token=«a b»' x", "app -token «abc»",
		"PGPASSWORD=«x» psql", "cd a && DB_PW='«a b»' run", "export API_TOKEN=«a&b»; run", "docker run -e MYSQL_ROOT_PASSWORD=«abc» mysql",
		`sh -c 'PGPASSWORD='\''«a b»'\'' psql'`, `sh -c 'app --password=«abc»'`, `TOKEN='«it'\''s»' run`, "(PASS=«abc»)", "KEY=«abc»&& run",
		"java -Ddb.password=«abc» -jar x", "redis-server --requirepass «abc»", "TOKEN=«${T:-fallback}» run", "app --password=«$ecret»",
		"mysql -uroot -p«abc» shop", "redis-cli -a «abc» ping", "sshpass -p «abc» ssh h", "curl -s -u admin:«abc» http://h",
		"curl -H 'Authorization: «Bearer abc»' h", `curl -H "X-Api-Key: «abc»" h`, "curl -H 'Cookie: «a=1; b=2»' h",
		`{"user": "u", "password": "«a\"b»"}`, `curl -d "{\"token\":\"«abc»\"}"`, "login «ghp_16C7e42F292c6912E7710c838347Ae178B4a»",
		"-----BEGIN RSA PRIVATE KEY-----\n«abc\ndef»\n-----END RSA PRIVATE KEY-----\n",
		"app --password \\\n  «abc» x", "redis-cli \\\n -a\\\n «abc»", `run "${MY_PASSWORD:-«Zq19abcdef12»}"`, "${API_TOKEN-«a b»}", `${DB_PW:="«abc»"}`,
		"${A_TOKEN:-${B:-«abc»}}", "curl --user=a:«X» h", "curl -ua:«X» h", "curl -fsSu 'a:«X Y»' h", `curl -U a:"«X»" h`, "curl -u ${U:-me}:«X» h",
		"docker login -u me -p «X» ghcr.io", "helm registry login -p«X» h", "sqlcmd -S db -P «X»", "sqlcmd -P'«X»'", "mysql -p'«a b»'", "ldapsearch -w «X»",
		"docker exec -it db mysql -p«X»", "docker run --rm curl -u a:«X» h", `bash -lc "mysql -p«X»"`,
		"sshpass -p «X» ssh -p 2222 h", "app --basic-auth u:«X»", "http --auth u:«X» h", "openssl rsa -passin pass:«X»", "openssl enc -pass 'pass:«X Y»'",
		`psql -c "ALTER USER u WITH PASSWORD '«X»'"`, "create role u\n  login password '«X»';", `mysql -e "GRANT ALL ON *.* TO u IDENTIFIED BY '«X»'"`,
		`sh -c 'psql -c "CREATE USER u PASSWORD '\''«X»'\''"'`, "jdbc:oracle:thin:scott/«X»@host:1521/db", "sqlplus -s scott/«X»@db",

		"ssh://git@host/repo", "git@github.com:a/b.git", "https://alice@bitbucket.org/a", "postgres://app_user1@db/x", "http://u@h:80/a:b@c",
		"http://h:3000/@vite/x", "http://[::1]:$PORT/@fs", "http://127.0.0.1?ok=true&page=2&sort_key=name", "http://h?to=a@b.c", "https://${TOKEN}@host",
		"https://example.com/docs/webhooks/intro", "http://localhost:3000/api/webhooks/stripe", "https://hooks.example.com/",
		"PWD=/srv run", "GIT_AUTHOR_NAME=me git commit", "app --password=$PW", `app --password "${PW}"`, "TOKEN=$(cat t) run", "app --token={{token}}",
		`curl -H "Authorization: Bearer $TOKEN" h`, "app --password-file /run/pw", "docker login --password-stdin h", "app --no-password shop",
		"app --password --verbose", "app --key=server.key --tls-key ./tls/k", "sort --key 2,3 f", "app --auth trust", "app --auth=false", "AUTH=1 run",
		"app --max-tokens=4096", "mysql -p shop", "mysql shop; mkdir -pv x", "ssh -p 2222 h", "curl -u admin h", `[ "$TOKEN" == x ]`, "if token == x",
		"invalid token: unexpected end", "env DB_PASSWORD: it is not set", `{"key": "name"}`, "pip install sk-learn", "PASSWORD= run", "--token=",
		"docker run -p 80:80 x", "mkdir -p x", "docker login h && docker run -p 80:80 x", "docker run --name mongo -p 1:1 x", "docker run -u 1:1 -P x",
		"migrate -database mysql -path ./m up", "api -db mysql -port 8080", "docker run --name mysql -p3306:3306 mysql:8", "DB=mysql api -port 1",
		"docker run --name mongosh -p 8081:8081 x", "docker run --name curl -u 1000:1000 x",
		"login -p me", "sqlcmd -p -i x.sql", "curl --user-agent a:b --url http://h:80", "curl -sSL http://h:80", "app --auth localhost:9099",
		"app --auth http://h", "app --no-auth a:b", "openssl rsa -passin env:PW", "${PORT:-3000}", "${TOKEN:-}", "${TOKEN:-$OTHER}", "${TOKEN:?not set}",
		"${TOKEN:+set}", "${TOKEN_FILE:-t}", "${AUTH:-false}", "grep PASSWORD '.env'", `psql -c "ALTER USER u PASSWORD '$PW'"`,
		"create user u; sort by 'name'", "jdbc:oracle:thin:@//host:1521/db", "jdbc:oracle:thin:/@wallet", "sqlplus /nolog @sql/x.sql",
	}
}

// unmark returns a text without its « and », and with what they enclose hidden.
func unmark(marked string) (text, masked string) {
	return strings.NewReplacer("«", "", "»", "").Replace(marked), regexp.MustCompile("«[^»]*»").ReplaceAllString(marked, Redacted)
}

func TestSecretsThatATextSpellsOut(t *testing.T) {
	for _, marked := range writtenSecrets() {
		text, want := unmark(marked)
		got := new(Project).Mask(text)
		if got != want || HoldsSecret(text) != (text != want) {
			t.Errorf("%q is masked as %q, want %q", text, got, want)
		}
		if again := new(Project).Mask(got); again != got {
			t.Errorf("%q is masked again as %q", got, again)
		}
	}
}

func TestMask(t *testing.T) {
	p := Project{Secrets: []string{"1", "true", "dev", "hunter2hunter2", "hunter2hunter2-long", "redact", "it's secret"}}
	for text, want := range map[string]string{
		"http://127.0.0.1?ok=true": "http://127.0.0.1?ok=true",
		"--as=dev /developer":      "--as=[redacted] /developer",
		"-phunter2hunter2-long":    "-p[redacted]",
		`run 'it'\''s secret'`:     "run '[redacted]'",
		"pg://u:x-dev-y@h":         "pg://u:[redacted]@h",
	} {
		if got := p.Mask(text); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMaskWords(t *testing.T) {
	for words, want := range map[string]string{
		"app|--password|a b;c|x":           "app|--password|[redacted]|x",
		"app|--token=it's a|x":             "app|--token=[redacted]|x",
		"curl|-H|Cookie: a=b|-u|me:pw|url": "curl|-H|Cookie: [redacted]|-u|me:[redacted]|url",
		"sh|-c|PGPASSWORD='x psql|next":    "sh|-c|PGPASSWORD='[redacted]|next",
		"app|--password|--verbose|":        "app|--password|--verbose|",
		"a\x00b|--token=abc":               "a\x00b|--token=[redacted]",
	} {
		if got := strings.Join(new(Project).MaskWords(strings.Split(words, "|")), "|"); got != want {
			t.Errorf("%q is masked as %q, want %q", words, got, want)
		}
	}
}

func TestRunSecrets(t *testing.T) {
	env := []string{
		"PWD=/home/me/shop", "SSH_AUTH_SOCK=/run/user/1/ssh", "NEXTAUTH_URL=http://localhost:3000", "odd",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/me/gcp.json", "SSH_KEY=~/.ssh/id", "AUTH=http://localhost:9000", "EMPTY_TOKEN=",
		"DATABASE_URL=postgres://shop:from-url@db/shop", "API_TOKEN=from-name", "AWS_SECRET=/Kb7/from+base64",
	}
	known := []string{"from-project", "amqp://u:from-known-url@mq"}
	probe := &Probe{URL: "http://h/?token=from-probe", Headers: []Var{
		{"Accept", "text/plain"}, {"Authorization", "Bearer from-header"}, {"Cookie", "id=from-cookie"},
	}}
	got := RunSecrets(env, known, []string{"sh", "-c", "PGPASSWORD=from-command psql"}, nil, probe)
	want := []string{
		"/Kb7/from+base64", "Bearer from-header", "from-command", "from-cookie", "from-header", "from-known-url",
		"from-name", "from-probe", "from-project", "from-url", "id=from-cookie",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestRunSecretsHasThePartsThatCountByThemselves(t *testing.T) {
	for variable, parts := range map[string]string{
		"API_KEYS=Zq31abcdef1234,Zq32abcdef1234":                              "Zq31abcdef1234 Zq32abcdef1234",
		`API_KEYS=["Zq31abcdef1234", "short1"]`:                               "Zq31abcdef1234",
		"BASIC_AUTH=administrator:Zq35abcdef1234":                             "Zq35abcdef1234",
		"BASIC_AUTH=me@example.com:postgres":                                  "",
		`CREDENTIALS={"type": "service_account", "at": "https://h.io/o2/x1"}`: "",
		"DSN=host=127.0.0.1 sslmode=verify-full":                              "",
		"TOKEN=${OTHER_1:-Zq19abcdef12}":                                      "Zq19abcdef12",
	} {
		_, value, _ := strings.Cut(variable, "=")
		got := slices.DeleteFunc(RunSecrets([]string{variable}, nil, nil), func(s string) bool { return s == value })
		if strings.Join(got, " ") != parts {
			t.Errorf("%s has the parts %q, want %s", variable, got, parts)
		}
	}
}

func FuzzMask(f *testing.F) {
	for _, text := range writtenSecrets() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range findSecrets(text) {
			if s.start >= s.end || s.end > len(text) || strings.Contains(text[s.start:s.end], wordBreak) {
				t.Fatalf("%q has a secret at %v", text, s)
			}
		}
		masked := NewMasker(RunSecrets([]string{"TOKEN=" + text}, nil, nil)).Mask(text)
		if strings.Count(masked, "\n") != strings.Count(text, "\n") {
			t.Fatalf("%q is masked as %q", text, masked)
		}
	})
}

func TestLoginNames(t *testing.T) {
	for text, want := range map[string]string{
		"POSTGRES_USER=shop_dev":                      "shop_dev",
		"PGDATABASE=shop_dev":                         "shop_dev",
		"DB_NAME=shop_dev":                            "shop_dev",
		"URL=postgres://app:x@db:5432/shop?ssl=off":   "app shop",
		"psql 'postgres://app@db/shop?ssl=off'":       "app shop",
		"docker run -e MYSQL_USER=app -e OTHER=x":     "app",
		"DSN=Server=db;Database=shop;Username=app":    "shop app",
		"PASSWORD_DB=hunter_two":                      "",
		"REMOTE=https://hunter_two@host/hunter_three": "",
		"SMTP_USERNAME=9f8e7d6c-5b4a-3f2e-1d0c":       "",
	} {
		if got := strings.Join(LoginNames([]string{text}), " "); got != want {
			t.Errorf("%s has the names %q, want %q", text, got, want)
		}
	}
}

func TestASecretThatIsAlsoANameIsMaskedOnlyAsAPassword(t *testing.T) {
	const text = "/src/shop_dev/app.py: pg://shop_dev:shop_dev@db/shop_dev PASSWORD=shop_dev"
	const want = "/src/shop_dev/app.py: pg://shop_dev:[redacted]@db/shop_dev PASSWORD=[redacted]"
	for how, p := range map[string]Project{
		"the project": {Title: "shop_dev"},
		"a directory": {Directory: "/src/shop_dev/api"},
		"a user":      {Services: []Service{{Lifecycle: Lifecycle{Start: &Command{Argv: []string{"psql", "pg://shop_dev@db"}}}}}},
		"a database":  {Services: []Service{{Lifecycle: Lifecycle{Start: &Command{Script: "POSTGRES_DB=shop_dev ./db"}}}}},
	} {
		p.Secrets = []string{"shop_dev"}
		p.NoteVariables(nil)
		if got := NewMasker(p.OutputSecrets(), p.PlainNames...).Mask(text); got != want {
			t.Errorf("%s: output is masked as %s", how, got)
		}
		if got := p.Mask(text); got != want {
			t.Errorf("%s: a message is masked as %s", how, got)
		}
	}
}
