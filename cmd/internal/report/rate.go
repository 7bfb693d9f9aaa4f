package report

import (
	"slices"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// rateBars is the most bars that the chart of the feed's rate has.
const rateBars = 500

const day = 24 * time.Hour

// widths are the lengths of a bar. Each is a multiple of the one before, so
// that bars can be joined, and the last spans any feed clock in rateBars bars.
var widths = []time.Duration{
	time.Millisecond, 5 * time.Millisecond, 10 * time.Millisecond, 50 * time.Millisecond, 100 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 5 * time.Minute, 10 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 7 * day, 28 * day, 112 * day, 448 * day,
}

// A rate counts the rows of one stream in equal stretches of the feed clock.
type rate struct {
	name   string
	rows   int64
	level  int   // in widths
	start  int64 // the number of the first bar, counted from the epoch
	counts []int64
}

// Write implements tuple.Sink.
func (r *rate) Write(b *tuple.Batch, lo, hi int) error {
	for _, clock := range b.Clock[lo:hi] {
		r.add(clock, 1)
	}
	return nil
}

func (r *rate) add(clock, rows int64) {
	bar := civil.FloorDiv(clock, int64(widths[r.level]))
	if r.rows == 0 {
		r.start = bar
	}
	for max(bar, r.start+int64(len(r.counts))-1)-min(bar, r.start) >= rateBars {
		*r = r.at(r.level + 1)
		bar = civil.FloorDiv(clock, int64(widths[r.level]))
	}
	if bar < r.start {
		r.counts, r.start = slices.Insert(r.counts, 0, make([]int64, r.start-bar)...), bar
	}
	for r.start+int64(len(r.counts)) <= bar {
		r.counts = append(r.counts, 0)
	}
	r.counts[bar-r.start] += rows
	r.rows += rows
}

// at returns the same counts in wider bars.
func (r *rate) at(level int) rate {
	wider := rate{name: r.name, level: level}
	wider.merge(r)
	return wider
}

func (r *rate) merge(other *rate) {
	for i, rows := range other.counts {
		if rows > 0 {
			r.add((other.start+int64(i))*int64(widths[other.level]), rows)
		}
	}
}

func drawRates(streams []*rate, zone *time.Location) (card, chart) {
	total := rate{name: "all"}
	for _, r := range streams {
		total.level = max(total.level, r.level)
	}
	for _, r := range streams {
		total.merge(r)
	}
	if len(streams) > 1 {
		streams = append([]*rate{&total}, streams...)
	}
	width := widths[total.level]
	on := clockAxis(total.start*int64(width), zone)
	c := chart{Axis: on.kind(), KeyName: "stream", Columns: []string{"rows a second"}, Panels: []panel{{"bars", []int{0}}}}
	for _, stream := range streams {
		r := stream.at(total.level)
		p := plot{Key: r.name, Stride: 1, Values: make([]numbers, 1), Marks: []mark{}}
		for bar := total.start; bar < total.start+int64(len(total.counts)); bar++ {
			rows := int64(0)
			if i := bar - r.start; i >= 0 && i < int64(len(r.counts)) {
				rows = r.counts[i]
			}
			on.place(&p, bar*int64(width))
			p.Values[0] = append(p.Values[0], float64(rows)/width.Seconds())
		}
		c.Series = append(c.Series, p)
	}
	note := "Each bar is " + strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(width.String()) + " of feed time."
	if len(total.counts) == 1 {
		c.Series, note = nil, "All rows are due at once."
	}
	return card{Title: "Feed rate", Rows: total.rows, Notes: []string{note}}, c
}
