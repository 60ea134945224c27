package tui

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"kranz/contrib/harness"
	"kranz/translate"
)

const chain = `
  db: {command: "echo db is up; sleep 600", tags: [data]}
  api: {command: "echo api run $KRANZ_RUN; sleep 600", depends_on: [db], tags: [data]}
  docs: {command: sleep 600}
`

func TestACrashShowsWithNoKeyPressedAtEverySize(t *testing.T) {
	var services strings.Builder
	for i := range 40 {
		fmt.Fprintf(&services, "\n  spare%d: {command: sleep 600, disabled: true}", i)
	}
	d, _ := openOn(t, services.String()+`
  web: {command: sleep 600, depends_on: [api]}
  migrate: {command: "true"}
  api: {command: "seq 100; echo no such table >&2; exit 3", ready_log_line: never, depends_on: [migrate]}
`)
	for _, size := range [][2]int{{80, 24}, {200, 50}, {130, 35}, {80, 24}} {
		d.resize(size[0], size[1])
		d.see("✗ api failed", "api ✗ failed exited with code 3", "✗ api exited with code 3", "no such table", "migrate ✓ completed", "web ■ blocked")
	}
	d.press("!")
	d.see("Logs ─ web", "← api exited with code 3")

	for _, keys := range [][]string{{"#"}, {"2"}, {"?"}, {"Esc", "/"}, {"Esc", "z"}} {
		d.press(keys...)
		for _, size := range [][2]int{{1, 1}, {3, 30}, {200, 2}, {20, 6}, {80, 24}} {
			d.resize(size[0], size[1])
		}
	}
	d.press("z", "!")
	d.see("api ✗ failed")
}

func TestAFailedPrerequisiteIsWhatOpens(t *testing.T) {
	d, _ := openOn(t, `
  api:
    command: sleep 600
    before_start: [{action: build}]
    actions: {build: {command: "echo syntax error; exit 2"}}
`)
	d.see("api ▾ ■ blocked", "Logs ─ api/build", "syntax error")
}

func TestItOpensOnTheMergedLogsUntilThereIsTrouble(t *testing.T) {
	d, p := openOn(t, `
  seed: {command: echo seeded, task: true}
  db: {command: echo db is up; sleep 600}
  api:
    command: mkfifo go; read line <go; echo 'Error:' boom at $PWD/kranz.yaml:1 >&2; sleep 600
  spare: {command: sleep 600, disabled: true}`)
	d.see("all services", "seed │ seeded", "db │ db is up", "spare ○ stopped disabled")
	d.do(func() {
		if name := d.app.session.roster.Focused().Name; name != "db" {
			t.Errorf("the cursor is on %s", name)
		}
	})
	p.Exec("sh", "-c", "echo >go")
	d.see("Logs ─ api", "boom", "< error")
	d.miss("all services")
}

func TestMovingTheCursorLeavesTheOpeningMergeButNotOneThatWasAskedFor(t *testing.T) {
	d, _ := openOn(t, chain)
	d.see("all services")
	d.press("↓")
	d.miss("all services")
	d.press("m", "↑")
	d.see("all services")
}

func TestChangesFromOutsideShow(t *testing.T) {
	env := newEnv(t)
	p := up(env, chain)
	d := openIn(t, p.Dir)
	d.unmerge()
	d.see("db is up")
	p.OK("restart", "api")
	d.see("api ● ready +1")
	d.press("j")
	d.see("api run 2")
	d.miss("+1")
	env.Systemctl("restart", "kranz-"+p.Name+"@api.service")
	d.see("api run 3")
	p.OK("logs", "clear", "api", "--force")
	d.see("No output.")

	p.Write("kranz.yaml", p.Read("kranz.yaml")+"  extra: {command: sleep 600}\n")
	d.see("config changed")
	d.see("U up")
	d.press("Ctrl+L")
	d.see("Reloaded: added extra", "extra ○ stopped")
	d.miss("config changed")
	d.press("U")
	d.see("extra ● ready")
	p.Write("kranz.yaml", p.Read("kranz.yaml")+"  broken: {comand: x}\n")
	d.see("config invalid")
	d.press("Ctrl+L")
	d.see("Error", "comand")
}

