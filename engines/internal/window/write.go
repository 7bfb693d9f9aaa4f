package window

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tickreplay/tickreplay/engines/internal/aggregate"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// A lane lets a key's rows skip the rules. A row whose time is from last up to
// until goes into slot, and changes nothing else. Whatever else happens to the key
// blocks its lane, by setting until to ever.
type lane struct {
	last, until int64
	slot        aggregate.Slot
}

// The ids of rows that have no key's. Their lanes are always blocked.
const (
	none     = -1 // the key is not held
	filtered = -2
	nullTime = -3

	firstLane = 3
)

// chunkRows is how many rows are staged at a time. They stay in the processor's cache.
const chunkRows = 1024

// input is the chunk of rows in hand.
type input struct {
	batch   *tuple.Batch
	lo      int
	row     int  // the one being taken
	foreign bool // the rows are only witnessed
	ids     []int32
	times   []int64
	stale   bool // keys have been removed since ids were looked up

	passed []int   // by the filter
	made   []int64 // holds times that are not a column as it is
	moved  []int   // see Scout
}

// Write takes rows.
func (e *Engine) Write(b *tuple.Batch, lo, hi int) error {
	if err := e.ready(b); err != nil {
		return err
	}
	if hi-lo == 1 && e.passOne(b, lo) {
		return nil
	}
	size := chunkRows
	if e.config.Parallelism > 1 {
		size *= 16
	}
	for lo = e.skipCovered(b, lo, hi); lo < hi; {
		end := lo + int(min(int64(min(hi-lo, size)), e.untilSnapshot()))
		if err := e.writeChunk(b, lo, end); err != nil {
			return err
		}
		if lo = end; e.snapshotIsDue() {
			if err := e.saveSnapshot(); err != nil {
				return err
			}
		}
	}
	return nil
}

// passOne is the short way for a row that comes by itself, as with -b 0 or in a
// merge. It takes the row if it can go straight down its lane.
func (e *Engine) passOne(b *tuple.Batch, row int) bool {
	if e.filter != nil || !e.metrics.Plain || len(e.timeColumns) != 1 || e.bank.ByTime || e.config.SnapshotDir != "" {
		return false
	}
	column, clock := &b.Columns[e.timeColumns[0]], b.Clock[row]
	l, t := &e.lanes[e.table.Find(b, e.keyColumns, row)+firstLane], column.Ints[row]
	if t < l.last || t >= l.until || t >= e.horizon || clock >= min(e.due, e.purgeAt) || column.IsNull(row) {
		return false
	}
	e.metrics.StageOne(b.Columns, row)
	l.last, e.bank.Slots, e.now = t, append(e.bank.Slots, l.slot), max(e.now, clock)
	e.stats.Received++
	if e.messages++; len(e.bank.Slots) >= chunkRows/2 {
		e.bank.Unstage()
	}
	return true
}

func (e *Engine) ready(b *tuple.Batch) error {
	want := e.config.Input
	fits := len(b.Columns) == len(want)
	for i := 0; fits && i < len(want); i++ {
		fits = b.Columns[i].Type == want[i].Type
	}
	if !fits {
		return fmt.Errorf("rows of (%s) do not fit the columns (%s) of the engine %s", b.Schema, want, e.Name())
	}
	return e.failed
}

// writeChunk takes the rows before the first that has a fault, and returns that fault.
func (e *Engine) writeChunk(b *tuple.Batch, lo, hi int) error {
	hi, fault := e.prepare(b, lo, hi)
	var wanted []int
	if e.filter != nil {
		wanted = e.in.passed
	}
	if hi > lo {
		if f := e.metrics.Stage(b, lo, hi, wanted); f != nil {
			hi, fault = f.Row, f.Err
		}
	}
	if e.bank.ByTime {
		e.bank.Times = append(e.bank.Times, e.in.times...)
	}
	taken, err := e.route(hi - lo)
	if taken > 0 {
		e.now = max(e.now, b.Clock[lo+taken-1])
	}
	e.stats.Received += int64(taken)
	e.messages += int64(taken)
	e.send()
	// A few rows wait on the stage for more, unless it holds some that were not taken.
	if err != nil || fault != nil || len(e.bank.Slots) >= chunkRows/2 {
		e.bank.Unstage()
	}
	e.in.batch = nil
	return cmp.Or(e.failed, err, fault)
}

// route gives each of the chunk's first n rows its slot, and returns how many it has taken.
func (e *Engine) route(n int) (int, error) {
	in, staged := &e.in, len(e.bank.Slots)
	all := slices.Grow(e.bank.Slots, n)[:staged+n]
	clocks := in.batch.Clock[in.lo : in.lo+n]
	for i := 0; ; i++ {
		i += pass(e.lanes, in.ids[i:n], in.times[i:], clocks[i:], all[staged+i:], e.horizon, min(e.due, e.purgeAt))
		if e.bank.Slots = all[:staged+i]; i == n {
			return n, nil
		}
		in.row = in.lo + i
		if err := cmp.Or(e.take(in.ids[i], in.times[i]), e.failed); err != nil {
			return len(e.bank.Slots) - staged, err
		}
		if in.stale {
			for later, id := range in.ids[i:n] {
				if id >= 0 {
					in.ids[i+later] = int32(e.table.Find(in.batch, e.keyColumns, in.row+later))
				}
			}
			in.stale = false
		}
	}
}

