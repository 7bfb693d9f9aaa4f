package feedsim

import (
	"context"
	"errors"
)

// An arrival is an item of a live feed, or with no feed, the end of a wait.
type arrival struct {
	feed *feed
	item *item
}

// sendLive sends rows as they arrive, and fires timers as the wall clock reaches them.
func (r *Replay) sendLive(ctx context.Context) (err error) {
	if r.origin = wallNow().UnixNano(); r.config.Start.IsSet() {
		if r.origin, err = r.config.Start.Clock(0, r.config.Zone); err != nil {
			return err
		}
	}
	r.now = r.origin
	if err := r.start(); err != nil {
		return err
	}
	listening, stop := context.WithCancel(ctx)
	defer stop()
	arrivals := make(chan arrival)
	for _, f := range r.feeds {
		go forward(listening, f, arrivals)
	}
	for open := len(r.feeds); open > 0 && r.left > 0; {
		a, err := r.nextArrival(listening, arrivals)
		if err != nil {
			return err
		}
		now := r.pacer.reached(r.pacer.clock.Now())
		if err := r.fireTimers(ctx, min(now, r.stop-1), false); err != nil || now >= r.stop {
			return err
		}
		if a.feed == nil || a.feed.ended {
			continue
		}
		f := a.feed
		if err := r.accept(f, a.item); err != nil {
			return err
		}
		for row := range f.view.Clock {
			f.view.Clock[row] = now
		}
		if err := r.send(ctx, f, f.view.Len()); err != nil {
			if errors.Is(err, errLimit) {
				return nil
			}
			return err
		}
		if f.release(); f.parked || f.ended {
			open--
		}
	}
	return nil
}

func forward(ctx context.Context, f *feed, arrivals chan<- arrival) {
	for {
		select {
		case it := <-f.ahead.items:
			select {
			case arrivals <- arrival{f, it}:
			case <-ctx.Done():
			}
		case <-ctx.Done():
			return
		}
	}
}

// nextArrival waits for rows, but no longer than until the next timer or the end.
func (r *Replay) nextArrival(ctx context.Context, arrivals <-chan arrival) (arrival, error) {
	if err := r.flush(); err != nil {
		return arrival{}, err
	}
	until := r.stop
	if timer, due := r.nextTimer(until); timer != nil {
		until = due
	}
	due, err := r.markWait(until, r.pacer.due(until))
	if err != nil {
		return arrival{}, err
	}
	waiting, stop := context.WithCancel(ctx)
	woke := make(chan struct{})
	go func() {
		defer close(woke)
		r.pacer.clock.SleepUntil(waiting, due)
	}()
	defer func() { stop(); <-woke }()
	select {
	case a := <-arrivals:
		return a, nil
	case <-woke:
		return arrival{}, ctx.Err()
	case <-r.inbox.bell().Done():
		return arrival{}, r.attend(ctx)
	}
}
