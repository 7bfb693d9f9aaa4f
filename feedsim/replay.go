package feedsim

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// A Replay is one run of a Config.
type Replay struct {
	config   Config
	feeds    []*feed
	groups   []*group
	timers   []Timer
	flushers []Flusher
	relays   []Relay
	pacer    pacer
	inbox    inbox

	resumed     bool
	sentBefore  int64 // when it resumed
	started     bool
	origin, now int64         // of the feed clock; now is the time of the last step
	from, stop  int64         // tuples are sent from the one up to the other
	end         int64         // or never
	left        int64         // tuples until MaxTuples
	awaited     int64         // the time of the last wait
	nextMark    time.Duration // by the wall clock
}

// New checks a configuration. It reads nothing and starts nothing.
func New(c Config) (*Replay, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	c.Streams = slices.Clone(c.Streams)
	c.TupleBuffer = cmp.Or(c.TupleBuffer, DefaultTupleBuffer)
	if c.Symbols == nil {
		c.Symbols = tuple.NewSymbols()
	}
	if c.Clock == nil {
		c.Clock = newRealClock()
	}
	if c.Feed != nil {
		c.Speed = cmp.Or(c.Speed, Max)
	}
	r := &Replay{config: c, left: cmp.Or(c.MaxTuples, never)}
	paced := c.Live || c.Feed != nil
	named := map[string]*group{}
	for i := range c.Streams {
		f, err := newFeed(&c.Streams[i], &c)
		if err != nil {
			return nil, err
		}
		if f.group = named[f.SyncGroup]; f.group == nil || f.SyncGroup == "" {
			f.group = &group{}
			named[f.SyncGroup], r.groups = f.group, append(r.groups, f.group)
		}
		f.group.members, r.feeds = append(f.group.members, f), append(r.feeds, f)
		paced = paced || f.paceColumn() >= 0 || f.Pace.Rate > 0
	}
	for _, part := range c.Parts {
		if timer, ok := part.(Timer); ok && timer.HasTimers() {
			r.timers = append(r.timers, timer)
		}
		if flusher, ok := part.(Flusher); ok {
			r.flushers = append(r.flushers, flusher)
		}
		if relay, ok := part.(Relay); ok {
			r.relays = append(r.relays, relay)
		}
	}
	r.pacer.init(&c, paced)
	r.publish()
	return r, nil
}

// Run replays the streams to their end, or to a limit. All tuples before a
// failure are delivered. If ctx is cancelled, it stops between two steps and
// returns ctx's error. It leaves the parts open, with their client buffers empty.
func (r *Replay) Run(ctx context.Context) error {
	reading, stopReading := context.WithCancel(ctx)
	var readers sync.WaitGroup
	for _, f := range r.feeds {
		if lap, from := f.group.lap, f.mark; !f.ended && r.config.Feed == nil {
			if f.parked {
				lap, from = lap+1, nil
			}
			readers.Go(func() { f.ahead.run(reading, lap, from) })
		}
	}
	defer context.AfterFunc(ctx, r.inbox.ring)()
	r.pacer.begin()

	var err error
	if r.config.Feed != nil {
		err = r.follow(ctx)
	} else if r.config.Live {
		err = r.sendLive(ctx)
	} else if err = r.prepare(ctx); err == nil {
		err = r.sendAll(ctx)
	}
	stopReading()
	if err == nil {
		err = r.finishRelayed(ctx)
	}
	if r.started {
		err = cmp.Or(err, r.flush())
	}
	r.publish()
	readers.Wait()
	return err
}

// prepare reads each stream's first rows, which tell the origin, and starts the parts.
func (r *Replay) prepare(ctx context.Context) error {
	for _, f := range r.feeds {
		if r.config.Prefill && !f.ended {
			select {
			case <-f.ahead.full:
			case <-ctx.Done():
			}
		}
		if err := r.load(ctx, f); err != nil {
			return err
		}
	}
	if !r.resumed {
		if err := r.align(); err != nil {
			return err
		}
	}
	for _, f := range r.feeds {
		if err := r.place(f); err != nil {
			return err
		}
	}
	return r.start()
}

// align sets the origin, and where each stream's first value lies on the feed clock.
func (r *Replay) align() (err error) {
	earliest := func(feeds []*feed) (first *feed) {
		for _, f := range feeds {
			if f.tally.started && !f.Pace.StartZero && (first == nil || f.tally.first < first.tally.first) {
				first = f
			}
		}
		return first
	}
	if first := earliest(r.feeds); first != nil {
		r.origin = first.tally.first
	}
	if r.config.Start.IsSet() {
		if r.origin, err = r.config.Start.Clock(0, r.config.Zone); err != nil {
			return err
		}
	}
	r.now = r.origin
	for _, g := range r.groups {
		first := earliest(g.members)
		for _, f := range g.members {
			switch f.base = r.origin; {
			case f.Pace.StartZero && f.tally.first < 0:
				f.base += f.tally.first
			case f.Pace.StartZero:
				f.base = after(r.origin, f.tally.first)
			case !f.tally.started:
			case !IsDated(first.tally.first) && IsDated(f.tally.first/365):
				return mixedTimes(first.Stream, f.Stream)
			default:
				f.base = after(r.origin, f.tally.first-first.tally.first)
			}
		}
	}
	return nil
}

