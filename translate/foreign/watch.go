package foreign

import (
	"path"
	"strings"

	"go.yaml.in/yaml/v4"
)

// watch turns watched directories and their filters into glob patterns.
func (s *section) watch() *yaml.Node {
	paths, ignore := s.list(s.source), s.list(s.source)
	// Without Process Compose's own exclusions, a build would restart what it builds.
	var usual []string
	if !s.holds(s.flag("disable_default_excludes")) {
		usual = []string{"{.direnv,.gradle,.idea,.next,.nuxt,.venv,.vscode,__pycache__,bin,build,dist,result,target,vendor,venv}/**", "*.{log,tmp}"}
	}
	for _, item := range s.items("paths") {
		if item.Kind == yaml.ScalarNode {
			item = s.single("path", item)
		}
		entry := s.nested("paths", item)
		root := entry.text("path")
		if root == nil {
			s.fail(item, "", "%s is missing", entry.name("path"))
			continue
		}
		include := entry.texts("include")
		if len(include) == 0 {
			paths.Content = append(paths.Content, s.str(root, path.Join(root.Value, "**")))
		}
		for _, filter := range include {
			paths.Content = append(paths.Content, s.str(filter, below(root.Value, filter.Value)))
		}
		for _, filter := range usual {
			ignore.Content = append(ignore.Content, s.str(root, path.Join(root.Value, "**", filter)))
		}
		for _, filter := range entry.texts("exclude") {
			// A trailing /** matches the file itself as well as what a directory holds.
			ignore.Content = append(ignore.Content, s.str(filter, strings.TrimSuffix(below(root.Value, filter.Value), "/**")+"/**"))
		}
	}
	if len(paths.Content) == 0 {
		return nil
	}
	out := s.single("paths", paths)
	s.put(out, "ignore", ignore)
	s.put(out, "debounce", s.text("debounce"))
	return out
}

// below roots a filter. One with no slash matches a name at any depth.
func below(root, filter string) string {
	if strings.Contains(filter, "/") {
		return path.Join(root, filter)
	}
	return path.Join(root, "**", filter)
}
