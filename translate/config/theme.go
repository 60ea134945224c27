package config

import "strings"

// Themes returns the names of the built-in themes.
func Themes() []string {
	return []string{
		"kranz", "tokyo-night", "dracula", "nord", "gruvbox-dark", "catppuccin-mocha", "rose-pine", "solarized-dark", "monokai",
		"everforest", "one-dark", "github-dark", "ocean", "forest", "amber", "high-contrast", "github-light", "solarized-light", "cream",
	}
}

// ThemeName returns a theme's name as Themes spells it.
func ThemeName(written string) string {
	name := strings.ToLower(strings.TrimSpace(written))
	if name == "default" {
		return "kranz"
	}
	return name
}