// pass sends rows down their lanes, and returns the first that needs the rules.
func pass(lanes []lane, ids []int32, times, clocks []int64, slots []aggregate.Slot, horizon, wake int64) int {
	times, clocks, slots = times[:len(ids)], clocks[:len(ids)], slots[:len(ids)]
	for i, id := range ids {
		l, t := &lanes[id+firstLane], times[i]
		if t < l.last || t >= l.until || t >= horizon || clocks[i] >= wake {
			return i
		}
		l.last, slots[i] = t, l.slot
	}
	return len(ids)
}

// prepare finds the time and the key of each row. If the filter has a fault, end is that row.
func (e *Engine) prepare(b *tuple.Batch, lo, hi int) (end int, fault error) {
	in := &e.in
	in.batch, in.lo, in.stale = b, lo, false
	in.ids = e.table.FindRange(b, e.keyColumns, lo, hi, in.ids)
	for _, column := range e.timeColumns {
		nulls := b.Columns[column].Nulls
		for row := lo; row < min(hi, len(nulls)); row++ {
			if nulls[row] {
				in.ids[row-lo] = nullTime
			}
		}
	}
	if e.filter != nil {
		var err error
		if in.passed, err = e.filter.Select(b, lo, hi, slices.Grow(in.passed[:0], 1)); err != nil {
			f := e.filter.Faults()[0]
			hi, fault = f.Row, f.Err
		}
		passed := in.passed
		for row := lo; row < hi; row++ {
			if len(passed) > 0 && passed[0] == row {
				passed = passed[1:]
			} else {
				in.ids[row-lo] = filtered
			}
		}
	}
	e.readTimes(b, lo, hi)
	return hi, fault
}

func (e *Engine) readTimes(b *tuple.Batch, lo, hi int) {
	in := &e.in
	if len(e.timeColumns) == 1 {
		in.times = b.Columns[e.timeColumns[0]].Ints[lo:hi]
		return
	}
	in.made = slices.Grow(in.made[:0], hi-lo)[:hi-lo]
	in.times = in.made
	if e.system {
		now := e.now
		for i, clock := range b.Clock[lo:hi] {
			now = max(now, clock)
			in.times[i] = civil.FloorDiv(now, int64(time.Millisecond)) - e.lag
		}
		return
	}
	perSecond := int64(time.Second / e.timeField.Type.Tick())
	dates, clocks := b.Columns[e.timeColumns[0]].Ints[lo:hi], b.Columns[e.timeColumns[1]].Ints[lo:hi]
	perDay := perSecond * civil.SecondsPerDay
	most := never / perDay
	for i, date := range dates {
		midnight := date * perDay
		t := midnight + clocks[i]
		switch {
		case date >= most || date <= -most || (t < midnight) != (clocks[i] < 0):
			t = never // which take refuses
		case !e.zone.IsUTC() && in.ids[i] >= none:
			e.in.row = lo + i
			t = e.join(t, perSecond)
		}
		in.times[i] = t
	}
}

// join returns the instant of a time on the zone's wall clock. In an hour that the
// clocks repeat, it takes the reading nearest the previous row's.
func (e *Engine) join(wall, perSecond int64) int64 {
	second, later, _ := e.zone.Instant(civil.FloorDiv(wall, perSecond))
	if e.scouting && (later != second || e.turnsClocks(second)) {
		e.moved()
	}
	if e.lastJoined > second+(later-second)/2 {
		second = later
	}
	e.lastJoined = second
	return plus(times(second, perSecond), civil.FloorMod(wall, perSecond))
}

// turnsClocks reports whether the previous row was in a repeated hour, or on its
// other side. Engines that witness such rows, and those within the hour, read it alike.
func (e *Engine) turnsClocks(second int64) bool {
	if e.lastJoined == ever {
		return true
	}
	offset := e.zone.Offset(e.lastJoined)
	first, later, _ := e.zone.Instant(e.lastJoined + offset)
	return first != later || offset != e.zone.Offset(second)
}

// Witness takes rows whose keys belong to another engine.
func (e *Engine) Witness(b *tuple.Batch, lo, hi int) error {
	if err := e.ready(b); err != nil || lo == hi {
		return err
	}
	e.in.foreign = true
	hi, fault := e.prepare(b, lo, hi)
	var err error
	for row := lo; row < hi && err == nil; row++ {
		e.in.row = row
		err = cmp.Or(e.take(e.in.ids[row-lo], e.in.times[row-lo]), e.failed)
	}
	e.send()
	e.in.foreign, e.in.batch = false, nil
	return cmp.Or(e.failed, err, fault)
}
