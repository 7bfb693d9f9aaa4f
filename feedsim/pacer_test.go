package feedsim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/tickreplay/tickreplay/feedsim"
)

func TestOversleepsNeverAddUp(t *testing.T) {
	const oversleep = 3 * time.Millisecond
	times := make([]int64, 1000)
	for i := range times {
		times[i] = 1_700_000_000_000 + 10*int64(i)
	}
	for name, c := range map[string]struct {
		config feedsim.Config
		due    time.Duration
	}{
		"speed 1":      {feedsim.Config{Streams: []feedsim.Stream{{Source: at(times...)}}}, 9990 * time.Millisecond},
		"speed 0.5":    {feedsim.Config{Streams: []feedsim.Stream{{Source: at(times...)}}, Speed: 0.5}, 19980 * time.Millisecond},
		"two laps":     {feedsim.Config{Streams: []feedsim.Stream{{Source: at(times[:500]...), Laps: 2}}}, 9990 * time.Millisecond},
		"across files": {feedsim.Config{Streams: []feedsim.Stream{{Source: files(t, times[:300], times[300:301], times[301:])}}}, 9990 * time.Millisecond},
		"a rate":       {feedsim.Config{Streams: []feedsim.Stream{{Source: at(times...), Pace: feedsim.Pace{Rate: 100}}}}, 9990 * time.Millisecond},
	} {
		r := recorder{clock: fakeClock{oversleep: oversleep}}
		stats := r.run(t, c.config)
		if len(r.wall) != 1000 || r.wall[999] != c.due+oversleep || stats.Lateness.Last != oversleep {
			t.Errorf("%s: the last of %d tuples went at %v and is said to be %v late; it was due at %v", name, len(r.wall), r.wall[len(r.wall)-1], stats.Lateness.Last, c.due)
		}
	}
}

func TestWaits(t *testing.T) {
	const ms = time.Millisecond
	streams := []feedsim.Stream{{Source: at(0, 100, 60_100, 60_150)}}
	for name, c := range map[string]struct {
		config feedsim.Config
		wall   []time.Duration
	}{
		"speed 10":          {feedsim.Config{Speed: 10}, []time.Duration{0, 10 * ms, 6010 * ms, 6015 * ms}},
		"speed max":         {feedsim.Config{Speed: feedsim.Max}, []time.Duration{0, 0, 0, 0}},
		"max gap":           {feedsim.Config{MaxGap: time.Second}, []time.Duration{0, 100 * ms, 1100 * ms, 1150 * ms}},
		"max gap and speed": {feedsim.Config{MaxGap: time.Second, Speed: 2}, []time.Duration{0, 50 * ms, 550 * ms, 575 * ms}},
		"from":              {feedsim.Config{From: moment(t, "30s")}, []time.Duration{0, 50 * ms}},
	} {
		var r recorder
		c.config.Streams = streams
		if r.run(t, c.config); !slices.Equal(r.wall, c.wall) || r.steps[len(r.steps)-1] != "a:60150@60150" {
			t.Errorf("%s: %v went at %v, want %v", name, &r, r.wall, c.wall)
		}
	}
}

func TestLongWaitNamesItsRow(t *testing.T) {
	var lines []int64
	var r recorder
	r.run(t, feedsim.Config{
		Streams: []feedsim.Stream{{Source: files(t, []int64{1_700_000_000_000, 1_700_000_060_000, 1_700_000_121_000})}},
		LongWait: func(wait time.Duration, _ string, line int64) {
			if lines = append(lines, line); wait != 61*time.Second {
				t.Errorf("announced a wait of %v", wait)
			}
		},
	})
	if !slices.Equal(lines, []int64{4}) {
		t.Errorf("announced lines %v, want only line 4", lines)
	}
}

func TestSteeringChangesOnlyTheWaits(t *testing.T) {
	var r recorder
	replay := r.replay(t, feedsim.Config{Streams: []feedsim.Stream{{Source: at(0, 1000, 2000, 3000, 4000)}}})
	r.after = func() {
		switch len(r.steps) {
		case 1:
			replay.SetSpeed(4)
		case 2:
			replay.Step()
		case 3:
			replay.Pause(false)
		}
	}
	if err := replay.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	const quarter = 250 * time.Millisecond
	if r.String() != "a:0@0 a:1000@1000 a:2000@2000 a:3000@3000 a:4000@4000" || !slices.Equal(r.wall, []time.Duration{0, quarter, quarter, 2 * quarter, 3 * quarter}) {
		t.Errorf("%v went at %v", &r, r.wall)
	}
}

// A flusher notes when it is flushed.
type flusher struct{ *recorder }

func (f flusher) Flush() error { f.note("flush", f.origin); return nil }

func TestBuffersAreEmptiedBeforeEachWait(t *testing.T) {
	var r recorder
	r.run(t, feedsim.Config{Streams: []feedsim.Stream{{Source: at(0, 0, 5)}}, Prefill: true, Parts: []feedsim.Part{flusher{&r}}})
	r.steps = slices.Compact(r.steps) // a slow reader may cause one more
	if want := "a:0@0 flush@0 a:5@5 flush@0"; r.String() != want {
		t.Errorf("got %v, want %s", &r, want)
	}
}
