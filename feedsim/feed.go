package feedsim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/shape"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/internal/decimal"
	"github.com/tickreplay/tickreplay/syncgroup"
)

// A feed is one stream as the replay's goroutine sees it.
type feed struct {
	// What each row touches lies together: from the end of feedState to the view's Clock.
	feedState
	most int64 // of sent
	next int   // the first row of view that is not yet sent
	sink tuple.Sink
	view tuple.Batch // the rows at hand, without a hidden column

	*Stream
	ahead *readAhead
	group *group
	item  *item
}

// A feedState is what a checkpoint keeps of a feed.
type feedState struct {
	base   int64 // the feed clock of the stream's first pace value
	parked bool  // at the end of a lap, until the rest of its group is
	ended  bool

	tally tally // of this lap, to the end of the rows at hand
	mark  *mark
	laps  tally // the sums of earlier laps

	skipped, rejected, sent int64
}

// A group is the streams that share an origin and loop together. A stream in no
// syncGroup is a group by itself.
type group struct {
	members []*feed
	lap     int
	shift   int64 // how far this lap is after the first
}

func newFeed(s *Stream, c *Config) (*feed, error) {
	pace := s.Pace
	if pace.OutOfOrder == "" && s.SyncGroup != "" {
		pace.OutOfOrder = Fail
	}
	share := max(c.TupleBuffer/len(c.Streams), 1)
	slots := min(share, 1024) + 1
	ahead := &readAhead{
		stream: s, source: s.Source, symbols: c.Symbols, marking: c.Resumable, share: share,
		schedule: schedule{pace: pace, column: s.paceColumn(), zone: civil.NewZone(c.Zone), text: tuple.NewText(c.Zone)},
		items:    make(chan *item, slots), spent: make(chan *item, slots+3), full: make(chan struct{}),
	}
	if pace.OutOfOrder == Sort {
		var err error
		if ahead.source, err = shape.Sort(s.Source, s.paceColumn()); err != nil {
			return nil, err
		}
	}
	f := &feed{Stream: s, ahead: ahead, sink: s.Sink, most: cmp.Or(s.MaxTuples, never)}
	if f.sink == nil {
		f.sink = tuple.Tee()
	}
	return f, nil
}

// time returns when the feed's next tuple is due.
func (f *feed) time() int64 {
	if f.next < f.view.Len() {
		return f.view.Clock[f.next]
	}
	return syncgroup.Ended
}

func (f *feed) unsent() int64 { return int64(f.view.Len() - f.next) }

// load takes the feed's items up to its next rows, or to the end of its lap.
func (r *Replay) load(ctx context.Context, f *feed) error {
	for !f.parked && !f.ended && f.next == f.view.Len() {
		f.release()
		it, err := r.receive(ctx, f.ahead.items)
		if err != nil {
			return err
		}
		if err := r.accept(f, it); err != nil {
			return err
		}
	}
	return nil
}

// release gives the rows at hand back to be read into.
func (f *feed) release() {
	if f.item != nil {
		f.ahead.spent <- f.item // which has room, since it is emptied before each hand-over
		f.item, f.view, f.next = nil, tuple.Batch{}, 0
	}
}

// accept makes an item the feed's present one.
func (r *Replay) accept(f *feed, it *item) error {
	if it.err != nil {
		return it.err
	}
	if it.fault != nil && r.config.Reject == nil && !errors.Is(it.fault, tuple.ErrEmptyRow) {
		return it.fault
	}
	f.tally, f.mark = it.tally, it.mark
	switch {
	case it.lapEnd:
		f.parked = true
	case it.rows != nil:
		f.item, f.view = it, *it.rows
		f.view.Schema = f.Schema()
		f.view.Columns = f.view.Columns[:len(f.view.Schema)]
	case errors.Is(it.fault, tuple.ErrEmptyRow):
		f.skipped++
	default:
		f.rejected++
		return r.config.Reject(f.Name, it.fault)
	}
	return nil
}

// place turns the offsets of the rows at hand into times of the feed clock.
func (r *Replay) place(f *feed) error {
	clock := f.view.Clock
	if len(clock) == 0 {
		return nil
	}
	base := after(f.base, f.group.shift)
	if after(base, clock[len(clock)-1]) == never {
		return f.view.ErrorAt(len(clock)-1, fmt.Errorf("the row's time %w", errPastTheClock))
	}
	for row := range clock {
		clock[row] += base
	}
	// Only start: zero can put a row before the start. It is due at once.
	for row := 0; row < len(clock) && clock[row] < r.origin; row++ {
		clock[row] = r.origin
	}
	if r.config.ShiftTimes && f.group.shift > 0 {
		f.shiftTimes()
	}
	return nil
}

// shiftTimes moves on the pace field, and all instants and times of day. Other
// dates stay, since a time of day beside them runs on past 24:00.
func (f *feed) shiftTimes() {
	for i := range f.view.Columns {
		c, paces := &f.view.Columns[i], i == f.ahead.schedule.column
		if !paces && !c.Type.IsInstant() && !c.Type.IsTimeOfDay() {
			continue
		}
		ticks := f.group.shift / int64(tickOf(c.Type))
		if c.Type == tuple.Month {
			ticks = (ticks*4800 + 146097/2) / 146097 // days to months
		}
		for row := range f.view.Len() {
			switch {
			case c.IsNull(row):
			case c.Type == tuple.Double: // by its digits, as the schedule read it
				var digits [40]byte
				nanos, _ := decimal.Int(decimal.AppendFloat(digits[:0], c.Floats[row]), 9)
				c.Floats[row], _ = decimal.Float(decimal.AppendSeconds(digits[:0], nanos+ticks), 0)
			default:
				c.Ints[row] += ticks
			}
		}
	}
}

// nextLap starts the group's next lap, or ends it, if all its members have come to the end of this one.
func (g *group) nextLap() (started bool) {
	var tuples int64
	for _, f := range g.members {
		if !f.parked && !f.ended {
			return false
		}
		tuples += f.tally.kept
	}
	laps := g.members[0].Laps
	more := tuples > 0 && (laps == Forever || g.lap+1 < laps)
	if more {
		g.lap, g.shift = g.lap+1, after(g.shift, g.lapLength(tuples))
	}
	for _, f := range g.members {
		if f.ended = f.ended || !more; !f.ended {
			f.laps.read, f.laps.filtered = f.laps.read+f.tally.read, f.laps.filtered+f.tally.filtered
			f.laps.late, f.laps.dropped = f.laps.late+f.tally.late, f.laps.dropped+f.tally.dropped
			f.parked, f.tally, f.mark = false, tally{}, nil
		}
	}
	return more
}

// lapLength returns the span of a lap's pace values plus the mean gap between
// them, which is rounded up to the pace's tick, and is a second if there is no gap.
func (g *group) lapLength(tuples int64) int64 {
	if s := &g.members[0].ahead.schedule; s.column < 0 {
		return s.evenOffset(tuples)
	}
	first, last, tick := int64(never), int64(-never), int64(1)
	for _, f := range g.members {
		if f.tally.started {
			first, last, tick = min(first, f.tally.first), max(last, f.tally.latest), max(tick, int64(tickOf(f.paceType())))
		}
	}
	span, gap := int64(0), int64(time.Second)
	if last > first {
		span = last - first
		gap = max(span/(tuples-1), 1)
	}
	return after(span, gap+tick-1) / tick * tick
}
