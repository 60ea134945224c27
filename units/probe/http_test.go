package probe

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func TestHTTPFollowsRedirectsOnRequest(t *testing.T) {
	login := serve(t, "127.0.0.1", func(http.ResponseWriter, *http.Request) {})
	closed, dead := listen(t, "127.0.0.1")
	port := serve(t, "127.0.0.1", func(w http.ResponseWriter, r *http.Request) {
		to, redirects := map[string]string{
			"/":          "/200",
			"/broken":    "/503",
			"/loop":      "/loop?token=hunter2",
			"/container": "http://127.0.0.1:" + strconv.Itoa(login),
			"/dead":      local(dead, "/?token=hunter2"),
			"/provider":  "https://login.invalid/",
		}[r.URL.Path]
		if redirects {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		code, _ := strconv.Atoi(r.URL.Path[1:])
		w.WriteHeader(code)
	})
	_ = closed.Close()
	for path, reason := range map[string]string{
		"/": "", "/container": "", "/provider": "", "/broken": StatusCode, "/loop": StatusCode, "/302": StatusCode, "/dead": ConnectionRefused,
	} {
		target := httpTarget(local(port, path))
		target.Probe.StatusCode, target.Probe.FollowRedirects = 200, true
		target.CheckOwner = refusing(login)
		err := target.Try(t.Context())
		expect(t, err, reason)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: the URL is in %q", path, err)
		}
	}
	stranger := httpTarget(local(login, "/"))
	stranger.Probe.FollowRedirects, stranger.CheckOwner = true, refusing(0)
	expect(t, stranger.Try(t.Context()), ForeignListener)
}
