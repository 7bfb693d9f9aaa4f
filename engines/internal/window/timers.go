package window

import (
	"cmp"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// A queue links the keys whose updateTime timer is armed. All wait equally long,
// so the order of arming is the order of firing.
type queue struct{ first, last int32 }

func (e *Engine) arm(id int32, due int64) {
	k := &e.keys[id]
	k.due, k.before, k.after = due, e.queue.last, none
	if e.queue.last = id; k.before == none {
		e.queue.first = id
	} else {
		e.keys[k.before].after = id
	}
}

func (e *Engine) disarm(id int32) {
	k := &e.keys[id]
	if k.due == never {
		return
	}
	if k.due = never; k.before == none {
		e.queue.first = k.after
	} else {
		e.keys[k.before].after = k.after
	}
	if k.after == none {
		e.queue.last = k.before
	} else {
		e.keys[k.after].before = k.before
	}
}

// patience returns how long a row may go unreported under updateTime, in nanoseconds.
func (e *Engine) patience() int64 {
	const month = 30 * 24 * time.Hour
	return max(times(2*e.update, int64(cmp.Or(e.timeField.Type.Tick(), month))), int64(2*time.Second))
}

// Start sets the clock, unless a snapshot has.
func (e *Engine) Start(origin int64) error {
	if e.now == ever {
		e.now = origin
	}
	return nil
}

// HasTimers reports whether the engine ever acts on the clock alone.
func (e *Engine) HasTimers() bool { return e.update > 0 || e.system || e.sessionWait != off }

// Due returns the clock of the earliest armed timer.
func (e *Engine) Due() (clock int64, ok bool) { return e.due, e.due != never && e.failed == nil }

// Advance fires the timers that are due by a clock.
func (e *Engine) Advance(clock int64) error {
	e.fire(clock)
	e.now = max(e.now, clock)
	e.send()
	return e.failed
}

// EndInput leaves armed the next timer of each kind, and those of windows that hold rows.
func (e *Engine) EndInput() error {
	if e.finalEdge == never {
		e.finalEdge, e.finalEnd = ever, ever
		if edge := e.agenda.first(); e.system && edge != never {
			e.finalEdge = edge
		}
		if end := e.grid.SessionEndAfter(e.shut); end != never {
			e.finalEnd = end
		}
	}
	e.rearm()
	return e.failed
}

// FlushWindows closes every window that holds a row.
func (e *Engine) FlushWindows() error {
	e.sweep(never, engines.ByFlush)
	e.rearm()
	e.send()
	return e.failed
}

// rearm works out when a row or the clock next needs the engine's attention.
func (e *Engine) rearm() {
	e.horizon, e.due = e.grid.DayEnd(), never
	if e.force != off {
		next := e.agenda.first()
		if e.purgeNanos > 0 && e.forced != ever {
			next = min(next, e.grid.After(e.forced))
		}
		e.horizon = min(e.horizon, plus(next, e.force))
	}
	if e.observer != nil {
		e.horizon = ever
	}
	if e.HasTimers() {
		e.due = min(e.windowDue(), e.sessionDue(), e.updateDue())
	}
}

func (e *Engine) windowDue() int64 {
	edge := e.agenda.first()
	if !e.system || edge == never || edge > max(e.finalEdge, e.lastHeld) {
		return never
	}
	shift := e.shift
	if e.grid.MergeSessionEnd && e.grid.SessionEndAfter(edge-1) == edge {
		shift = 1 // the rows of the end's own millisecond count
	}
	return e.clockOf(edge + shift + e.lag)
}

func (e *Engine) sessionDue() int64 {
	if e.sessionWait == off {
		return never
	}
	end := e.grid.SessionEndAfter(e.shut)
	if end == never || end > e.finalEnd && (e.lastHeld == ever || end > e.grid.SessionEndAfter(e.lastHeld-1)) {
		return never
	}
	return e.clockOf(end + max(e.sessionWait, e.lag+1))
}

func (e *Engine) updateDue() int64 {
	if e.queue.first == none {
		return never
	}
	return e.keys[e.queue.first].due
}

// fire fires, in order, the timers that are due by a clock.
func (e *Engine) fire(clock int64) {
	if e.system && e.fills && e.due <= clock && e.finalEdge == never {
		e.fail(e.checkFill(e.lastHeld, civil.FloorDiv(clock, int64(time.Millisecond))-e.lag-e.shift), engines.BySystemTime)
	}
	for ; e.due <= clock && e.due != never && e.failed == nil; e.rearm() {
		e.now = max(e.now, e.due)
		switch e.due {
		case e.windowDue():
			e.drain(e.agenda.first(), engines.BySystemTime, none)
		case e.sessionDue():
			e.shut = e.grid.SessionEndAfter(e.shut)
			e.sweep(e.shut, engines.BySessionEnd)
		default:
			ids := e.out.scratch[:0]
			for id := e.queue.first; id != none && e.keys[id].due == e.due; id = e.keys[id].after {
				ids = append(ids, id)
			}
			e.sortBySeen(ids)
			for _, id := range ids {
				e.writeEarly(id, engines.ByUpdateTimer)
			}
			e.out.scratch = ids
		}
	}
}

// setClockDay ties times of day to the feed clock, at the first row. A clock that is
// paced by them counts from the epoch as they do. Any other gives them its date.
func (e *Engine) setClockDay(t int64) {
	if typ := e.timeField.Type; typ.IsTimeOfDay() {
		second := civil.FloorDiv(e.now, civil.NanosPerSecond)
		own := civil.FloorDiv(t, int64(time.Second*60/typ.Tick())) * 60
		if max(second-own, own-second) >= civil.SecondsPerDay {
			e.clockDay = civil.FloorDiv(second+e.zone.Offset(second), civil.SecondsPerDay) - civil.FloorDiv(own, civil.SecondsPerDay)
		}
	}
}

// clockOf returns the feed clock at one of the engine's times.
func (e *Engine) clockOf(t int64) int64 {
	clock := times(t, int64(e.timeField.Type.Tick()))
	if e.clockDay != 0 {
		second, _, _ := e.zone.Instant(civil.FloorDiv(clock, civil.NanosPerSecond) + e.clockDay*civil.SecondsPerDay)
		clock = plus(times(second, civil.NanosPerSecond), civil.FloorMod(clock, civil.NanosPerSecond))
	}
	return min(clock, never-1)
}
