package record

// This file has the transitions that only a detached service makes.

// Answer is what one attempt of a status command says about a resource.
type Answer int

// The answers.
const (
	NoAnswer Answer = iota
	AnswerUp
	AnswerDown
)

// Stage is a stretch of a detached service's life in which its status command means the same.
type Stage struct {
	Run         int
	Fingerprint string
	Up          bool
	// Busy says that a start or a stop is under way, so that the answer means nothing.
	Busy bool
}

// Stage returns the record's stage.
func (r *Record) Stage() Stage {
	busy := r.Coming() || r.State == Stopping || r.Live() && !r.HasResource()
	return Stage{Run: r.RunNumber(), Fingerprint: r.Fingerprint, Up: r.HasResource(), Busy: busy}
}

// startCommandEnded handles the end of a start command, which is not the end of its service.
func (m *machine) startCommandEnded(e Ending) {
	m.Run.ExitCode = &e.Code
	cause := e.cause(m.Rules.SuccessCodes)
	switch {
	case m.timedOut(e) != nil:
		m.end(Failed, e.At, m.timedOut(e))
	case m.State == Stopping:
		m.end(Stopped, e.At, nil, "stopped while starting")
	case cause != nil:
		m.end(Failed, e.At, cause)
	default:
		m.Resource = ResourceStarted
		m.MainExit = nil
		m.Run.PID = 0
		m.Run.ExitCode = nil
		m.updateReady("")
	}
}

func (m *machine) resourceFound(ResourceFound) { m.adopt("was up already") }

// adopt turns the request into a run whose resource exists already.
func (m *machine) adopt(note string) {
	m.begin()
	m.confirm()
	m.note(note)
}

func (m *machine) confirm() {
	m.Resource = ResourceConfirmed
	m.updateReady("")
}

func (m *machine) statusAnswered(e StatusAnswered) {
	if m.Stage() != e.Asked || e.Asked.Busy {
		return
	}
	if e.Answer == NoAnswer {
		if e.Persistent && !m.StatusUnanswered && m.Live() {
			m.note("its status command gives no answer: " + e.Detail)
		}
		m.StatusUnanswered = m.StatusUnanswered || e.Persistent
		return
	}
	m.StatusUnanswered = false
	switch {
	case e.Answer == AnswerUp && !m.HasResource():
		m.queue(m.unrequested(External))
		m.adopt("was found running")
	case e.Answer == AnswerUp:
		m.confirm()
	case m.Resource == ResourceConfirmed:
		m.fail(Cause{Type: Lost, Message: "has stopped, its status command says"})
	case m.HasResource() && e.Persistent:
		// Only then: a resource may take a moment to show after its start command has ended.
		m.fail(Cause{Type: StartFailed, Message: "did not come up: its start command succeeded, but its status command says that it is stopped"})
	}
}
