package feedsim_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/csvfile"
	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// A fakeClock moves only when it is slept on, and then always too far.
type fakeClock struct{ now, oversleep time.Duration }

func (c *fakeClock) Now() time.Duration { return c.now }

func (c *fakeClock) SleepUntil(_ context.Context, t time.Duration) {
	c.now = max(c.now, t) + c.oversleep
}

// A ticks source has one column, t, of times in milliseconds. It gives them so many at a time.
type ticks struct {
	times []int64
	batch int
}

func at(times ...int64) *ticks { return &ticks{times, 3} }

func (*ticks) Schema() tuple.Schema { return tuple.MustParseSchema("t timestamp") }

func (s *ticks) Open(context.Context, *tuple.Symbols) (tuple.Reader, error) {
	pass := *s
	return &pass, nil
}

func (*ticks) Close() error { return nil }

func (s *ticks) Read(b *tuple.Batch) error {
	if len(s.times) == 0 {
		return io.EOF
	}
	b.Truncate(0)
	for ; b.Len() < s.batch && len(s.times) > 0; s.times = s.times[1:] {
		if err := b.Append(0, nil, s.times[0]); err != nil {
			return err
		}
	}
	return nil
}

// files writes each list of times to a file, and returns the files as one source.
func files(t *testing.T, lists ...[]int64) tuple.Source {
	t.Helper()
	dir := t.TempDir()
	for i, times := range lists {
		text := "t\n" + strings.ReplaceAll(strings.Trim(fmt.Sprint(times), "[]"), " ", "\n") + "\n"
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.csv", i)), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	source, err := csvfile.New(csvfile.Config{Dir: dir, Files: []string{"*.csv"}, Fields: []mapping.Field{{Name: "t", Type: tuple.Timestamp, Unit: "ms"}}})
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// A recorder notes each step of a replay as "name:value@offset", in milliseconds.
type recorder struct {
	clock  fakeClock
	origin int64
	steps  []string
	wall   []time.Duration
	writes int
	after  func() // is called after each write
}

func (r *recorder) Start(origin int64) error { r.origin = origin; return nil }

func (r *recorder) note(what string, clock int64) {
	r.steps, r.wall = append(r.steps, fmt.Sprintf("%s@%d", what, (clock-r.origin)/1e6)), append(r.wall, r.clock.now)
}

func (r *recorder) String() string { return strings.Join(r.steps, " ") }

// replay sets up c to be recorded. A stream with no name or pace is called a, b, c... and paced by t.
func (r *recorder) replay(t *testing.T, c feedsim.Config) *feedsim.Replay {
	t.Helper()
	c.Clock, c.Parts = &r.clock, append([]feedsim.Part{r}, c.Parts...)
	c.Streams = append([]feedsim.Stream(nil), c.Streams...)
	for i := range c.Streams {
		s := &c.Streams[i]
		if s.Name = string(rune('a' + i)); s.Pace.Rate == 0 {
			s.Pace.Field = "t"
		}
		s.Sink = tuple.SinkFunc(func(b *tuple.Batch, lo, hi int) error {
			for row := lo; row < hi; row++ {
				r.note(fmt.Sprintf("%s:%d", s.Name, b.Columns[0].Ints[row]), b.Clock[row])
			}
			if r.writes++; r.after != nil {
				r.after()
			}
			return nil
		})
	}
	replay, err := feedsim.New(c)
	if err != nil {
		t.Fatal(err)
	}
	return replay
}

func (r *recorder) run(t *testing.T, c feedsim.Config) feedsim.Stats {
	t.Helper()
	replay := r.replay(t, c)
	if err := replay.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	return replay.Stats()
}

func moment(t *testing.T, text string) feedsim.Moment {
	t.Helper()
	m, err := feedsim.ParseMoment(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}
