package window

import (
	"fmt"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/internal/aggregate"
	"github.com/tickreplay/tickreplay/engines/internal/grid"
	"github.com/tickreplay/tickreplay/internal/limits"
)

// Why a row is not used.
const (
	whyFiltered = "the filter is not true for it"
	whyNull     = "its time is null"
	whyDay      = "it is of an earlier trading day"
	whyOrder    = "its key has had a row with a later time"
	whyClosed   = "its window has closed"
	whyTimer    = "forceTriggerSessionEndTime has closed its session"
	whyPurged   = "forceTriggerTime had passed its window when keys were last purged"
	whySession  = "it is after the day's last session"
	whyOutside  = "it is outside the subWindow"
	whyCovered  = "the snapshot holds it already"
)

// take applies the rules to the row e.in.row, and notes its slot. After an error
// it has no slot, and no window has closed for its key's sake.
func (e *Engine) take(id int32, t int64) error {
	clock := e.in.batch.Clock[e.in.row]
	if clock >= e.due {
		e.fire(clock)
	}
	e.now = max(e.now, clock)
	switch {
	case id == filtered:
		e.drop(&e.stats.Filtered, engines.Filtered, whyFiltered, t)
		return nil
	case id == nullTime:
		e.drop(&e.stats.Dropped.NullTime, engines.NullTime, whyNull, t)
		return nil
	case t < e.earliest || t > e.latest:
		return e.refuse("the time is too near the end of what a %s can hold to be put in a window", e.timeField.Type)
	case t < e.grid.DayStart():
		e.drop(&e.stats.Dropped.Late, engines.Late, whyDay, t)
		return nil
	}
	if _, aligned := e.grid.Anchor(); !aligned {
		e.grid.Align(t + e.lag)
		if e.moved(); e.purgeNanos > 0 {
			e.purgeAt = plus(e.now, e.purgeNanos)
		}
	}
	if t >= e.grid.DayEnd() {
		e.startDay(t)
		id = none
	}
	if e.in.foreign {
		id = none
	} else if id == none {
		id = int32(e.table.Find(e.in.batch, e.keyColumns, e.in.row))
	}
	err := e.place(id, t, e.grid.Locate(t))
	e.rearm()
	return err
}

// place takes a row of the current day.
func (e *Engine) place(id int32, t int64, spot grid.Spot) error {
	inside := spot.Edge != never && (e.subHi == 0 || spot.Offset >= e.subLo && spot.Offset < e.subHi)
	if why := e.whyLate(id, t, spot.Edge, inside); why != "" {
		e.drop(&e.stats.Dropped.Late, engines.Late, why, t)
		return nil
	}
	reach := e.reach(t, spot)
	if id != none && e.fills {
		if err := e.checkGap(&e.keys[id], reach); err != nil {
			return e.refuse("%w", err)
		}
	}
	if id == none && spot.Edge != never && !e.in.foreign {
		if e.table.Len() >= limits.EngineKeys {
			return e.refuse("its key is one more than the limit of %d keys: check keyColumn, or set keyPurgeFreqInSec", limits.EngineKeys)
		}
		id = e.addKey()
	}
	if e.force != off {
		e.forceOthers(id, min(t-e.force, spot.Position))
	}
	if id != none {
		e.closeOwn(id, t, spot, reach)
	}
	if inside {
		e.hold(spot.Edge)
	}
	switch {
	case e.in.foreign:
	case spot.Edge == never:
		e.drop(&e.stats.Dropped.OutOfSession, engines.OutOfSession, whySession, t)
	case !inside:
		e.drop(&e.stats.Dropped.OutOfWindow, engines.OutOfWindow, whyOutside, t)
	default:
		e.use(id, t, spot)
	}
	if e.now >= e.purgeAt {
		e.purgeIdle()
	}
	return nil
}

func (e *Engine) whyLate(id int32, t, edge int64, inside bool) string {
	switch {
	case edge <= e.shut:
		return whyTimer
	case id == none:
		if edge <= e.floor && !e.in.foreign {
			return whyPurged
		}
	case t < e.lanes[id+firstLane].last && e.delay == 0:
		return whyOrder
	case inside && edge <= e.keys[id].closed:
		return whyClosed
	}
	return ""
}

// reach returns the time up to which a row closes its own key's windows.
func (e *Engine) reach(t int64, spot grid.Spot) int64 {
	x := min(t-e.shift-e.delay, spot.Position)
	if e.subHi > 0 {
		if edge := e.grid.After(x); edge != never && x >= e.grid.Into(edge, e.subHi) {
			return edge
		}
	}
	return x
}

// closeOwn closes the windows that a row ends for its own key.
func (e *Engine) closeOwn(id int32, t int64, spot grid.Spot, reach int64) {
	k, l := &e.keys[id], &e.lanes[id+firstLane]
	if l.until = ever; spot.Edge != never {
		l.last = t
		if e.fills && spot.Edge < k.next { // filling starts with the key's first window
			k.next = e.grid.FillAfter(max(spot.Edge-1, k.closed))
			if spot.Edge > k.closed {
				k.next = spot.Edge
			}
		}
	}
	for k.next <= reach && e.failed == nil {
		e.closeWindow(id, engines.ByOwnRow)
	}
	k.closed = max(k.closed, reach)
	e.file(id)
}

