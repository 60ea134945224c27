package faults_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"kranz/translate"
	"kranz/units/live"
)

// kind is a way to do harm. Its strike reports whether it found something to
// harm; busy ends with the last client of the step.
type kind struct {
	name   string
	strike func(busy context.Context, w *world, s *step, f *fault) bool
}

// fault is a kind as one step applies it.
type fault struct {
	kind
	delay   time.Duration
	service string
	// choice picks among whatever there turns out to be.
	choice int

	struck  bool
	subject string
	// failed says that systemctl did. A job that another replaces may yet have had
	// its effect, and a call that daemon-reexec drops may have had none.
	failed bool
}

// The kinds that change what is expected of a step.
const (
	killLauncher = "kill a launcher"
	killHook     = "kill a hook"
	crash        = "kill a service"
	handStop     = "systemctl stop"
	handRestart  = "systemctl restart"
	resetFailed  = "systemctl reset-failed"
	damageLive   = "damage a live file"
	fullRuntime  = "fill the runtime directory"
)

type menu []kind

func (m menu) String() string {
	names := make([]string, len(m))
	for i, k := range m {
		names[i] = k.name
	}
	return strings.Join(names, ", ")
}

// menu returns the faults that can harm nothing but this test.
func (w *world) menu() menu {
	m := menu{
		{"kill a client", killClient},
		{killLauncher, hunt(isLauncher)},
		{killHook, hunt(isHook)},
		{"kill an operation", hunt(plays(translate.RoleOperation))},
		{"kill the monitor", hunt(plays(translate.RoleMonitor))},
		{crash, killService},
		{handStop, byHand("stop")},
		{handRestart, byHand("restart")},
		{resetFailed, func(_ context.Context, w *world, _ *step, _ *fault) bool {
			return w.systemctl("reset-failed", "kranz-"+w.Name+"*")
		}},
		{"restart the monitor", systemctl("restart", translate.MonitorUnit(w.Name))},
		{"replace or delete the binary", spoilBinary},
		{"damage a state file", damageState},
		{damageLive, damageTarget},
		{"freeze the monitor", freezeMonitor},
	}
	if w.env.OwnsManager() {
		m = append(m, kind{"daemon-reload", systemctl("daemon-reload")}, kind{"daemon-reexec", systemctl("daemon-reexec")}, kind{"crash loops", crashLoops})
	}
	if w.env.Embedded {
		const journald = "embedded-journal.service"
		m = append(m, kind{"restart journald", systemctl("restart", journald)}, kind{"kill journald", systemctl("kill", "--signal=KILL", journald)})
	}
	if w.stateDisk != "" {
		m = append(m, kind{"fill the state directory", fillState})
	}
	return append(m, w.outages()...)
}

func (w *world) systemctl(args ...string) bool { return w.env.Systemctl(args...).Code == 0 }

func systemctl(args ...string) func(context.Context, *world, *step, *fault) bool {
	return func(_ context.Context, w *world, _ *step, _ *fault) bool { return w.systemctl(args...) }
}

func byHand(verb string) func(context.Context, *world, *step, *fault) bool {
	return func(_ context.Context, w *world, _ *step, f *fault) bool {
		f.subject = f.service
		result := w.env.Systemctl(verb, w.unit(f.service))
		f.failed = result.Code != 0
		return !strings.Contains(result.Stderr, "not loaded")
	}
}

func killClient(_ context.Context, _ *world, s *step, f *fault) bool {
	c := s.commands[f.choice%len(s.commands)]
	f.subject = c.verb
	return (<-c.process).Kill() == nil
}

func killService(_ context.Context, w *world, _ *step, f *fault) bool {
	f.subject = f.service
	// A second crash in a row makes a loop, for which the next steps would have to wait up to 41 s. crashLoops has those.
	if rt, err := live.Open(w.runtimeDir()); err == nil && rt.Record(translate.ServiceKey(f.service)).Loop.Runs > 0 {
		return false
	}
	pid := w.running[f.service]
	return pid > 0 && killIf(pid, func(argv []string) bool {
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		return dir == w.Dir && len(argv) > 2 && argv[1] == "count" && argv[2] == f.service
	})
}

func spoilBinary(_ context.Context, w *world, _ *step, f *fault) bool {
	if os.Remove(w.installed()) != nil {
		return false
	}
	return f.choice%2 == 0 || os.WriteFile(w.installed(), []byte("#!/bin/sh\nexit 99\n"), 0o700) == nil
}

// damageState does to one file of the lasting state what a power cut may.
func damageState(_ context.Context, w *world, _ *step, f *fault) bool {
	var files []string
	_ = filepath.WalkDir(filepath.Join(w.env.StateHome, "kranz", "checkouts"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return nil
	})
	if len(files) == 0 {
		return false
	}
	path := files[f.choice/3%len(files)]
	f.subject = filepath.Base(path)
	return damage(path, f.choice)
}

// damage empties a file, cuts it in half or fills it with zeros.
func damage(path string, choice int) bool {
	data, err := os.ReadFile(path)
	damaged := [][]byte{nil, data[:len(data)/2], make([]byte, len(data))}[choice%3]
	return err == nil && os.WriteFile(path, damaged, 0o600) == nil
}

// damageTarget damages or removes one of a service's live files.
func damageTarget(_ context.Context, w *world, _ *step, f *fault) bool {
	files := []string{"record.json", "record.json", "record.json", "spec.json", "health.json", "metrics"}
	name := files[f.choice/4%len(files)]
	f.subject = f.service + " " + name
	path := filepath.Join(w.runtimeDir(), "targets", translate.ServiceKey(f.service), name)
	if f.choice%4 == 3 {
		return os.Remove(path) == nil
	}
	return damage(path, f.choice)
}

// freezeMonitor leaves it to the watchdog to end the monitor.
func freezeMonitor(_ context.Context, w *world, _ *step, _ *fault) bool {
	return w.systemctl("kill", "--signal=STOP", translate.MonitorUnit(w.Name))
}

// diskSize is only a bound: a tmpfs takes the memory that it uses.
const diskSize = "1g"

// fill leaves a file system with no room during a call, by shrinking it to what it holds.
func (w *world) fill(disk string, meanwhile func()) bool {
	resize := func(size string) error { return syscall.Mount("", disk, "", syscall.MS_REMOUNT, "size="+size) }
	var stat syscall.Statfs_t
	if syscall.Statfs(disk, &stat) != nil || resize(fmt.Sprint((stat.Blocks-stat.Bfree)*uint64(stat.Bsize))) != nil {
		return false
	}
	defer func() {
		if err := resize(diskSize); err != nil {
			w.t.Error(err)
		}
	}()
	meanwhile()
	return true
}

func fillState(_ context.Context, w *world, _ *step, f *fault) bool {
	return w.fill(w.stateDisk, f.last)
}

// last waits for as long as the fault is to last at least.
func (f *fault) last() { time.Sleep(time.Duration(50+f.choice%400) * time.Millisecond) }
