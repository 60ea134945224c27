// Package monitor is the one resident process of a runtime. It relays output to
// the journal, runs probes, detects ports, samples metrics, watches files and
// revives launchers that were killed. It owns no process and serves no client:
// all that it knows is in the runtime's files, so it can be killed at any time.
// It sleeps when nothing is due, and keeps no connection to systemd, which
// would send it a signal for every change of every unit.
package monitor

import (
	"context"
	"errors"
	"log"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"

	"kranz/translate"
	"kranz/units"
	"kranz/units/filewatch"
	"kranz/units/live"
	"kranz/units/relay"
)

// monitor's fields belong to the goroutine of Run, but for the mailbox.
type monitor struct {
	rt    *live.Runtime
	relay *relay.Relay
	mail  *mailbox
	// unflushed names the targets whose history may not be on the disk yet.
	unflushed *mailbox
	// tasks are the goroutines that must end before the monitor does.
	tasks sync.WaitGroup

	// runs are the live runs that are being looked after, by target key.
	runs map[string]*supervisor
	// observers follow the status commands of detached services, by target key.
	observers map[string]*observer
	// observed holds the keys of the configured services that have a status command.
	observed map[string]bool
	// audits holds the keys for which a check against systemd is pending.
	audits map[string]bool
	// auditing keeps a thousand audits from being a thousand connections.
	auditing sync.Mutex
	ending   bool

	files   *filewatch.Watcher
	watches map[string]watch
}

// Run is the monitor. It returns when ctx ends, having relayed all output so far.
func Run(ctx context.Context, rt *live.Runtime) error {
	// The heap is small and mostly garbage; the default would let it sit at 4 MB.
	debug.SetGCPercent(50)
	// It mostly waits, and each processor would have caches and collectors of its own.
	runtime.GOMAXPROCS(1)
	rt.Warn = func(message string) { log.Print(message) }
	rt.Patience = ctx.Done()
	m := &monitor{
		rt: rt, mail: newMailbox(), unflushed: newMailbox(), files: filewatch.New(),
		runs: map[string]*supervisor{}, observers: map[string]*observer{}, audits: map[string]bool{}, watches: map[string]watch{},
	}
	var err error
	m.relay, err = relay.New(relay.Options{Journal: rt.Journal, BudgetFile: rt.Home().BudgetFile(), OnLine: m.lineWatcher, OnEnd: m.drained})
	if err != nil {
		return err
	}
	stopListening, err := rt.Listen(m.mail.post)
	if err != nil {
		return err
	}
	defer stopListening()
	if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
		return err
	}

	m.syncStreams()
	m.mail.post(live.Message{Topic: live.ConfigChanged})
	for _, key := range rt.Keys() {
		m.mail.post(live.Message{Topic: live.TargetChanged, Name: key})
		m.mail.post(live.Message{Topic: auditDue, Name: key})
	}
	// Not among the tasks: a stop must not wait for a slow disk.
	go m.flushHistory(ctx)
	m.serve(ctx)
	m.files.Close()
	m.tasks.Wait()
	return m.leave()
}

// The messages that the monitor sends itself.
const (
	auditDue  live.Topic = "audit"
	auditDone live.Topic = "audited"
)

func (m *monitor) serve(ctx context.Context) {
	sampling := time.NewTicker(sampleInterval)
	defer sampling.Stop()
	quiet := time.NewTimer(0)
	defer quiet.Stop()
	for {
		samples := sampling.C
		if len(m.runs) == 0 {
			samples = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-samples:
			for _, s := range m.runs {
				s.sample()
			}
		case <-quiet.C:
			debug.FreeOSMemory() // a start or a reload is over
		case <-m.mail.ready:
			for _, message := range m.mail.take() {
				m.handle(ctx, message)
			}
			quiet.Reset(2 * time.Second)
		}
	}
}

func (m *monitor) handle(ctx context.Context, message live.Message) {
	switch message.Topic {
	case live.StreamChanged:
		report(m.relay.Sync(m.rt.Path("streams", message.Name)))
	case live.TargetChanged:
		m.unflushed.post(message)
		m.syncTarget(ctx, message.Name)
	case live.ConfigChanged:
		m.syncConfig(ctx)
	case auditDue:
		m.audit(ctx, message.Name, 0)
	case auditDone:
		delete(m.audits, message.Name)
		m.syncTarget(ctx, message.Name)
	}
}

func (m *monitor) syncStreams() {
	for _, name := range m.rt.Streams() {
		report(m.relay.Sync(m.rt.Path("streams", name)))
	}
}

// leave relays the last output. If the runtime's slice is being stopped from
// outside, as by systemctl or a logout, it also does what a down would.
func (m *monitor) leave() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	project := units.Inside(m.rt)
	defer project.Client().Close()
	dissolve := !m.rt.Closing() && m.sliceStopping(ctx, project)
	for _, key := range m.rt.Keys() {
		_, err := m.rt.Update(key, nil)
		report(err)
	}
	if dissolve {
		report(project.CloseRecords())
	}
	m.syncStreams()
	err := m.relay.Close(ctx)
	if dissolve {
		// Whoever holds the lock is waiting for this slice to stop, and will remove the directory.
		wait, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		report(project.Dissolve(wait))
	}
	return err
}

func (m *monitor) sliceStopping(ctx context.Context, project *units.Project) bool {
	conn, err := project.Systemd(ctx)
	if err != nil {
		return false
	}
	listed, _ := conn.List(ctx, translate.Literal(translate.Slice(m.rt.Name)))
	return len(listed) == 1 && listed[0].JobType == "stop"
}

// withProject runs fn in the background with a connection to systemd of its own.
func (m *monitor) withProject(fn func(*units.Project) error) {
	m.tasks.Go(func() {
		project := units.Inside(m.rt)
		defer project.Client().Close()
		report(fn(project))
	})
}

// report logs an error that the monitor can do nothing about.
func report(err error) {
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, live.ErrGone) {
		log.Print(err)
	}
}
