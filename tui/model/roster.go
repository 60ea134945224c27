// Package model is the state of the terminal interface, with no widgets and no
// I/O: the list of services, the window onto a log, and an action's form.
package model

import (
	"maps"
	"slices"

	"kranz/units/lists"
	"kranz/units/plan"
	"kranz/units/report"
)

// Kind is what a row stands for.
type Kind int

// The kinds of row. The zero Row, of an empty list, is NoRow.
const (
	NoRow Kind = iota
	ServiceRow
	ActionRow
	GroupRow
	TagRow
	// MergedRow is in no list: it stands for the services whose logs are merged.
	MergedRow
)

// Key identifies a row from one snapshot to the next.
type Key struct {
	Kind Kind
	// Name is a service's, group's or tag's, or an action's id.
	Name string
	// Parent names the row that it is listed under.
	Parent string
}

// Row is one line of the list.
type Row struct {
	Key
	// Services are the row's service, or those with its tag.
	Services []*report.Service
	// Actions are the row's action, or those that it owns.
	Actions              []*report.Action
	Expandable, Expanded bool
}

// Streams names the services or actions whose output is the row's.
func (r Row) Streams() []string {
	if r.Kind == ServiceRow || r.Kind == TagRow || r.Kind == MergedRow {
		return Names(r.Services)
	}
	return lists.Map(r.Actions, func(a *report.Action) string { return a.ID })
}

// Run returns the number of the latest run of the row's service or action, or 0.
func (r Row) Run() int {
	switch r.Kind {
	case ServiceRow:
		return r.Services[0].State.Run
	case ActionRow:
		return r.Actions[0].State.Run
	}
	return 0
}

// Roster is the list of services or tags, with its cursor and check marks.
type Roster struct {
	Rows []Row
	// Cursor is the index of the focused row.
	Cursor int
	ByTag  bool

	snapshot *report.Snapshot
	byName   map[string]*report.Service
	checked  map[string]bool
	expanded map[Key]bool
	// all are the services in file order.
	all []*report.Service
}

// NewRoster returns an empty roster.
func NewRoster() *Roster {
	return &Roster{snapshot: &report.Snapshot{}, checked: map[string]bool{}, expanded: map[Key]bool{}}
}

// Update takes in a snapshot. The cursor stays on its row if that is still there.
func (r *Roster) Update(s *report.Snapshot) {
	r.snapshot, r.byName = s, make(map[string]*report.Service, len(s.Services))
	r.all = make([]*report.Service, len(s.Services))
	for i := range s.Services {
		r.all[i] = &s.Services[i]
		r.byName[s.Services[i].Name] = &s.Services[i]
	}
	maps.DeleteFunc(r.checked, func(name string, _ bool) bool { return r.byName[name] == nil })
	r.rebuild()
}

func (r *Roster) rebuild() {
	focused := r.Focused().Key
	r.Rows = nil
	if r.ByTag {
		r.listTags()
	} else {
		r.listServices()
	}
	r.focus(focused)
}

func (r *Roster) listServices() {
	owned := map[string][]*report.Action{}
	for i, a := range r.snapshot.Actions {
		owned[a.Owner] = append(owned[a.Owner], &r.snapshot.Actions[i])
	}
	addOwner := func(row Row) {
		row.Actions = owned[row.Name]
		r.add(row, lists.Map(row.Actions, func(a *report.Action) Row {
			return Row{Key: Key{ActionRow, a.ID, row.Name}, Actions: []*report.Action{a}}
		}))
	}
	for _, s := range r.snapshot.Services {
		addOwner(r.serviceRow(s.Name, ""))
	}
	for _, g := range r.snapshot.Project.Groups {
		addOwner(Row{Key: Key{Kind: GroupRow, Name: g.Name}})
	}
}

func (r *Roster) listTags() {
	tags := plan.Tags(r.snapshot.Project)
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		row := Row{Key: Key{Kind: TagRow, Name: tag}, Services: lists.Map(tags[tag], r.Service)}
		r.add(row, lists.Map(tags[tag], func(name string) Row { return r.serviceRow(name, tag) }))
	}
}

func (r *Roster) serviceRow(name, parent string) Row {
	return Row{Key: Key{ServiceRow, name, parent}, Services: []*report.Service{r.byName[name]}}
}

func (r *Roster) add(row Row, children []Row) {
	row.Expandable, row.Expanded = len(children) > 0, r.expanded[row.Key]
	if r.Rows = append(r.Rows, row); row.Expanded {
		r.Rows = append(r.Rows, children...)
	}
}

