package syncgroup_test

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickreplay/tickreplay/syncgroup"
)

func ExampleMerge() {
	quotes, trades := []int64{1000, 1006, 1008}, []int64{1005, 1008}
	seconds := func(t int64) int64 { return t }
	for member, t := range syncgroup.Merge(seconds, slices.Values(quotes), slices.Values(trades)) {
		fmt.Println(t, []string{"quote", "trade"}[member])
	}
	// Output:
	// 1000 quote
	// 1005 trade
	// 1006 quote
	// 1008 quote
	// 1008 trade
}

type item struct {
	time        int64
	member, row int
}

func TestMergeEqualsAStableSort(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for members := range 70 {
		var feeds []iter.Seq[item]
		var want, got []item
		for m := range members {
			var feed []item
			for row, time := 0, r.Int64N(10)-5; r.IntN(10) > 0; row, time = row+1, time+r.Int64N(3) {
				feed = append(feed, item{time, m, row})
			}
			feeds, want = append(feeds, slices.Values(feed)), append(want, feed...)
		}
		slices.SortStableFunc(want, func(a, b item) int { return cmp.Compare(a.time, b.time) })
		for _, it := range syncgroup.Merge(func(it item) int64 { return it.time }, feeds...) {
			got = append(got, it)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%d members:\n got %v\nwant %v", members, got, want)
		}
	}
}
