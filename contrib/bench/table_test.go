package main

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTableJudgesMediansAgainstTargets(t *testing.T) {
	filled := func(r row, ours, theirs []float64) *row {
		for _, value := range ours {
			r.add("a", value)
		}
		for _, value := range theirs {
			r.add("b", value)
		}
		r.subject = "a"
		return &r
	}
	got := table{
		filled(row{work: "outlier", format: millis, base: "b", limit: 2}, []float64{900, 4, 3}, []float64{1, 3}),
		filled(row{work: "slow", format: millis, base: "b", limit: 2}, []float64{5}, []float64{2}),
		filled(row{work: "alone", format: millis, base: "b", limit: 2}, []float64{5}, nil),
		filled(row{work: "no target", format: millis, base: "b"}, []float64{5}, []float64{2}),
		filled(row{work: "absolute", format: megabytes, limit: 15}, []float64{9}, []float64{60}),
		filled(row{work: "one loss", format: count, limit: 10, atLeast: true}, []float64{10, 9, 10}, nil),
	}.markdown()
	want := `| Work | a | b | Ratio | Target | Result |
|---|---|---|---|---|---|
| outlier | 4.0 ms | 2.0 ms | 2× | at most 2× b | met |
| slow | 5.0 ms | 2.0 ms | 2.5× | at most 2× b | **missed** |
| alone | 5.0 ms | – | – | at most 2× b | not compared |
| no target | 5.0 ms | 2.0 ms | 2.5× | – | – |
| absolute | 9.0 MB | 60.0 MB | – | at most 15.0 MB | met |
| one loss | 10 | – | – | at least 10 | **missed** |

`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