// start works out the limits on the feed clock, and starts the parts.
func (r *Replay) start() error {
	c := &r.config
	var err error
	clock := func(m Moment, unset int64) int64 {
		if !m.IsSet() {
			return unset
		}
		t, failure := m.Clock(r.origin, c.Zone)
		err = cmp.Or(err, failure)
		return t
	}
	r.from, r.end = max(clock(c.From, r.origin), r.origin), clock(c.End, never)
	if r.stop = min(clock(c.To, never), after(r.end, 1)); c.MaxTime > 0 {
		r.stop = min(r.stop, after(r.from, int64(c.MaxTime)))
	}
	reading := r.pacer.clock.Now() - r.pacer.began
	for _, part := range c.Parts {
		if err == nil && !r.resumed {
			err = part.Start(r.origin)
		}
	}
	r.started = err == nil
	if r.pacer.begin(); !c.Prefill { // reading the first rows counts, and waiting for a consumer does not
		r.pacer.began -= reading
	}
	r.pacer.anchorAt(r.now, r.from > r.now)
	return err
}

// errLimit ends the sending when a limit on tuples or time is reached.
var errLimit = errors.New("a limit is reached")

// sendAll merges the feeds, and sends each run of rows that comes from one of them.
func (r *Replay) sendAll(ctx context.Context) error {
	for _, g := range r.groups { // a checkpoint may have come between a lap's end and the next one's start
		if err := r.continueGroup(ctx, g); err != nil {
			return err
		}
	}
	merge := newPlanner(r.feeds)
	for r.left > 0 {
		turns := merge.plan()
		if len(turns) == 0 {
			break
		}
		var f *feed
		for _, turn := range turns {
			f = r.feeds[turn.feed]
			if err := r.send(ctx, f, turn.hi); err != nil {
				if errors.Is(err, errLimit) {
					return nil
				}
				return err
			}
		}
		if f.next < f.view.Len() || r.left == 0 {
			continue
		}
		if err := cmp.Or(r.load(ctx, f), r.place(f)); err != nil {
			return err
		}
		switch {
		case f.parked && f.Laps != Forever && f.Laps <= 1:
			f.ended = true
			fallthrough
		case f.view.Len() > 0:
			merge.Advance(f.time())
		default:
			if err := r.continueGroup(ctx, f.group); err != nil {
				return err
			}
			merge = newPlanner(r.feeds)
		}
	}
	return nil
}

// continueGroup loads the first rows of a group's next lap, if this one is over.
func (r *Replay) continueGroup(ctx context.Context, g *group) error {
	if !g.nextLap() {
		return nil
	}
	for _, f := range g.members {
		if err := cmp.Or(r.load(ctx, f), r.place(f)); err != nil {
			return err
		}
	}
	return nil
}

// send sends a feed's rows up to hi, with all that has to happen between them.
func (r *Replay) send(ctx context.Context, f *feed, hi int) error {
	clock := f.view.Clock
	for f.next < hi {
		lo := f.next
		if r.inbox.rung.Load() {
			if err := r.attend(ctx); err != nil {
				return err
			}
		}
		if r.left == 0 || clock[lo] >= r.stop {
			return errLimit
		}
		if clock[lo] < r.from {
			f.next = lo + dueBy(clock[lo:hi], r.from-1)
			f.skipped += int64(f.next - lo)
			continue
		}
		last := r.stop - 1
		if len(r.timers) > 0 {
			if err := r.fireTimers(ctx, clock[lo], true); err != nil {
				return err
			}
			last = clock[lo] // these rows may arm a timer for any later time
		}
		if r.pacer.active {
			due, err := r.await(ctx, clock[lo], f)
			if err != nil {
				return err
			}
			last = min(last, due)
		}
		n := min(int64(dueBy(clock[lo:hi], last)), r.left, f.most-f.sent)
		if r.config.Unbuffered && !r.pacer.active { // all but the last go here, with nothing to check but the inbox
			for ; n > 1 && !r.inbox.rung.Load(); n, lo = n-1, lo+1 {
				f.next, f.sent, r.left, r.now = lo+1, f.sent+1, r.left-1, clock[lo]
				if err := f.sink.Write(&f.view, lo, lo+1); err != nil {
					return err
				}
			}
		}
		if r.config.Unbuffered || r.pacer.paused {
			n = 1
		}
		f.next, f.sent, r.left = lo+int(n), f.sent+n, r.left-n
		if r.now = clock[f.next-1]; r.pacer.active {
			r.pacer.sent(clock[lo:f.next])
		}
		if err := f.sink.Write(&f.view, lo, f.next); err != nil {
			return err
		}
		if f.sent == f.most {
			f.tally.read -= f.unsent()
			f.release()
			f.ended = true
			break
		}
	}
	return nil
}

// dueBy counts the leading times that are not after last.
func dueBy(times []int64, last int64) int {
	if times[len(times)-1] <= last {
		return len(times)
	}
	n := 0
	for times[n] <= last {
		n++
	}
	return n
}

func (r *Replay) flush() error {
	for _, flusher := range r.flushers {
		if err := flusher.Flush(); err != nil {
			return err
		}
	}
	return nil
}
