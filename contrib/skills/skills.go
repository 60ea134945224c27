// Package skills holds the agent skills that kranz ships, in the Agent Skills format.
// Its directory is also the root of the Claude Code plugin.
package skills

import "embed"

// Files has one directory for each skill, with its SKILL.md.
//
//go:embed kranz-services
var Files embed.FS