func TestTheHeaderNamesAMonitorInTrouble(t *testing.T) {
	env := newEnv(t)
	p := up(env, "\n  api: {command: sleep 600}\n")
	d := openIn(t, p.Dir)
	d.see("api")
	env.Systemctl("stop", translate.MonitorUnit(p.Name))
	d.see("trouble with the monitor")
}

func TestOutputAndNamesCannotRestyleTheScreen(t *testing.T) {
	d, _ := openOn(t, `
  "[red]x":
    description: "\e]0;title\a[::b]described"
    command: |
      printf '\033[31mred \033[0m[blue]tag[-] \033[2J\033[1;1H\033]0;title\007\033]52;c;aGk=\007after\n\033[41munended\nplain\n'
      sleep 600
`)
	d.see("[red]x ● ready", "red [blue]tag[-] after")
	if fg, _, _ := d.styleOf("red [blue]").Decompose(); fg != tcell.ColorMaroon {
		t.Errorf("the program's red is %v", fg)
	}
	for _, phrase := range []string{"tag[-]", "after", "plain"} {
		if style := d.styleOf(phrase); style != tcell.StyleDefault {
			t.Errorf("%q has the style %v", phrase, style)
		}
	}
	d.press("2")
	d.see("About [::b]described")
	d.do(func() {
		if title, copied := d.screen.GetTitle(), d.screen.GetClipboardData(); title != "" || copied != nil {
			t.Errorf("the title is %q and the clipboard %q", title, copied)
		}
	})
}

func TestDetailsShowProbesAndExtras(t *testing.T) {
	d, _ := openOn(t, `
  api:
    command: sleep 600
    tty: true
    ports: [auto]
    limits: {tasks: 50}
    watch: {paths: ["*.go"]}
    healthcheck: {readiness: {type: command, command: "true"}}
    actions: {sweep: {command: "true", schedule: 1h}}
`)
	d.resize(200, 50)
	d.press("2")
	d.see("Command sleep 600", "@api.service", "PID", "Readiness ✓ passing", "(auto)", "Limits tasks 50", "Watch *.go", "Terminal Enter")
	d.press("h")
	d.see("Probes of api", "readiness ok")
	d.miss(time.Now().Format(time.DateOnly))
	d.press("Esc", "1", "Enter", "j")
	d.see("sweep ○ not run", "Schedule 1h", "Next run")
}

func TestTagsAndGraph(t *testing.T) {
	d, p := openOn(t, chain)
	d.press("t")
	d.see("data ▸ ● 2 ready", "db │ db is up", "api │ api run 1")
	d.press("g")
	d.see("└─ api ● ready")
	p.OK("stop", "api")
	d.see("└─ api ○ stopped")
}

func TestRuntimesComeAndGo(t *testing.T) {
	env := newEnv(t)
	first, second := up(env, chain), up(env, "\n  other: {command: sleep 600}")
	d := openIn(t, env.Dir)
	d.see("Runtimes", first.Name+" 3/3", second.Name+" 1/1")
	d.click(second.Name)
	d.click("Enter open")
	d.see("other ● ready")

	second.OK("down")
	d.see("The runtime has ended", "r recreate")
	second.OK("up", "-d")
	d.see("other ● ready")

	second.OK("down")
	d.see("c choose another")
	d.press("c")
	d.see(first.Name + " 3/3")
	d.click(first.Name)
	d.press("Enter")
	d.see("db is up")
}

func TestPersonalSettingsWinAndNoColorWinsOverAll(t *testing.T) {
	env := newEnv(t)
	p := up(env, chain+"ui: {theme: nord, background: theme, accent: \"#112233\"}")
	settings := filepath.Join(env.Home, ".config", "kranz")
	if err := os.MkdirAll(settings, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(settings, "settings.yaml"), []byte("ui: {theme: dracula}"), 0o600); err != nil {
		t.Fatal(err)
	}
	if fg, bg, _ := openIn(t, p.Dir).styleOf("1 Services").Decompose(); fg.Hex() != 0x112233 || bg.Hex() != 0x282a36 {
		t.Errorf("the title is %v on %v", fg, bg)
	}
	t.Setenv("NO_COLOR", "1")
	if fg, bg, _ := openIn(t, p.Dir).styleOf("1 Services").Decompose(); fg != tcell.ColorDefault || bg != tcell.ColorDefault {
		t.Errorf("with NO_COLOR the title is %v on %v", fg, bg)
	}
}

