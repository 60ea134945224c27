package history

import (
	"slices"
	"testing"

	"kranz/units/linux/place"
)

func TestCheckoutsThatSwapPlacesKeepTheirOwnState(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	for i, dir := range []string{"/a", "/b"} {
		c := store.Checkout(dir)
		check(t, c.UpdateProfile(func(p *Profile) {
			*p = Profile{Directory: dir, Identity: place.Identity(dir), RuntimeID: "id", Files: Files{Configs: []string{dir + "/kranz.yaml", dir + "x"}}}
		}))
		must(c.Lease("api", 0, 0, func(func(int) bool) (int, error) { return i + 1, nil }))
	}
	addRun(t, store.Checkout("/a"))

	check(t, store.Move("/a", "/a", "/b"))
	check(t, store.Move("/a", "/a", "/b")) // as by a second process
	check(t, store.Move("/b", Aside("/b", "id"), "/a"))

	moved := store.Checkout("/b")
	profile := must(moved.Profile())
	if profile.Origin() != "/a" || !slices.Equal(profile.Files.Configs, []string{"/b/kranz.yaml", "/ax"}) || len(must(moved.Runs(api.Key()))) != 1 {
		t.Errorf("the profile is %+v", profile)
	}
	ports := []int{must(moved.Leases())[0].Port, must(store.Checkout("/a").Leases())[0].Port}
	if !slices.Equal(ports, []int{1, 2}) || len(must(store.Profiles())) != 2 {
		t.Errorf("the ports are %v, and the profiles %+v", ports, must(store.Profiles()))
	}
}
