package feedsim

import (
	"context"
	"sync"
	"sync/atomic"
)

// An inbox holds what other goroutines want done on the replay's own, between two steps.
type inbox struct {
	rung atomic.Bool // checked before each step

	mu       sync.Mutex
	calls    []func() error
	waiting  context.Context // cancelled by ring, to end a wait
	stopWait context.CancelFunc
	stats    Stats
}

func (in *inbox) ring() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.rung.Store(true); in.stopWait != nil {
		in.stopWait()
	}
}

// bell returns a context that is done as soon as the inbox has rung.
func (in *inbox) bell() context.Context {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.waiting == nil || in.waiting.Err() != nil {
		in.waiting, in.stopWait = context.WithCancel(context.Background())
	}
	if in.rung.Load() {
		in.stopWait()
	}
	return in.waiting
}

// attend answers the inbox.
func (r *Replay) attend(ctx context.Context) error {
	in := &r.inbox
	in.mu.Lock()
	calls := in.calls
	in.calls = nil
	in.rung.Store(false)
	in.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, call := range calls {
		if err := call(); err != nil {
			return err
		}
	}
	return nil
}

// receive waits for an item. If that takes long, it empties the client buffers meanwhile.
func (r *Replay) receive(ctx context.Context, items <-chan *item) (*item, error) {
	if len(items) > 0 {
		return <-items, nil
	}
	impatient := patience()
	defer impatient.Stop()
	for {
		var err error
		bell := ctx.Done()
		if r.started {
			bell = r.inbox.bell().Done()
		}
		select {
		case it := <-items:
			return it, nil
		case <-bell:
			err = r.attend(ctx)
		case <-impatient.C:
			if r.started {
				err = r.flush()
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

// Between has Run call f on its own goroutine, between two steps, as soon as it
// can. An error from f ends the replay. Between does not wait, and f is never
// called if the replay ends first. Like Pause, Step, SetSpeed and Stats, it may
// be called from any goroutine.
func (r *Replay) Between(f func() error) {
	r.inbox.mu.Lock()
	r.inbox.calls = append(r.inbox.calls, f)
	r.inbox.mu.Unlock()
	r.inbox.ring()
}

// adjust changes the pacer from a new anchor. A live replay has nothing to adjust.
func (r *Replay) adjust(change func(p *pacer)) {
	r.Between(func() error {
		if p := &r.pacer; !r.config.Live {
			if !p.active {
				p.anchorAt(r.now, true)
			}
			p.reanchor(r.awaited)
			change(p)
			p.setSpeed(p.speed)
			r.publish()
		}
		return nil
	})
}

// Pause holds the replay, or lets it go on. What it writes stays the same.
func (r *Replay) Pause(paused bool) {
	r.adjust(func(p *pacer) { p.paused, p.steps = paused, 0 })
}

// Step pauses the replay after one more tuple, which is sent at once.
func (r *Replay) Step() {
	r.adjust(func(p *pacer) { p.paused, p.steps = true, p.steps+1 })
}

// SetSpeed changes the speed to a positive one.
func (r *Replay) SetSpeed(speed float64) {
	if speed > 0 {
		r.adjust(func(p *pacer) { p.speed = min(speed, Max) })
	}
}