func TestHelpFitsASmallScreenWhole(t *testing.T) {
	d, _ := openOn(t, chain)
	d.press("?")
	for _, row := range helpRows(d.app.session.keys) {
		d.see(squeeze(row.heading + strings.Join(row.keys, " ") + " " + row.help))
	}
	d.see("Esc close")
}

func TestLogsTakeTheWidthUnlessTheServicesFillAColumn(t *testing.T) {
	screen := image.Rect(0, 0, 160, 43)
	if _, _, logs := arrange(screen, 45, 6, 6, listPanel); logs != image.Rect(0, 10, 160, 43) {
		t.Errorf("with 6 services the logs are at %v", logs)
	}
	if list, _, logs := arrange(screen, 45, 40, 40, listPanel); list.Dy() < 25 || logs.Dy() != 43 {
		t.Errorf("with 40 services the list is at %v and the logs are at %v", list, logs)
	}
}

func TestDetailsStandBesideTheListFrom120By30(t *testing.T) {
	const beside, shared = "╮╭─ 2 Details", "2 Details ─ 3 Logs"
	d, _ := openOn(t, chain)
	for _, small := range [][2]int{{119, 30}, {120, 29}} {
		d.resize(small[0], small[1])
		d.see(shared)
		d.resize(120, 30)
		d.see(beside)
	}
	d.press("!")
	d.await("the same layout under a notice", func(screen string) bool {
		return strings.Contains(screen, "No service is in trouble") && strings.Contains(screen, beside)
	})
}

func TestLoopsAndWrongPortsReadAsInStatus(t *testing.T) {
	p := newEnv(t).Project(map[string]string{"kranz.yaml": `
project: "@NAME@"
services:
  crash: {command: exit 1, availability: {restart: always, backoff: 300ms}}
  spin: {command: "sleep .1; echo $KRANZ_RUN > made; sleep 600", watch: {paths: [made], debounce: 50ms}}
  wrong: {command: "` + listen("@PORT2@") + `", ports: [@PORT1@]}
`})
	p.Run("up", "-d")
	d := openIn(t, p.Dir)
	d.resize(200, 40)
	problem := p.Expand("listens on @PORT2@, not @PORT1@")
	d.see(" in a crash loop: it has crashed", "spin ↻ restarting is in a watch loop", problem)
	d.press("End")
	d.see("Why wrong "+problem, "◐ wrong "+problem, "Ready by its port")
	d.press("!")
	d.see("Why crash is in a crash loop")
}

// listen is a command that accepts connections on a port.
func listen(port string) string {
	return "exec perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(LocalAddr => shift, Listen => 5, ReuseAddr => 1); 1 while $s->accept' 127.0.0.1:" + port
}

func TestAServiceOpensInTheBrowser(t *testing.T) {
	d, p := openOnFirst(t, `
  web: {command: "echo http://localhost:@PORT1@/; `+listen("@PORT1@")+`", ports: [@PORT1@]}
  worker: {command: sleep 600}
`)
	p.Write("browser", `echo "$1" > "$0.got"`)
	t.Setenv("BROWSER", "sh "+p.Path("browser"))
	url := p.Expand("http://localhost:@PORT1@")
	d.see("ALL RUNS "+url, "o open")
	d.press("o")
	d.see("Opened " + url)
	harness.Eventually(t, "the browser to get "+url, func() bool {
		got, _ := os.ReadFile(p.Path("browser.got"))
		return strings.HasPrefix(string(got), url)
	})
	d.press("j", "o")
	d.see("worker listens on no port")
}

func TestAnAdHocServiceWithNoConfiguration(t *testing.T) {
	env := newEnv(t)
	p := env.Project(map[string]string{"README": ""})
	p.OK("run", "docs", "--for", "2h", "--", "echo run $KRANZ_RUN; sleep 600")
	d := openIn(t, p.Dir)
	d.see("docs ● ready", "by cli, until", "run 1")
	d.press("r")
	d.see("Restart docs?")
	d.press("y")
	d.see("run 2")
	d.press("2")
	d.see("Started by cli, until")

	p.OK("services", "delete", "docs", "--confirm")
	d.see("The runtime has ended", "has no configuration")
	d.miss("recreate")
	picker := openIn(t, p.Dir)
	picker.see("Runtimes")
	if env.OwnsManager() {
		picker.see("No runtime is live")
	}
	p.OK("run", "next", "--", "sleep 600")
	d.see("next ● ready")
}
