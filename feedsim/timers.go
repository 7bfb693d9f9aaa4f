package feedsim

import (
	"cmp"
	"context"
)

// nextTimer returns the timer that is due first, if any is due by a time.
func (r *Replay) nextTimer(by int64) (first Timer, clock int64) {
	for _, timer := range r.timers {
		if due, armed := timer.Due(); armed && due <= by && (first == nil || due < clock) {
			first, clock = timer, due
		}
	}
	return first, clock
}

// fireTimers fires, in order, all timers that are due by a time.
func (r *Replay) fireTimers(ctx context.Context, by int64, paced bool) error {
	for {
		timer, clock := r.nextTimer(by)
		if timer == nil {
			return nil
		}
		if paced && r.inbox.rung.Load() {
			if err := r.attend(ctx); err != nil {
				return err
			}
		}
		if paced && r.pacer.active && clock >= r.from {
			if _, err := r.await(ctx, clock, nil); err != nil {
				return err
			}
		}
		r.now = max(r.now, clock)
		if err := timer.Advance(r.now); err != nil {
			return err
		}
	}
}

// cutOffActions keeps the timers that are not engines' from acting in the part of the feed that a limit left out.
func (r *Replay) cutOffActions() {
	stop := r.stop
	if r.left == 0 {
		stop = min(stop, after(r.now, 1))
	}
	for i, timer := range r.timers {
		if _, isEngine := timer.(Engine); !isEngine && r.started && stop != never {
			r.timers[i] = cutOff{timer, stop}
		}
	}
}

// A cutOff is a timer that is never due from a time on.
type cutOff struct {
	Timer
	stop int64
}

func (c cutOff) Due() (clock int64, armed bool) {
	clock, armed = c.Timer.Due()
	return clock, armed && clock < c.stop
}

// finish runs the clock on to its end, or else fires the timers that are armed.
func (r *Replay) finish(ctx context.Context) error {
	r.cutOffActions()
	var engines []Engine
	for _, part := range r.config.Parts {
		if engine, ok := part.(Engine); ok {
			engines = append(engines, engine)
		}
	}
	if r.end != never {
		if err := r.fireTimers(ctx, r.end, true); err != nil {
			return err
		}
		r.now = max(r.now, r.end)
	} else {
		for _, engine := range engines {
			if err := engine.EndInput(); err != nil {
				return err
			}
		}
		if err := r.fireTimers(ctx, never, false); err != nil {
			return err
		}
	}
	if !r.config.FlushWindows {
		return nil
	}
	for _, engine := range engines {
		if err := cmp.Or(engine.Advance(r.now), engine.FlushWindows()); err != nil {
			return err
		}
		if err := r.fireTimers(ctx, r.end, false); err != nil { // armed by the rows just flushed
			return err
		}
	}
	return nil
}
