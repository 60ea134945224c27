package load

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"kranz/translate/config"
)

// decode fills in l.project from the composed tree.
func (l *loader) decode() error {
	d := l.fileDecoder(l.root.file)
	d.identity()
	d.ui(l.root.get("ui"))

	services, groups := l.names[servicesKey], l.names[groupsKey]
	if len(services.all)+len(groups.all) == 0 && !l.NoFile && !l.listsServices && !l.root.get(servicesKey).suspect && !l.root.get(groupsKey).suspect {
		l.lacks(l.root, "the project needs at least one service or action group")
	}
	ports, err := l.decodePorts(services.all)
	if err != nil {
		return err
	}
	p := l.project
	places := make([]place, len(services.all))
	for i, n := range services.all {
		places[i] = l.enterService(n, ports[i])
		p.Services = append(p.Services, places[i].service(n, ports[i]))
	}
	for _, n := range groups.all {
		p.Groups = append(p.Groups, l.enterOwner(n, l.final, nil).group(n))
	}
	p.Context = l.projectContext()
	l.link(places)
	probeContainers(p.Services)
	l.keepShellText()
	return nil
}

func (d decoder) identity() {
	p := d.project
	p.Format = d.root.file.Format
	if p.Title = d.word(d.root.get("project")); p.Title == "" {
		d.lacks(d.root, `"project" is required: it is the project's title`)
	}
	p.Version = d.text(d.root.get("version"))
	name := d.root.get("runtime").get("name")
	// Editors differ in how they store é, and the name must not.
	p.RuntimeName = cmp.Or(d.word(name), config.Slug(norm.NFC.String(p.Title)))
	if !config.ValidRuntimeName(p.RuntimeName) {
		d.failHint(name, "Try "+strconv.Quote(config.Slug(p.RuntimeName))+".",
			"runtime.name must be up to 63 lower-case letters, digits and _.- and start with a letter or digit")
	}
}

func (d decoder) ui(n *node) {
	theme, accent, background := n.get("theme"), n.get("accent"), n.get("background")
	ui := config.UI{Theme: config.ThemeName(d.word(theme)), Accent: d.word(accent), Background: d.word(background), ColorMode: d.enum(n.get("color_mode"))}
	themes := config.Themes()
	if ui.Theme != "" && !slices.Contains(themes, ui.Theme) {
		d.warn(theme.at, "unknown_theme", "theme %q is not one of %s, so the default look is used", ui.Theme, strings.Join(themes, ", "))
	}
	if ui.Accent != "" && !isColor(ui.Accent) {
		d.fail(accent, "accent must be a colour as #RRGGBB, not %q", ui.Accent)
	}
	if ui.Background != "terminal" && ui.Background != "theme" && !isColor(ui.Background) {
		d.fail(background, "background must be terminal, theme or #RRGGBB, not %q", ui.Background)
	}
	for _, key := range []string{"accent", "background"} {
		if written := n.child(key); written != nil && written.shape == null && !written.isUnset() {
			d.warn(written.keyAt, "no_effect", "%s has no value; an unquoted # starts a comment", key)
		}
	}
	d.logViewer(n)
	d.project.UI = ui
}

func (d decoder) logViewer(ui *node) {
	if logs := ui.get("logs"); logs.isSet() {
		d.warn(logs.keyAt, "no_effect", "ui.logs has no effect")
	}
}

func isColor(text string) bool {
	digits, ok := strings.CutPrefix(text, "#")
	_, err := strconv.ParseUint(digits, 16, 24)
	return ok && len(digits) == len("RRGGBB") && err == nil
}

func (p place) group(n *node) config.Group {
	p.checkName(n, "group")
	if p.names[servicesKey].final[n.key] != nil {
		p.lacks(n, "group %q has the name of a service", n.key)
	}
	g := config.Group{ID: n.owner.id, Name: n.key, Description: p.text(n.get("description")), Context: p.context, Actions: p.actions(n, config.GroupOwner, false)}
	if len(g.Actions) == 0 {
		p.lacks(n, "group %q has no actions", n.key)
	}
	return g
}
