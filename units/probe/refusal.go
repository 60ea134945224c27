package probe

import (
	"slices"
	"strings"
)

// IsRefusalLine reports whether an error of one line is only a server's note that it
// has turned away a probe for one of the paths, as it should until it is ready.
func IsRefusalLine(line string, paths []string) bool {
	// Django logs the reason besides the access line.
	path, explained := strings.CutPrefix(line, "Service Unavailable: ")
	return explained && slices.Contains(paths, path) || IsAccessLine(line, paths)
}
