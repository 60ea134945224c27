package record

// Effect is I/O that a transition calls for. Package live carries it out.
type Effect interface{ effect() }

type (
	// SaveSpec stores the launch spec that came with the event.
	SaveSpec struct{}
	// OpenStream makes the stream of a run's output, unless it exists.
	OpenStream struct{ Run int }
	// Note adds a line of kranz's own to a run's output.
	Note struct {
		Run  int
		Text string
	}
	// CloseStream ends a run's output with some notes.
	CloseStream struct {
		Run   int
		Notes []string
		// Failed says that the first note is the cause of a failure.
		Failed bool
	}
	// DropEnding removes what the hooks of an earlier run left half written.
	DropEnding struct{}
	// SaveRun writes a run's summary to the lasting state.
	SaveRun struct{ Run Run }
	// SaveOutput writes the totals of a run that is no longer the latest to the lasting state.
	SaveOutput OutputDrained
	// SaveChange appends a change to the lasting state.
	SaveChange struct{ Change Change }
)

func (SaveSpec) effect()    {}
func (OpenStream) effect()  {}
func (Note) effect()        {}
func (CloseStream) effect() {}
func (DropEnding) effect()  {}
func (SaveRun) effect()     {}
func (SaveOutput) effect()  {}
func (SaveChange) effect()  {}
