package assess

import (
	"fmt"
	"time"

	"kranz/units/fault"
	"kranz/units/plan"
	"kranz/units/record"
)

// withPhase corrects a judgement of a service's code by how the service itself is doing.
func (j Judgement) withPhase(r *record.Record, a Assessment) Judgement {
	if !r.Live() {
		j = Judgement{Unloaded: j.Unloaded} // how its run ended says more than what it printed before
	}
	switch {
	case a.Down(), a.Reason.Kind == Obstacle && len(j.Errors) > 0:
		j.Verdict = Broken
	case a.Changing() && j.Verdict != Broken:
		j.Verdict = Unconfirmed
	case !r.Live():
		j.Verdict = NotReloaded
	}
	return j
}

// WithEdit corrects the next step of a service whose trouble an edit may have mended already, if it has not loaded that edit.
func (a Assessment) WithEdit(s *plan.Service, step fault.Text) fault.Text {
	switch {
	case a.Code.Unloaded == "":
		return step
	case a.Severity == Failed:
		return fault.Textf("%s has changed since it started, and it does not reload by itself. %v", a.Code.Unloaded, step)
	case a.Code.Lead != nil && a.Code.Lead.Changed:
		return CodeStep(s, a.Code)
	}
	return step
}

// CodeStep names what to do about the verdict on a service that is up, or is empty if that is clean.
func CodeStep(s *plan.Service, j Judgement) fault.Text {
	check := fault.Try(fault.Check, s.Name())
	restart := fault.Try(fault.Restart, s.Name())
	dismiss := fault.Try(fault.LogsClear, s.Name())
	lead := j.Lead
	if lead != nil && lead.Request.Method == "GET" {
		check.Path = lead.Request.Path
	}
	switch {
	case j.StillBusy && j.Verdict != Broken:
		return fault.Textf("It is still busy after the edit; %v asks again.", check)
	case j.Verdict == NotReloaded && lead == nil:
		return fault.Textf("If it should have noticed %s, it does not watch that file: %v.", j.Unloaded, restart)
	case lead == nil:
		return fault.Text{}
	case j.Verdict == Clean || j.Verdict == NotReloaded:
		return fault.Textf("None names a file of the project. %v dismisses them.", dismiss)
	case lead.Changed && j.Unloaded != "" && check.Path != "":
		return fault.Textf("%v shows whether it is mended. If it does not reload by itself, first %v.", check, restart)
	case lead.Changed && j.Unloaded != "":
		return fault.Textf("The error may be mended, but %s has not reloaded since %s changed: %v.", s.Name(), j.Unloaded, restart)
	case j.Verdict == Broken && lead.OfLoad && j.Unloaded != "":
		return fault.Textf("Fix it, then %v. It has not reloaded since %s changed: if that was the fix, %v.", check, j.Unloaded, restart)
	case j.Verdict == Broken && lead.Request.Path == "" && !j.LostPort:
		return fault.Textf("Fix it, then %v. If the error does no harm, %v dismisses it.", check, dismiss)
	case j.Verdict == Broken:
		return fault.Textf("Fix it, then %v.", check)
	case check.Path != "":
		return fault.Textf("%v shows whether it is mended.", check)
	case lead.Request.Path != "":
		return fault.Textf("Repeat %s %s to see whether it is mended.", lead.Request.Method, lead.Request.Path)
	}
	return fault.Textf("Nothing shows whether it is mended. Repeat what caused it, and if it does not come again, %v dismisses it.", dismiss)
}

// Troubles names each thing that is wrong with the service itself. A name lasts as long as its
// trouble does, and is new if the trouble comes again after an attempt to mend it.
func (a Assessment) Troubles() []string {
	var names []string
	if a.down != "" {
		names = append(names, a.down)
	}
	for _, p := range a.Code.Standing() {
		// Each run of a loop prints its errors anew, and forgets those that name no file.
		switch {
		case a.Reason.Kind != Loop:
			names = append(names, fmt.Sprint("error ", p.FirstAt.UnixMicro(), " ", p.Key))
		case len(p.Files) > 0:
			names = append(names, a.down+" "+p.Key)
		default:
			names = append(names, a.down)
		}
	}
	return names
}

// downName is the name among Troubles of a loop, a failure or a crash. One that a dependency blocks has none of its own.
func downName(r *record.Record, a Assessment, now time.Time) string {
	switch {
	case r.Looping():
		return fmt.Sprint(r.Loop.Kind(), " loop ", r.StartRequestedAt.UnixMicro())
	case a.Phase == record.PhaseUnhealthy && a.Code.Lead != nil && a.Code.Lead.OfLoad:
		return "" // it is the error of its load that has closed its port
	case a.Severity == Failed, a.Severity == BlockedByPrerequisite, a.Phase == record.PhaseUnhealthy:
		return fmt.Sprint(a.Phase, " ", r.RunNumber())
	case r.Active() && r.CrashedLately(now):
		return fmt.Sprint("crash ", r.CrashedAt.UnixMicro())
	}
	return ""
}
