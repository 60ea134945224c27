package e2e_test

import (
	"bufio"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"kranz/contrib/harness"
)

// exampleTree reads every file under dir.
func exampleTree(t *testing.T, dir string) map[string]string {
	t.Helper()
	files, tree := map[string]string{}, os.DirFS(dir)
	if err := fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(tree, path)
		files[path] = string(text)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

// exampleCopy copies an example, under a runtime name of this test's own.
func exampleCopy(t *testing.T, env *harness.Env, name string) *harness.Project {
	t.Helper()
	files := exampleTree(t, "../examples/"+name)
	files["kranz.yaml"] += "runtime: {name: @NAME@}\n"
	return env.Project(files)
}

func examplePort(t *testing.T, p *harness.Project, service string) string {
	t.Helper()
	_, rest, found := strings.Cut(p.OK("env"), "KRANZ_PORT_"+service+"=")
	if !found {
		t.Fatalf("%s has no port", service)
	}
	return strings.Fields(rest)[0]
}

// examplePage returns the page at a local port, or the error.
func examplePage(port string) string {
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://127.0.0.1:" + port + "/")
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(page)
}

func exampleHas(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestShopExample(t *testing.T) {
	t.Parallel()
	shop := exampleCopy(t, harness.New(t), "shop")
	before := exampleTree(t, shop.Dir)

	shop.OK("up", "-d")
	port := examplePort(t, shop, "API")
	exampleHas(t, examplePage(port), "Buy coffee", "0 waiting, 0 shipped")
	exampleHas(t, shop.OK("actions", "run", "api/order", "--param", "item=tea"), "order 1: one tea")
	harness.Eventually(t, "the order to be shipped", func() bool {
		return strings.Contains(shop.OK("logs", "worker"), "shipped order 1: tea")
	})

	shop.OK("restart", "store")
	exampleHas(t, shop.OK("actions", "run", "store/report"), "waiting: 0", "shipped: 1")
	exampleHas(t, examplePage(port), "Buy coffee")
	shop.OK("down")
	if diff := cmp.Diff(before, exampleTree(t, shop.Dir)); diff != "" {
		t.Errorf("the example wrote into its directory:\n%s", diff)
	}
}

func TestExtrasExample(t *testing.T) {
	t.Parallel()
	extras := exampleCopy(t, harness.New(t), "extras")
	preview := strconv.Itoa(harness.FreePort(t))
	extras.Write(".env", "PREVIEW_PORT="+preview+"\n")

	extras.OK("up", "-d")
	web := examplePort(t, extras, "WEB")
	exampleHas(t, examplePage(web), "Change me")
	exampleHas(t, extras.OK("status", "preview"), "idle")
	exampleHas(t, examplePage(preview), "Change me")

	extras.Write("site/index.html", "Changed")
	harness.Eventually(t, "web to restart", func() bool { return examplePage(web) == "Changed" })

	terminal := harness.StartOnTerminal(t, extras.Command("connect", "console"), 24)
	defer func() { _ = terminal.Close() }()
	_, err := bufio.NewReader(terminal).ReadString('?')
	if err == nil {
		_, err = terminal.WriteString("Ada\r")
	}
	if err != nil {
		t.Fatalf("cannot answer the prompt: %v", err)
	}
	harness.Eventually(t, "the console to answer", func() bool {
		return strings.Contains(extras.OK("logs", "console"), "Hello, Ada")
	})

	exampleHas(t, extras.Run("actions", "run", "chores/tick").Stderr, "succeeded")
	exampleHas(t, extras.OK("units"), "MemoryMax=67108864", "OnUnitActiveSec=10s")
	exportVerify(t, extras)
}
