package history

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"kranz/units/record"
)

func newCheckout(t *testing.T) (Checkout, *[]string) {
	var warnings []string
	return Store{Dir: t.TempDir(), Warn: func(m string) { warnings = append(warnings, m) }}.Checkout("/project"), &warnings
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var api = record.ServiceTarget("api")

func addRun(t *testing.T, c Checkout) int {
	n := must(c.NextRun(api.Key(), 0))
	check(t, c.SaveRun(record.Run{Target: api, Number: n, Live: true}))
	check(t, c.SaveRun(record.Run{Target: api, Number: n, Status: record.StatusStopped}))
	return n
}

func TestRacingWritersNeverShareARunNumber(t *testing.T) {
	c, _ := newCheckout(t)
	numbers := make([]int, 64)
	var wg sync.WaitGroup
	for i := range numbers {
		wg.Go(func() { numbers[i] = addRun(t, c) })
	}
	wg.Wait()
	slices.Sort(numbers)
	for i, n := range numbers {
		if n != i+1 {
			t.Fatalf("numbers are %v", numbers)
		}
	}
}

func TestHistoryKeepsTheNewestRunsInBoundedSpace(t *testing.T) {
	c, _ := newCheckout(t)
	for range 3000 {
		addRun(t, c)
	}
	runs := must(c.Runs(api.Key()))
	if len(runs) != MaxRuns || runs[0].Number != 2901 || runs[MaxRuns-1].Live {
		t.Errorf("%d runs from %d, the last %+v", len(runs), runs[0].Number, runs[len(runs)-1])
	}
	if size := must(os.Stat(c.path("runs", api.Key()+".jsonl"))).Size(); size > 2*minCompaction {
		t.Errorf("the file has grown to %d bytes", size)
	}
}

func TestADamagedCounterIsRebuiltFromTheRuns(t *testing.T) {
	for _, damage := range []string{"", "garbage", "000000000001 000000000000 00000000\n"} {
		c, _ := newCheckout(t)
		addRun(t, c)
		addRun(t, c)
		check(t, os.WriteFile(c.path("runs", api.Key()+".count"), []byte(damage), 0o600))
		if n := addRun(t, c); n != 3 {
			t.Errorf("after %q the next run is %d", damage, n)
		}
	}
}

func TestATornEntryCostsOnlyItself(t *testing.T) {
	c, warnings := newCheckout(t)
	addRun(t, c)
	path := c.path("runs", api.Key()+".jsonl")
	check(t, os.WriteFile(path, append(must(os.ReadFile(path)), "\n{\"run\":2,\"sta"...), 0o600))
	addRun(t, c)
	for range 2 {
		if runs := must(c.Runs(api.Key())); len(runs) != 2 {
			t.Fatalf("runs are %+v", runs)
		}
	}
	if len(*warnings) != 1 || !strings.Contains(string(must(os.ReadFile(path+".damaged"))), `"sta`) {
		t.Errorf("warnings are %q", *warnings)
	}
}

func TestADamagedProfileIsSetAsideAndANewerOneLeftAlone(t *testing.T) {
	c, warnings := newCheckout(t)
	check(t, c.UpdateProfile(func(p *Profile) { p.Name = "shop" }))
	check(t, os.WriteFile(c.path("checkout.json"), []byte("{"), 0o600))
	if p := must(c.Profile()); p.Name != "" || len(*warnings) != 1 {
		t.Errorf("profile %+v, warnings %q", p, *warnings)
	}

	newer := []byte(`{"format":99,"data":[]}`)
	check(t, os.WriteFile(c.path("checkout.json"), newer, 0o600))
	if err := c.UpdateProfile(func(*Profile) {}); !errors.Is(err, ErrNewerFormat) {
		t.Errorf("the error is %v", err)
	}
	if !slices.Equal(must(os.ReadFile(c.path("checkout.json"))), newer) {
		t.Error("the newer file was changed")
	}
}

func TestChangesAreNumberedWithoutGapsAndBounded(t *testing.T) {
	c, _ := newCheckout(t)
	must(c.ClaimJournalID("id"))
	for range 3 * MaxChanges {
		check(t, c.SaveChange(record.Change{Kind: record.ServiceState}))
	}
	changes := must(c.Changes())
	if len(changes) != MaxChanges || changes[0].Sequence != 2*MaxChanges+1 || must(c.Cursor()) != 3*MaxChanges {
		t.Errorf("%d changes from %d", len(changes), changes[0].Sequence)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	c, _ := newCheckout(t)
	must(c.Profile())
	must(c.Runs(api.Key()))
	must(c.Changes())
	must(c.Cursor())
	must(c.Hidden())
	must(c.Leases())
	if left := must(os.ReadDir(c.store.Dir)); len(left) > 0 {
		t.Errorf("reading made %v", left)
	}
}

func TestLeasesAreLastingAndDistinct(t *testing.T) {
	a, _ := newCheckout(t)
	b := a.store.Checkout("/other")
	lowest := func(taken func(int) bool) (int, error) {
		port := 1
		for taken(port) {
			port++
		}
		return port, nil
	}
	got := []int{must(a.Lease("api", 0, 0, lowest)), must(b.Lease("api", 0, 0, lowest)), must(a.Lease("api", 0, 0, lowest)), must(a.Lease("api", 0, 1, lowest))}
	check(t, b.Forget())
	if got = append(got, must(a.Lease("web", 0, 0, lowest)), must(a.Lease("web", 1, 0, lowest))); !slices.Equal(got, []int{1, 2, 1, 3, 1, 2}) {
		t.Errorf("ports are %v", got)
	}
}

// The files under testdata are as format 1 stores them. They must never be
// edited: every later release has to read them.
func TestFormat1Opens(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format1"))))
	store := Store{Dir: dir, Warn: func(m string) { t.Error(m) }}
	profiles := must(store.Profiles())
	if len(profiles) != 1 || profiles[0].Claim != "shop" {
		t.Fatalf("profiles are %+v", profiles)
	}
	c := store.Checkout(profiles[0].Directory)
	runs := must(c.Runs(api.Key()))
	if len(runs) != 2 || runs[0].Cause.Type != record.BadExit || *runs[0].ExitCode != 3 || runs[0].Output.CapturedLines != 1 || runs[1].StartReason != record.Automatic {
		t.Errorf("runs are %+v", runs)
	}
	if n := must(c.NextRun(api.Key(), 0)); n != 3 {
		t.Errorf("the next run is %d", n)
	}
	if changes := must(c.Changes()); len(changes) < 5 || changes[0].Kind != record.ConfigReload {
		t.Errorf("changes are %+v", changes)
	}
	if leases := must(c.Leases()); len(leases) != 1 || must(c.Hidden())[api.Key()].ClearedAt.IsZero() {
		t.Errorf("leases are %+v, hidden is %+v", leases, must(c.Hidden()))
	}
}
