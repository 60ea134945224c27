package theme

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gdamore/tcell/v2"

	"kranz/translate/config"
)

func TestTextIsReadableOnItsBackground(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	for _, name := range []string{"", "unknown", "nord", "solarized-light"} {
		for _, background := range []string{"terminal", "theme", "#ffffff", "#000000"} {
			look := New(config.UI{Theme: name, Background: background}, config.UI{}, tcell.ColorDefault)
			fg, bg, _ := look.Paint(look.Normal).Decompose()
			if own := bg == tcell.ColorDefault; own != (fg == tcell.ColorDefault) || !own && isLight(fg) == isLight(bg) {
				t.Errorf("%q on %s gives %v on %v", name, background, fg, bg)
			}
		}
	}
}

func TestADarkThemeIsDarkenedOnALightTerminalUnlessTheModeIsSet(t *testing.T) {
	t.Setenv("NO_COLOR", "")
	for _, c := range []struct {
		mode     string
		terminal tcell.Color
		pale     bool
	}{
		{"", tcell.ColorWhite, false},
		{"auto", tcell.ColorBlack, true},
		{"auto", tcell.ColorDefault, true},
		{"dark", tcell.ColorWhite, true},
		{"light", tcell.ColorBlack, false},
	} {
		yellow, _, _ := New(config.UI{Theme: "dracula", ColorMode: c.mode}, config.UI{}, c.terminal).Busy.Decompose()
		if isLight(yellow) != c.pale {
			t.Errorf("mode %q on %v gives %v", c.mode, c.terminal, yellow)
		}
	}
}

func TestPersonal(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	if ui, err := Personal(); ui != (config.UI{}) || err != nil {
		t.Errorf("with no file: %+v, %v", ui, err)
	}
	if err := os.Mkdir(filepath.Join(dir, "kranz"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		file, fault string
		want        config.UI
	}{
		{"", "", config.UI{}},
		{"\ufeffui:\r\n  theme: nord\r\n", "", config.UI{Theme: "nord"}},
		{"theme: nord\nbackground: theme", "", config.UI{Theme: "nord", Background: "theme"}},
		{"theme: neon\naccent: '#010203'", `theme "neon"`, config.UI{Accent: "#010203"}},
		{"accent: blue", `accent "blue"`, config.UI{}},
		{"ui: [", "settings.yaml", config.UI{}},
	} {
		if err := os.WriteFile(filepath.Join(dir, "kranz", "settings.yaml"), []byte(c.file), 0o600); err != nil {
			t.Fatal(err)
		}
		if ui, err := Personal(); ui != c.want || (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%q gives %+v, %v", c.file, ui, err)
		}
	}
}

func TestEveryNameThatLoadsHasAPalette(t *testing.T) {
	for _, name := range append(config.Themes(), "default", " Rose-Pine ") {
		p, known := paletteOf(name)
		if !known || isLight(tcell.NewHexColor(p.background)) == isLight(tcell.NewHexColor(p.foreground)) {
			t.Errorf("%q has no readable palette: %x", name, p)
		}
	}
}