// use puts a row in its pane, and opens the key's lane for those that follow.
func (e *Engine) use(id int32, t int64, spot grid.Spot) {
	k, l := &e.keys[id], &e.lanes[id+firstLane]
	if k.due != never && spot.Position >= k.sliceEnd {
		e.writeEarly(id, engines.ByUpdateRow)
	}
	l.slot, l.until, k.reported = e.paneAt(id, spot.Edge), spot.Until, ever
	e.bank.Slots = append(e.bank.Slots, l.slot)
	if e.observer != nil {
		e.tellRow(engines.Used, "", t)
	}
	if e.subHi > 0 {
		l.until = min(l.until, e.grid.Into(spot.Edge, e.subHi)+e.shift)
	}
	switch {
	case e.update == 0:
		e.writeEarly(id, engines.ByUpdateRow)
	case e.update > 0:
		k.sliceEnd = e.grid.Into(spot.Edge, (spot.Offset/e.update+1)*e.update)
		if l.until = min(l.until, k.sliceEnd+e.shift); k.due == never {
			e.arm(id, min(plus(e.now, e.patience()), never-1))
		}
	case e.delay > 0:
		closes := e.grid.After(k.closed)
		if e.subHi > 0 && closes != never {
			closes = e.grid.Into(closes, e.subHi)
		}
		l.until = min(l.until, plus(closes, e.delay+e.shift))
	}
}

// hold notes that a pane has a row. The timers that are left at the end of input depend on that.
func (e *Engine) hold(edge int64) {
	if !e.system && e.sessionWait == off {
		return
	}
	if last := e.grid.LastHolder(edge, e.longest); last > e.lastHeld {
		if e.lastHeld = last; e.fills {
			e.moved()
		}
	}
}

// forceOthers closes every key's windows up to a time.
func (e *Engine) forceOthers(own int32, reach int64) {
	if e.purgeNanos > 0 && reach > e.forced {
		if e.forced == ever || e.grid.After(e.forced) <= reach {
			e.moved()
		}
		e.forced = reach
	}
	if e.agenda.first() <= reach && e.drain(reach, engines.ByForce, own) {
		e.moved()
	}
}

// startDay acts on the first row of a trading day.
func (e *Engine) startDay(t int64) {
	if e.moved(); e.grid.DayStart() == ever {
		e.setClockDay(t)
	} else if e.purgeDaily {
		// Without sessions, windows slide on past midnight, but those belong to the new day.
		e.sweep(e.grid.After(e.grid.DayEnd()-1-e.shift), engines.ByNewDay)
		e.removeKeys(func(*key) bool { return true })
	}
	e.grid.StartDay(t)
	for id := range e.keys {
		k := &e.keys[id]
		if e.lanes[id+firstLane].until = ever; e.fills && k.next == never && e.table.Has(id) {
			k.next = e.grid.FillAfter(k.closed)
		}
	}
	e.refile(e.tracks())
	e.rearm()
	e.fire(e.now) // the day's timers that have passed already
}

// purgeIdle forgets the keys that have no open window.
func (e *Engine) purgeIdle() {
	e.moved()
	e.removeKeys(func(k *key) bool { return !k.holdsRows() })
	e.floor, e.purgeAt = e.forced, plus(e.now, e.purgeNanos)
}

// checkGap refuses to fill too many windows of a key on the way to a time.
func (e *Engine) checkGap(k *key, reach int64) error {
	from := k.next - 1
	if k.holdsRows() {
		from = max(from, k.panes[len(k.panes)-1].last)
	}
	return e.checkFill(from, reach)
}

func (e *Engine) checkFill(from, to int64) error {
	if to <= from || uint64(to-from) < uint64(e.fillSpan) && !e.grid.HasSessions() {
		return nil
	}
	if n := e.grid.Count(from, to); n > e.fillGap {
		return fmt.Errorf("fill would write %d empty windows in a row, up to %s, and the limit is %d: check the time, or raise maxFillGap",
			n, e.timeText(to), e.fillGap)
	}
	return nil
}

// moved notes that the row in hand has moved what all keys share.
func (e *Engine) moved() {
	if e.scouting {
		e.in.moved = append(e.in.moved, e.in.row)
	}
}

// drop counts a row that is not used.
func (e *Engine) drop(count *int64, fate engines.Fate, why string, t int64) {
	if !e.in.foreign {
		*count++
		e.bank.Slots = append(e.bank.Slots, aggregate.Discard)
		if e.observer != nil {
			e.tellRow(fate, why, t)
		}
	}
}

// refuse returns a fault of the row in hand.
func (e *Engine) refuse(format string, args ...any) error {
	return e.in.batch.ErrorAt(e.in.row, fmt.Errorf("engine %s: %w", e.Name(), fmt.Errorf(format, args...)))
}

func (e *Engine) timeText(t int64) string { return string(e.text.AppendInt(nil, e.timeField.Type, t)) }
