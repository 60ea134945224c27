package theme

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gdamore/tcell/v2"
	"go.yaml.in/yaml/v4"

	"kranz/translate/config"
)

// Personal reads $XDG_CONFIG_HOME/kranz/settings.yaml, where the keys stand under
// ui or at the top. An error is a diagnostic: the keys that are sound still apply.
func Personal() (config.UI, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return config.UI{}, nil // no home, so no settings
	}
	path := filepath.Join(dir, "kranz", "settings.yaml")
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return config.UI{}, nil
	} else if err != nil {
		return config.UI{}, err
	}
	if data, err = config.Text(path, data); err != nil {
		return config.UI{}, err
	}
	var file struct {
		Top config.UI `yaml:",inline"`
		UI  config.UI `yaml:"ui"`
	}
	if err := yaml.Unmarshal(data, &file); err != nil {
		return config.UI{}, fmt.Errorf("%s: %w", path, err)
	}

	var faults []error
	check := func(key, value, want string, sound func(string) bool) string {
		if value == "" || sound(value) {
			return value
		}
		faults = append(faults, fmt.Errorf("%s: %s %q is not %s, so it is ignored", path, key, value, want))
		return ""
	}
	isColor := func(s string) bool { return parseColor(s) != tcell.ColorDefault }
	ui := config.UI{
		Theme: check("theme", cmp.Or(file.UI.Theme, file.Top.Theme), "a built-in theme",
			func(s string) bool { _, known := paletteOf(s); return known }),
		Accent: check("accent", cmp.Or(file.UI.Accent, file.Top.Accent), "#RRGGBB", isColor),
		Background: check("background", cmp.Or(file.UI.Background, file.Top.Background), "terminal, theme or #RRGGBB",
			func(s string) bool { return s == "terminal" || s == "theme" || isColor(s) }),
		ColorMode: check("color_mode", cmp.Or(file.UI.ColorMode, file.Top.ColorMode), "auto, dark or light",
			func(s string) bool { return s == "auto" || s == "dark" || s == "light" }),
	}
	return ui, errors.Join(faults...)
}
