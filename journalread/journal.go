package journalread

import (
	"time"

	"kranz/units/output/diagnose"
)

// Journal says where entries are written and where they are read back.
type Journal struct {
	// Dir is the directory for journalctl -D. Empty means the host's journal.
	Dir string `json:"dir,omitempty"`
	// Socket is the path of journald's native socket.
	Socket string `json:"socket"`
	// OverflowDir and OverflowSocket, if set, are the same for a second journal,
	// which takes the output of a service that has spent its share of the first.
	// Reads cover both. The directory must be for this alone, and need not exist.
	OverflowDir    string `json:"overflow_dir,omitempty"`
	OverflowSocket string `json:"overflow_socket,omitempty"`
}

// Overflow returns the overflow journal by itself.
func (j Journal) Overflow() Journal { return Journal{Dir: j.OverflowDir, Socket: j.OverflowSocket} }

// Origin identifies one run of a service or action.
type Origin struct {
	// Checkout is the stable id of the checkout.
	Checkout string `json:"checkout"`
	// Runtime is the name that the checkout runs under.
	Runtime string `json:"runtime"`
	// Target is the stable key of the service or action, made of [a-z0-9-].
	Target string `json:"target"`
	// Name is what users call the target. It may be any text.
	Name string `json:"name"`
	// Unit is the systemd unit under which journalctl and systemctl show the lines.
	Unit string `json:"unit"`
	// Run counts the target's starts, from 1.
	Run int `json:"run"`
}

// The sources of a line.
const (
	Stdout = "stdout"
	Stderr = "stderr"
	// Kranz marks lifecycle notes and announcements of missing output.
	Kranz = "kranz"
)

// MaxLine is the length in bytes past which a line is split.
const MaxLine = 64 << 10

// Line is one line of a run's output.
type Line struct {
	Target string
	Run    int
	// Source is Stdout, Stderr or Kranz.
	Source string
	// Sequence rises within a run, across its sources.
	Sequence uint64
	Time     time.Time
	// Place is where the journal has it. It is zero in the announcement of a missing run.
	Place Place
	// Text holds the bytes as written, without the newline.
	Text  string
	Level diagnose.Level
	// Begins is set on the first line of an error.
	Begins bool
	// Context is set on a line that is there only for Query.Context.
	Context bool
	// Split reports that the line was cut at MaxLine and continues in the
	// next one from the same source.
	Split bool
	// Lost marks a line that no one wrote: it announces missing output.
	Lost bool
}
