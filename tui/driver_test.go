package tui

import (
	"image"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gdamore/tcell/v2"

	"kranz/contrib/harness"
	"kranz/tui/text"
	"kranz/units/checkout"
	"kranz/units/fault"
	"kranz/units/install"
)

func TestMain(m *testing.M) { harness.Main(m) }

// driver is a user at a simulated terminal.
type driver struct {
	t      *testing.T
	app    *app
	screen tcell.SimulationScreen
	ended  chan struct{}
	// clipboard stands in for that of whoever runs the tests.
	clipboard atomic.Value
}

// newEnv gives this process the environment of a test's own manager, so these tests run one at a time.
func newEnv(t *testing.T) *harness.Env {
	env := harness.New(t)
	for _, name := range []string{"NO_COLOR", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	for _, variable := range env.Environ {
		if name, value, _ := strings.Cut(variable, "="); os.Getenv(name) != value && name != "HARNESS_TEST" {
			t.Setenv(name, value)
		}
	}
	return env
}

// up starts the services of a kranz.yaml, whether or not they come up.
func up(env *harness.Env, services string) *harness.Project {
	p := env.Project(map[string]string{"kranz.yaml": "project: @NAME@\nservices:" + services})
	p.Run("up", "-d")
	return p
}

// openOn opens the interface at 80×24 on some services.
func openOn(t *testing.T, services string) (*driver, *harness.Project) {
	p := up(newEnv(t), services)
	d := openIn(t, p.Dir)
	d.see("1 Services")
	return d, p
}

// openOnFirst is openOn with the first service's own logs on show, and not the merged ones.
func openOnFirst(t *testing.T, services string) (*driver, *harness.Project) {
	d, p := openOn(t, services)
	d.unmerge()
	return d, p
}

func (d *driver) unmerge() {
	d.t.Helper()
	d.see("all services")
	d.press("m")
}

func openIn(t *testing.T, dir string) *driver {
	t.Helper()
	client := newClient("test")
	project, err := open(t.Context(), client, Options{Address: checkout.Address{Directory: dir}}, fault.Discard)
	if err == nil && project != nil {
		err = install.AnswerLinger(t.Context(), project.Checkout, false) // or some hosts would ask
	}
	if err != nil {
		t.Fatal(err)
	}
	d := &driver{t: t, screen: tcell.NewSimulationScreen(""), ended: make(chan struct{})}
	if err := d.screen.Init(); err != nil {
		t.Fatal(err)
	}
	d.screen.SetSize(80, 24)
	d.app = newApp(t.Context(), client, d.screen)
	d.app.copyOnHost = func(text string) string {
		d.clipboard.Store(text)
		return "the clipboard"
	}
	go func() {
		defer close(d.ended)
		if err := d.app.run(project); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		<-d.ended
		client.Close()
	})
	return d
}

// do runs f where the interface's state may be touched.
func (d *driver) do(f func()) { d.app.ui.QueueUpdateDraw(f) }

// press presses keys by the names that the help gives them.
func (d *driver) press(names ...string) {
	for _, name := range names {
		event := tcell.NewEventKey(tcell.KeyRune, []rune(strings.Replace(name, "Space", " ", 1))[0], 0)
		for key := range tcell.KeyNames {
			if named := tcell.NewEventKey(key, 0, 0); keyName(named) == name {
				event = named
			}
		}
		d.do(func() { d.app.press(event) })
	}
}

func (d *driver) write(typed string) { d.press(strings.Split(typed, "")...) }

func (d *driver) resize(width, height int) { d.do(func() { d.screen.SetSize(width, height) }) }

func (d *driver) text() string {
	var b strings.Builder
	d.app.ui.QueueUpdate(func() {
		columns, rows := d.screen.Size()
		for y := range rows {
			for x := 0; x < columns; {
				cell, _, width := d.screen.Get(x, y)
				b.WriteString(cell)
				x += width
			}
			b.WriteByte('\n')
		}
	})
	return b.String()
}

// await waits for the screen to pass a test, and shows it if it never does.
func (d *driver) await(what string, ok func(screen string) bool) {
	d.t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(d.text()); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("gave up waiting for %s on:\n%s", what, d.text())
		}
	}
}

// squeeze makes one space of many, so that tests need not know the width of columns.
func squeeze(s string) string { return strings.Join(strings.Fields(s), " ") }

func (d *driver) see(phrases ...string) {
	d.t.Helper()
	for _, phrase := range phrases {
		d.await(phrase, func(screen string) bool { return strings.Contains(squeeze(screen), phrase) })
	}
}

func (d *driver) miss(phrase string) {
	d.t.Helper()
	d.await("the end of "+phrase, func(screen string) bool { return !strings.Contains(squeeze(screen), phrase) })
}

// find returns where a phrase first appears.
func (d *driver) find(phrase string) (at image.Point) {
	d.t.Helper()
	d.await(phrase, func(screen string) bool {
		before, _, found := strings.Cut(screen, phrase)
		at = image.Pt(text.Plain(before[strings.LastIndexByte(before, '\n')+1:]).Width(), strings.Count(before, "\n"))
		return found
	})
	return at
}

func (d *driver) styleOf(phrase string) (style tcell.Style) {
	d.t.Helper()
	at := d.find(phrase)
	d.do(func() { _, style, _ = d.screen.Get(at.X, at.Y) })
	return style
}

func (d *driver) click(phrase string) {
	d.t.Helper()
	at := d.find(phrase)
	d.screen.InjectMouse(at.X, at.Y, tcell.ButtonPrimary, 0)
	d.screen.InjectMouse(at.X, at.Y, tcell.ButtonNone, 0)
}

// drag presses the mouse on one phrase and lets go on another.
func (d *driver) drag(from, to string) {
	d.t.Helper()
	start, end := d.find(from), d.find(to)
	d.screen.InjectMouse(start.X, start.Y, tcell.ButtonPrimary, 0)
	d.screen.InjectMouse(end.X, end.Y, tcell.ButtonPrimary, 0)
	d.screen.InjectMouse(end.X, end.Y, tcell.ButtonNone, 0)
}

// copied presses a key that copies, and returns the clipboard.
func (d *driver) copied(key string) string {
	d.t.Helper()
	d.press(key)
	d.see("to the clipboard")
	return d.clipboard.Load().(string)
}