func (r *Roster) focus(key Key) {
	if at := slices.IndexFunc(r.Rows, func(row Row) bool { return row.Key == key }); at >= 0 {
		r.Cursor = at
	}
	r.Move(0)
}

// Focused returns the row under the cursor.
func (r *Roster) Focused() Row {
	if r.Cursor >= len(r.Rows) {
		return Row{}
	}
	return r.Rows[r.Cursor]
}

// Move moves the cursor, as far as the list goes.
func (r *Roster) Move(rows int) { r.Cursor = max(0, min(r.Cursor+rows, len(r.Rows)-1)) }

// ToggleTags switches between services and tags.
func (r *Roster) ToggleTags() {
	r.ByTag, r.Cursor, r.Rows = !r.ByTag, 0, nil
	r.rebuild()
}

// Expand opens or closes the focused row. Closing a child closes its parent.
func (r *Roster) Expand(open bool) {
	for !open && r.Focused().Parent != "" {
		r.Cursor--
	}
	r.expanded[r.Focused().Key] = open
	r.rebuild()
}

// ShowAction puts the cursor on an action.
func (r *Roster) ShowAction(id string) {
	for _, a := range r.snapshot.Actions {
		if a.ID == id {
			r.ByTag = false
			r.expanded[Key{Kind: ServiceRow, Name: a.Owner}], r.expanded[Key{Kind: GroupRow, Name: a.Owner}] = true, true
			r.rebuild()
			r.focus(Key{ActionRow, id, a.Owner})
		}
	}
}

// ShowTrouble puts the cursor where a service's trouble can be read: on the
// service, or on the prerequisite that failed it.
func (r *Roster) ShowTrouble(s *report.Service) {
	if r.ByTag {
		r.ToggleTags()
	}
	r.focus(Key{Kind: ServiceRow, Name: s.Name})
	if cause := s.State.Cause; cause != nil {
		r.ShowAction(cause.Action)
	}
}

// ShowFirstServer puts the cursor on the first service that is no task, if there is one.
func (r *Roster) ShowFirstServer() {
	if at := slices.IndexFunc(r.all, func(s *report.Service) bool { return !s.Definition.IsTask() }); at >= 0 {
		r.focus(Key{Kind: ServiceRow, Name: r.all[at].Name})
	}
}

// NextTrouble shows the gravest trouble or, if the cursor is on one, the next.
// It reports whether there is any.
func (r *Roster) NextTrouble() bool {
	troubled := Troubled(r.Services())
	focused := r.Focused().Name
	at := -1
	for i, s := range troubled {
		if s.Name == focused || s.State.Cause != nil && s.State.Cause.Action == focused {
			at = i
		}
	}
	if len(troubled) > 0 {
		r.ShowTrouble(troubled[(at+1)%len(troubled)])
	}
	return len(troubled) > 0
}

// Checked returns the checked ones among some services.
func (r *Roster) Checked(services []*report.Service) []*report.Service {
	return lists.Filter(services, func(s *report.Service) bool { return r.checked[s.Name] })
}

// ToggleCheck checks the services of the focused row, or unchecks them if they all are.
func (r *Roster) ToggleCheck() {
	services := r.Focused().Services
	on := len(r.Checked(services)) < len(services)
	for _, s := range services {
		r.checked[s.Name] = on
	}
}

// ToggleAll checks every enabled service, or none if they all are.
func (r *Roster) ToggleAll() {
	enabled := lists.Filter(r.Services(), func(s *report.Service) bool { return !s.Definition.Disabled })
	on := len(r.Checked(enabled)) < len(enabled)
	clear(r.checked)
	for _, s := range enabled {
		r.checked[s.Name] = on
	}
}

// Services returns every service, in file order.
func (r *Roster) Services() []*report.Service { return r.all }

// Service returns the service with this name, or nil.
func (r *Roster) Service(name string) *report.Service { return r.byName[name] }

// Targets returns what an operation acts on: the checked services, or else those of the focused row.
func (r *Roster) Targets() []*report.Service {
	if checked := r.Checked(r.all); len(checked) > 0 {
		return checked
	}
	return r.Focused().Services
}

// Merged returns a row for the checked services, or else for all.
func (r *Roster) Merged() Row {
	if checked := r.Checked(r.all); len(checked) > 0 {
		return Row{Key: Key{Kind: MergedRow, Name: Naming(Names(checked))}, Services: checked}
	}
	return Row{Key: Key{Kind: MergedRow, Name: "all services"}, Services: r.all}
}

// Reveal returns the first row to show so that the cursor is among height rows,
// moving as little as it can from top.
func Reveal(top, cursor, height, total int) int {
	return max(0, min(max(top, cursor-height+1), cursor, total-height))
}
