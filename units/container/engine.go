// Package container speaks to Docker or podman over the HTTP API that they share, on a Unix socket.
// It uses no client library, whose initialisers every launcher would pay for. It knows nothing of runtimes.
package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"kranz/units/command"
)

// Engine is the path of a container engine's socket.
type Engine string

// answerTimeout bounds a question. An engine that hangs must not hang kranz.
const answerTimeout = 20 * time.Second

const dockerSocket = "/var/run/docker.sock"

// Find returns the engine for an environment, once it has answered: DOCKER_HOST, else that of Docker's
// context, else the user's podman. Of those two the one used last comes first, even if it is down, since the data is there.
func Find(ctx context.Context, env []string, last Engine) (Engine, error) {
	engines, err := Candidates(ctx, env)
	if err != nil {
		return "", err
	}
	engine := engines[0]
	if slices.Contains(engines, last) {
		engine = last
	} else if _, err := os.Stat(string(engine)); err != nil {
		engine = engines[len(engines)-1]
	}
	return engine, engine.call(ctx, http.MethodGet, "/_ping", nil)
}

// Candidates returns the engines that an environment can mean, Docker first. There is at least one.
func Candidates(ctx context.Context, env []string) ([]Engine, error) {
	host, _ := command.Lookup(env, "DOCKER_HOST")
	chosen := host != ""
	if ask, err := command.New(ctx, []string{"docker", "context", "inspect", "--format", "{{.Endpoints.docker.Host}}"}, "/", env); err == nil && !chosen {
		out, _ := ask.Output() // podman under the name of docker has no contexts
		host = strings.TrimSpace(string(out))
	}
	path, local := strings.CutPrefix(cmp.Or(host, "unix://"+dockerSocket), "unix://")
	if !local {
		return nil, errors.New("DOCKER_HOST or Docker's context names no unix:// socket, and kranz runs containers only on this machine")
	}
	engines := []Engine{Engine(path)}
	if _, err := command.LookPath("podman", "/", env); err == nil && !chosen {
		engines = append(engines, podman())
	}
	return engines, nil
}

// podman returns the user's rootless one.
func podman() Engine {
	return Engine(filepath.Join("/run/user", strconv.Itoa(os.Getuid()), "podman", "podman.sock"))
}

// ComposeEnv returns an environment in which Compose uses the engine.
func (e Engine) ComposeEnv(env []string) []string {
	// Compose would fetch BuildKit and run it as a container, where podman's images are out of its sight.
	if e == podman() {
		env = command.With(env, "DOCKER_BUILDKIT", "0")
	}
	return command.With(env, "DOCKER_HOST", "unix://"+string(e))
}

func (e Engine) dial(ctx context.Context) (net.Conn, error) {
	var dialer net.Dialer
	conn, err := dialer.DialContext(ctx, "unix", string(e))
	// Podman has no daemon, and most distributions leave its socket unit off.
	if err != nil && e == podman() && exec.CommandContext(ctx, "systemctl", "--user", "start", "podman.socket").Run() == nil {
		conn, err = dialer.DialContext(ctx, "unix", string(e))
	}
	switch {
	case err == nil, ctx.Err() != nil:
		return conn, err
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("you may not use the container engine at %s; join the group that owns it, usually docker, and log in again", e)
	}
	return nil, fmt.Errorf("no container engine answers at %s; install or start Docker or podman, or set DOCKER_HOST", e)
}

// refusal is an engine's answer with a status of 400 or more.
type refusal struct {
	status  int
	Message string `json:"message"`
}

func (r *refusal) Error() string {
	return "from the container engine: " + cmp.Or(r.Message, http.StatusText(r.status))
}

// IsGone reports whether an error says that the engine has no such container, network or volume.
func IsGone(err error) bool {
	r, refused := errors.AsType[*refusal](err)
	return refused && r.status == http.StatusNotFound
}

// open sends a request, and returns the answer's body. A path with no version means the engine's own.
func (e Engine) open(ctx context.Context, method, path string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://engine"+path, nil)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return e.dial(ctx) }}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode < http.StatusBadRequest {
		return answer.Body, nil
	}
	refused := &refusal{status: answer.StatusCode}
	_ = json.NewDecoder(answer.Body).Decode(refused) // without a message, the status speaks
	_ = answer.Body.Close()
	return nil, refused
}

// call is open for an answer that is JSON or, if into is nil, of no interest. Only a question has a time limit.
func (e Engine) call(ctx context.Context, method, path string, into any) error {
	if method == http.MethodGet {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, answerTimeout, fmt.Errorf("the container engine at %s has not answered in %s", e, answerTimeout))
		defer cancel()
	}
	body, err := e.open(ctx, method, path)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	if into == nil {
		return nil
	}
	return json.NewDecoder(body).Decode(into)
}

// filter returns the query that selects by all of some values of one kind, such as label.
func filter(kind string, values ...string) string {
	data, _ := json.Marshal(map[string][]string{kind: values}) // it is plain data
	return "filters=" + url.QueryEscape(string(data))
}
