package feedsim

import (
	"math"

	"github.com/tickreplay/tickreplay/syncgroup"
)

// A turn is a run of one feed's rows that no other feed's come between.
type turn struct {
	feed, lo, hi int
}

// A planner merges the feeds a few turns ahead of the sending.
//
// In a merge of many feeds, each row's cells and time miss the cache, and the merge
// and the sinks would wait for those misses one by one. So the planner reads, in one
// loop in which they overlap, what the turns will send and what it will itself need next.
type planner struct {
	*syncgroup.Group
	feeds   []*feed
	cursors []cursor // by feed
	turns   []turn
	warmth  uint64 // keeps the reads from being compiled away
}

type cursor struct {
	row       int   // the first at hand that has no turn yet
	following int64 // the time of the row after that, or unread
}

const (
	unread    = math.MinInt64
	mostTurns = 64
	// manyFeeds is where the feeds' rows at hand no longer fit a core's nearest cache.
	manyFeeds = 64
)

func newPlanner(feeds []*feed) *planner {
	times, cursors := make([]int64, len(feeds)), make([]cursor, len(feeds))
	for i, f := range feeds {
		times[i], cursors[i] = f.time(), cursor{f.next, unread}
	}
	return &planner{Group: syncgroup.New(times), feeds: feeds, cursors: cursors}
}

// plan returns the next turns. It stops at one after which its feed has to load
// more rows, or may end. If it has loaded more, the caller goes on with Advance.
func (p *planner) plan() []turn {
	turns := p.turns[:0]
	for len(turns) < mostTurns {
		i, clock := p.First()
		if clock == syncgroup.Ended {
			break
		}
		c := &p.cursors[i]
		lo := c.row
		if c.following != unread {
			p.Advance(c.following)
			*c, turns = cursor{lo + 1, unread}, append(turns, turn{i, lo, lo + 1})
			continue
		}
		f := p.feeds[i]
		c.row += p.Run(f.view.Clock[lo:])
		turns = append(turns, turn{i, lo, c.row})
		if c.row == len(f.view.Clock) {
			c.row = 0
			break
		}
		if f.most != never {
			break
		}
	}
	if p.turns = turns; len(p.feeds) >= manyFeeds {
		p.warm(turns)
	}
	return turns
}

func (p *planner) warm(turns []turn) {
	var sum uint64
	for _, t := range turns {
		f, c := p.feeds[t.feed], &p.cursors[t.feed]
		sum += uint64(f.sent) + uint64(f.next) + uint64(f.view.Clock[t.lo])
		if c.row > 0 && c.row+1 < len(f.view.Clock) && f.most == never {
			c.following = f.view.Clock[c.row+1]
		}
		for i := range f.view.Columns {
			column := &f.view.Columns[i]
			if sum += uint64(len(column.Nulls)); t.lo < len(column.Ints) {
				sum += uint64(column.Ints[t.lo])
			} else if t.lo < len(column.Floats) {
				sum += math.Float64bits(column.Floats[t.lo])
			}
		}
	}
	p.warmth = sum
}
