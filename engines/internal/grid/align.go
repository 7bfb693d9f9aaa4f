package grid

import (
	"slices"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// The alignment sizes of each precision, and those that roundTime adds.
var (
	coarseSizes = [2][]int64{
		{2, 3, 5, 10, 15, 20, 30, 60},
		{120, 180, 300, 600, 900, 1200, 1800, 3600},
	}
	milliSizes = [2][]int64{
		{2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 3000, 5000, 10000, 15000, 20000, 30000, 60000},
		{120_000, 300_000, 600_000, 900_000, 1_200_000, 1_800_000, 3_600_000},
	}
	nanoSizes = [2][]int64{
		{2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000},
		{1e6, 10e6, 100e6, 1e9, 2e9, 3e9, 5e9, 10e9, 15e9, 20e9, 30e9, 60e9},
	}
)

// AlignmentSize returns what the first row's time is rounded down to a multiple
// of: the smallest listed size that is not below the step, or else the largest.
func (g *Grid) AlignmentSize() int64 {
	table := coarseSizes
	switch {
	case g.Type == tuple.Month:
		return 12
	case g.Type == tuple.Date:
		return 1
	case g.Type.Tick() == time.Millisecond:
		table = milliSizes
	case g.Type.Tick() == time.Nanosecond:
		table = nanoSizes
	}
	sizes := table[0]
	if g.RoundTime {
		sizes = slices.Concat(sizes, table[1])
	}
	i, _ := slices.BinarySearch(sizes, g.Step)
	return sizes[min(i, len(sizes)-1)]
}

// Align fixes the anchor by the first row's time, on the zone's wall clock. Later
// calls do nothing: all keys share one grid, for ever.
func (g *Grid) Align(t int64) {
	if !g.anchored {
		g.anchored, g.anchor = true, t-civil.FloorMod(g.wall(t), g.AlignmentSize())
	}
}

// Anchor returns the edge that the others are counted from, if a row has fixed it.
func (g *Grid) Anchor() (int64, bool) { return g.anchor, g.anchored }

// wall returns what the zone's clock shows at t, in ticks from 1970-01-01.
func (g *Grid) wall(t int64) int64 {
	if g.zone.IsUTC() {
		return t
	}
	perSecond := int64(time.Second / g.Type.Tick())
	return t + g.zone.Offset(civil.FloorDiv(t, perSecond))*perSecond
}

// instant is the inverse of wall. Of a repeated time it gives the earlier reading.
func (g *Grid) instant(wall int64) int64 {
	if g.zone.IsUTC() {
		return wall
	}
	perSecond := int64(time.Second / g.Type.Tick())
	earlier, _, _ := g.zone.Instant(civil.FloorDiv(wall, perSecond))
	return earlier*perSecond + civil.FloorMod(wall, perSecond)
}
