package dbusclient

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// assets become the boot directory. All that stays resident is systemd,
// journald and a shell, so the manager does not depend on our executable.
//
//go:embed embedded
var assets embed.FS

const (
	bootTimeout = 30 * time.Second
	systemPath  = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
)

// site is what a host offers an embedded manager.
type site struct {
	systemdDir string
	mount      string // of cgroup v2
	own        string // our cgroup
	parent     string // the cgroup to make the manager's in
}

// bootSite fails if this host cannot run an embedded manager.
func (h host) bootSite() (site, error) {
	dir, err := h.systemdDir()
	if err != nil {
		return site{}, unusableSystemd(err)
	}
	s := site{systemdDir: dir, mount: h.cgroupMount(), own: h.field("proc/self/cgroup", "0::")}
	if s.mount == "" {
		return s, &UnavailableError{
			Reason: "this host did not boot systemd and has no cgroup v2 mount",
			Fix:    "Run `mount -t cgroup2 cgroup2 /sys/fs/cgroup` as root.",
		}
	}
	if s.parent = highestWritable(s.mount, s.own); s.parent != "" {
		return s, nil
	}
	fix := "Start the container with `docker run --privileged --cgroupns=private` or `podman run --systemd=always`."
	if h.uid != 0 {
		fix = fmt.Sprintf("Run kranz as root, or give this shell a cgroup: "+
			"`sudo sh -c \"mkdir -p %s/shell && chown -R %d %[1]s && echo $$ >%[1]s/shell/cgroup.procs\"`.",
			filepath.Join(s.mount, fmt.Sprintf("user-%d.slice", h.uid)), h.uid)
	}
	return s, &UnavailableError{Reason: "an embedded manager needs a writable cgroup, and there is none under " + s.mount, Fix: fix}
}

// unitsCgroup is where systemd runs below an embedded manager's cgroup. It is
// spelt as on a booted host because journald reads unit names off the path.
func unitsCgroup(top string) string {
	return fmt.Sprintf("%s/user-%d.slice/user@%[2]d.service", top, os.Geteuid())
}

// boot starts a manager in dir and returns once it and its journal work.
func (h host) boot(ctx context.Context, dir embeddedDir, stateDir string) error {
	s, err := h.bootSite()
	if err != nil {
		return err
	}
	top := path.Join(s.parent, "kranz_"+strings.ToLower(rand.Text()[:10])+".slice")
	if err := makeJournalDir(EmbeddedJournal(stateDir)); err != nil {
		return err
	}
	if err := dir.writeBootFiles(s, top, stateDir); err != nil {
		return unusableDir(err)
	}
	bootCtx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	if err = dir.spawn(bootCtx, s, top); err == nil {
		err = dir.awaitBoot(bootCtx, filepath.Join(s.mount, top))
	}
	switch {
	case err == nil:
		return os.Symlink(EmbeddedJournal(stateDir), dir.path("run/ready"))
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, syscall.EPERM), errors.Is(err, syscall.ENOSPC):
		return &UnavailableError{
			Reason: "this host does not let the embedded manager have a mount namespace: " + err.Error(),
			Fix:    "Run kranz as root; in a container, start that with `docker run --privileged`.",
		}
	}
	log, _ := os.ReadFile(dir.path("log"))
	return &UnavailableError{
		Reason: "the embedded manager did not start: " + cmp.Or(strings.Join(strings.Fields(string(log)), " "), err.Error()),
		Fix:    "It must be allowed to mount and to write to its cgroup; start a container with `docker run --privileged`.",
	}
}

// writeBootFiles lays out the files that manager.sh expects.
func (d embeddedDir) writeBootFiles(s site, top, stateDir string) error {
	if err := os.RemoveAll(d.path("boot")); err != nil {
		return err
	}
	for _, name := range []string{"run", "boot/view", "boot/inside", "boot/none"} {
		if err := os.MkdirAll(d.path(name), 0o700); err != nil {
			return err
		}
	}
	files, err := fs.Sub(assets, "embedded")
	if err != nil {
		return err
	}
	if err := os.CopyFS(d.path("boot"), files); err != nil {
		return err
	}
	for name, target := range map[string]string{
		"cgroup": top,
		// Units find cgroup v2 at /sys/fs/cgroup even where clients do not.
		// They get inside mounted over view, so that one path suits both.
		"boot/view/cgroup":   s.mount,
		"boot/inside/cgroup": "/sys/fs/cgroup",
		// The manager's own units find these in their runtime directory, so no
		// path has to be quoted for a unit file.
		"run/boot":             d.path("boot"),
		"run/log":              d.path("log"),
		"run/logs":             EmbeddedJournal(stateDir),
		"run/systemd-journald": filepath.Join(s.systemdDir, "systemd-journald"),
	} {
		if err := os.Symlink(target, d.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// spawn leaves systemd starting in new namespaces, as no child of ours.
func (d embeddedDir) spawn(ctx context.Context, s site, top string) error {
	units := unitsCgroup(top)
	for _, cgroup := range []string{top, path.Dir(units)} {
		if err := makeCgroup(filepath.Join(s.mount, cgroup)); err != nil {
			return err
		}
	}
	if err := os.Mkdir(filepath.Join(s.mount, units), 0o755); err != nil {
		return err
	}
	log, err := os.OpenFile(d.path("log"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	cmd, err := d.script(ctx, "boot", s.mount, top, units, s.own, s.systemdDir, insideMarker)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr.Cloneflags = unix.CLONE_NEWNS
	if !mayMount() {
		uid, gid := os.Geteuid(), os.Getegid()
		cmd.SysProcAttr.Cloneflags |= unix.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		cmd.SysProcAttr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	}
	return cmd.Run()
}

func mayMount() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err == nil && sets[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0
}

func (d embeddedDir) awaitBoot(ctx context.Context, cgroupDir string) error {
	conn := newConn(d.manager(), func() error {
		if !populated(cgroupDir) {
			return errors.New("systemd exited")
		}
		return nil
	})
	conn.redialTimeout = bootTimeout
	defer conn.Close()
	job, err := conn.Start(ctx, "embedded-journal.service")
	if err != nil {
		return err
	}
	result, err := job.Wait(ctx)
	if err == nil && result != JobDone {
		return errors.New("journald failed")
	}
	return err
}

// end removes the processes, cgroups and live state of dir's latest boot.
func (h host) end(ctx context.Context, dir embeddedDir) error {
	cmd, err := dir.script(ctx, "end", h.cgroupMount(), dir.cgroup())
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot clear away the embedded manager in %s: %w: %s", dir, err, bytes.TrimSpace(out))
	}
	return nil
}

// script prepares a verb of manager.sh, with none of the caller's
// environment, working directory or terminal.
func (d embeddedDir) script(ctx context.Context, verb string, args ...string) (*exec.Cmd, error) {
	text, err := assets.ReadFile("embedded/manager.sh")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-s", verb, string(d)}, args...)...)
	cmd.Stdin = bytes.NewReader(text)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + systemPath, "HOME=" + cmp.Or(os.Getenv("HOME"), "/"), "LANG=C.UTF-8"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd, nil
}
