package feedsim

import (
	"math"

	"github.com/tickreplay/tickreplay/syncgroup"
)

// A turn is a run of one feed's rows that no other feed's come between.
type turn struct {
	feed   *feed
	lo, hi int
}

const (
	mostTurns = 32
	// manyFeeds is where the feeds' rows at hand no longer fit a core's nearest cache.
	manyFeeds = 64
)

// plan returns the next turns. It stops at one after which its feed has to load more rows, or may end.
func (r *Replay) plan(merge *syncgroup.Group) []turn {
	turns := r.turns[:0]
	for len(turns) < mostTurns {
		i, clock := merge.First()
		if clock == syncgroup.Ended {
			break
		}
		f := r.feeds[i]
		lo := f.planned
		f.planned += merge.Run(f.view.Clock[lo:])
		if turns = append(turns, turn{f, lo, f.planned}); f.planned == len(f.view.Clock) || f.MaxTuples > 0 {
			break
		}
	}
	if r.turns = turns; len(r.feeds) >= manyFeeds {
		r.warm(turns)
	}
	return turns
}

// warm reads the first cells of each turn. In a merge of many feeds each of them
// misses the cache, and a sink would wait for the misses one by one. Here they overlap.
func (r *Replay) warm(turns []turn) {
	var sum uint64
	for _, t := range turns {
		sum += uint64(t.feed.sent)
		for i := range t.feed.view.Columns {
			c := &t.feed.view.Columns[i]
			if sum += uint64(len(c.Nulls)); t.lo < len(c.Ints) {
				sum += uint64(c.Ints[t.lo])
			} else if t.lo < len(c.Floats) {
				sum += math.Float64bits(c.Floats[t.lo])
			}
		}
	}
	r.warmth = sum
}
