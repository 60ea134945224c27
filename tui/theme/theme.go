// Package theme turns the ui keys of a project and of the personal settings into styles.
package theme

import (
	"cmp"
	"os"

	"github.com/gdamore/tcell/v2"

	"kranz/translate/config"
)

// Theme is the styles of the interface. Colours that they leave unset are filled in by Paint.
type Theme struct {
	Normal, Bold, Muted, Accent, Good, Busy, Bad tcell.Style
	// Adaptive says that the styles would differ on a light terminal.
	Adaptive bool

	foreground, background tcell.Color
	monochrome             bool
}

// palette is a named theme, as 0xRRGGBB.
type palette struct{ background, foreground, accent, good, busy, bad int32 }

func paletteOf(name string) (p palette, known bool) {
	p, known = map[string]palette{
		"tokyo-night":      {0x1a1b26, 0xc0caf5, 0x7aa2f7, 0x9ece6a, 0xe0af68, 0xf7768e},
		"dracula":          {0x282a36, 0xf8f8f2, 0xbd93f9, 0x50fa7b, 0xf1fa8c, 0xff5555},
		"nord":             {0x2e3440, 0xd8dee9, 0x88c0d0, 0xa3be8c, 0xebcb8b, 0xbf616a},
		"gruvbox-dark":     {0x282828, 0xebdbb2, 0x83a598, 0xb8bb26, 0xfabd2f, 0xfb4934},
		"catppuccin-mocha": {0x1e1e2e, 0xcdd6f4, 0x89b4fa, 0xa6e3a1, 0xf9e2af, 0xf38ba8},
		"solarized-dark":   {0x002b36, 0x93a1a1, 0x268bd2, 0x859900, 0xb58900, 0xdc322f},
		"solarized-light":  {0xfdf6e3, 0x586e75, 0x268bd2, 0x859900, 0xb58900, 0xdc322f},
		"high-contrast":    {0x000000, 0xffffff, 0x00ffff, 0x00ff00, 0xffff00, 0xff5f5f},
		"kranz":            {0x14181f, 0xd6dde6, 0x3cb8f0, 0x52d68a, 0xf2c14e, 0xf4737f},
		"rose-pine":        {0x191724, 0xe0def4, 0xc4a7e7, 0x9ccfd8, 0xf6c177, 0xeb6f92},
		"monokai":          {0x272822, 0xf8f8f2, 0x66d9ef, 0xa6e22e, 0xe6db74, 0xf92672},
		"everforest":       {0x2d353b, 0xd3c6aa, 0x7fbbb3, 0xa7c080, 0xdbbc7f, 0xe67e80},
		"one-dark":         {0x282c34, 0xabb2bf, 0x61afef, 0x98c379, 0xe5c07b, 0xe06c75},
		"github-dark":      {0x0d1117, 0xe6edf3, 0x58a6ff, 0x3fb950, 0xd29922, 0xf85149},
		"ocean":            {0x0a1622, 0xdcecf5, 0x38bde8, 0x5cd6a0, 0xf0cc6a, 0xf57d8f},
		"forest":           {0x161d18, 0xe4ebe2, 0x5fc48c, 0x9bdc7c, 0xe8c868, 0xf0807c},
		"amber":            {0x1a1307, 0xf7e0b0, 0xffb000, 0x8ad064, 0xf5d880, 0xf5655a},
		"github-light":     {0xffffff, 0x1f2328, 0x0969da, 0x1a7f37, 0x9a6700, 0xd1242f},
		"cream":            {0xf7f1e3, 0x33291f, 0xa35a10, 0x3a7d44, 0x946c00, 0xb83232},
	}[config.ThemeName(name)]
	return p, known
}

// New returns the theme that the keys ask for. Each personal key beats the
// project's. Terminal is the terminal's own background, or the default colour if that is unknown.
func New(project, personal config.UI, terminal tcell.Color) Theme {
	t := Theme{monochrome: os.Getenv("NO_COLOR") != ""}
	p, named := paletteOf(cmp.Or(personal.Theme, project.Theme))
	mode := cmp.Or(personal.ColorMode, project.ColorMode, "auto")
	light := mode == "light" || mode == "auto" && isLight(terminal)
	background := cmp.Or(personal.Background, project.Background)
	if named && background == "theme" {
		t.background = tcell.NewHexColor(p.background)
	} else {
		t.background = parseColor(background)
	}
	if t.background != tcell.ColorDefault {
		light = isLight(t.background)
		t.foreground = tcell.NewHexColor(0xe4e4e4)
		if light {
			t.foreground = tcell.NewHexColor(0x1c1c1c)
		}
		if named && light == isLight(tcell.NewHexColor(p.background)) {
			t.foreground = tcell.NewHexColor(p.foreground)
		}
	}

	madeForDark := named && !isLight(tcell.NewHexColor(p.background))
	t.Adaptive = madeForDark && mode == "auto" && t.background == tcell.ColorDefault && !t.monochrome

	tone := func(own int32, standard tcell.Color) tcell.Style {
		if !named {
			return t.Normal.Foreground(standard)
		}
		if light && madeForDark {
			own = own >> 1 & 0x7f7f7f // half as bright, or it could not be read
		}
		return t.Normal.Foreground(tcell.NewHexColor(own))
	}
	t.Bold, t.Muted = t.Normal.Bold(true), t.Normal.Dim(true)
	t.Accent, t.Good = tone(p.accent, tcell.ColorTeal), tone(p.good, tcell.ColorGreen)
	t.Busy, t.Bad = tone(p.busy, tcell.ColorOlive), tone(p.bad, tcell.ColorMaroon)
	if accent := parseColor(cmp.Or(personal.Accent, project.Accent)); accent != tcell.ColorDefault {
		t.Accent = t.Normal.Foreground(accent)
	}
	return t
}

// Paint returns a style as the screen should get it.
func (t Theme) Paint(style tcell.Style) tcell.Style {
	if t.monochrome {
		return style.Foreground(tcell.ColorDefault).Background(tcell.ColorDefault)
	}
	foreground, background, _ := style.Decompose()
	return style.Foreground(cmp.Or(foreground, t.foreground)).Background(cmp.Or(background, t.background))
}

// parseColor reads #RRGGBB. Anything else is the terminal's default.
func parseColor(s string) tcell.Color {
	if len(s) != len("#RRGGBB") || s[0] != '#' {
		return tcell.ColorDefault
	}
	return tcell.GetColor(s)
}

func isLight(c tcell.Color) bool {
	r, g, b := c.RGB()
	return 299*r+587*g+114*b > 128_000
}
