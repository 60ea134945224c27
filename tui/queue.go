package tui

import (
	"context"
	"sync"
	"time"

	"github.com/rivo/tview"

	"kranz/units"
	"kranz/units/fault"
	"kranz/units/logs"
)

// After a redraw that the user did not cause, the next waits lineGap for each
// line of output that it brought, up to frameGap. So a line that comes alone shows
// at once, and a stream that nobody can read line by line costs few frames.
const (
	lineGap  = 4 * time.Millisecond
	frameGap = 50 * time.Millisecond
)

// queue carries work to the goroutine that owns the interface. Posting never blocks.
type queue struct {
	mu   sync.Mutex
	work []func()
	wake chan struct{}
	// lines counts the output in the frame that is being made.
	lines int
}

func newQueue() *queue { return &queue{wake: make(chan struct{}, 1)} }

// post has f run, unless ctx has ended by then.
func (q *queue) post(ctx context.Context, f func()) {
	q.mu.Lock()
	q.work = append(q.work, func() {
		if ctx.Err() == nil {
			f()
		}
	})
	q.mu.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

// pump runs all that is posted, then settle, then one redraw. It stops ui when ctx ends.
func (q *queue) pump(ctx context.Context, ui *tview.Application, settle func()) {
	defer ui.QueueUpdate(ui.Stop)
	for {
		select {
		case <-ctx.Done():
			return
		case <-q.wake:
		}
		q.lines = 0
		ui.QueueUpdateDraw(func() {
			q.mu.Lock()
			work := q.work
			q.work = nil
			q.mu.Unlock()
			for _, f := range work {
				f()
			}
			settle()
		})
		sleep(ctx, min(lineGap*time.Duration(q.lines), frameGap))
	}
}

// pace counts lines of output towards the wait after this frame. Only posted work may call it.
func (q *queue) pace(lines int) { q.lines += lines }

// relay returns a function by which one goroutine adds to a value that deliver
// is given once a frame. What piles up between frames stays one value.
func relay[T any](ctx context.Context, q *queue, deliver func(T)) func(add func(*T)) {
	var (
		mu      sync.Mutex
		pending *T
	)
	return func(add func(*T)) {
		mu.Lock()
		defer mu.Unlock()
		if pending == nil {
			pending = new(T)
			q.post(ctx, func() {
				mu.Lock()
				value := *pending
				pending = nil
				mu.Unlock()
				deliver(value)
			})
		}
		add(pending)
	}
}

// fetch does work in the background and posts its outcome to done.
func fetch[T any](ctx context.Context, q *queue, work func() (T, error), done func(T, error)) {
	go func() {
		value, err := work()
		q.post(ctx, func() { done(value, err) })
	}()
}

// perform is fetch for what the user asked for: a failure is shown, and so are the call's warnings.
func perform[T any](s *session, work func(*units.Project) (T, error), done func(T)) {
	var warnings fault.Warnings
	project := s.project.WithWarn(func(text fault.Text) {
		if s.ctx.Err() != nil {
			s.app.exitWarnings.Add(text) // the user has left, and the call goes on
		}
		warnings.Add(text)
	})
	fetch(s.ctx, s.app.queue, func() (T, error) { return work(project) }, func(value T, err error) {
		if err != nil {
			s.app.fail(err)
		} else {
			done(value)
		}
		s.app.warnOf(warnings.Take())
	})
}

// performOnLogs is perform for a call on the output or the runs.
func performOnLogs[T any](s *session, work func(*logs.Reader) (T, error), done func(T)) {
	perform(s, func(p *units.Project) (none T, _ error) {
		reader, err := p.Logs(s.ctx)
		if err != nil {
			return none, err
		}
		return work(reader)
	}, done)
}

// sleep reports whether d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// task is background work of which only the latest instance counts.
type task struct{ cancel context.CancelFunc }

// restart ends the previous instance and returns the context of the next.
func (t *task) restart(parent context.Context) (ctx context.Context) {
	t.stop()
	ctx, t.cancel = context.WithCancel(parent)
	return ctx
}

func (t *task) stop() {
	if t.cancel != nil {
		t.cancel()
	}
}
