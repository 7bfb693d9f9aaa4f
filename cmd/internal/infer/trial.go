package infer

import (
	"math"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// A trial is how the rows read with one field.
type trial struct {
	spelling
	field mapping.Field
	pass
	values      int // that are not null
	least, most int64
	sum         uint64 // tells two readings apart
	finer       bool   // than milliseconds
	clockShown  bool   // some value is not a midnight
	rival       *trial // another that fits as well, and gives other times
}

func (t *table) try(s spelling, f mapping.Field) (*trial, error) {
	if f.Name, f.Type = "time", tuple.NanoTimestamp; s.part == clock {
		f.Type = tuple.NanoTime
	}
	r, zone := &trial{spelling: s, field: f, least: math.MaxInt64, most: math.MinInt64}, civil.NewZone(t.config.Zone)
	var err error
	r.pass, err = t.read([]mapping.Field{f}, func(b *tuple.Batch) {
		for row, nanos := range b.Columns[0].Ints {
			if !b.Columns[0].IsNull(row) {
				seconds := civil.FloorDiv(nanos, civil.NanosPerSecond)
				r.values, r.least, r.most, r.sum = r.values+1, min(r.least, nanos), max(r.most, nanos), r.sum*31+uint64(nanos)
				r.finer = r.finer || nanos%1e6 != 0
				r.clockShown = r.clockShown || nanos%civil.NanosPerSecond != 0 || (seconds+zone.Offset(seconds))%civil.SecondsPerDay != 0
			}
		}
	})
	return r, err
}

// A candidate is a spelling with the field that reads it.
type candidate struct {
	spelling
	field mapping.Field
}

// ambiguous reports whether a field has a date whose parts could come in another order.
func (c candidate) ambiguous() bool {
	format := c.field.DateFormat + c.field.Format
	return strings.Contains(format, "dd") && !strings.HasPrefix(format, "yyyy") && !strings.Contains(format, "MMM")
}

// best returns the candidate that reads most rows, or nil if none reads most of them.
// Of several that read them alike, the one whose times lie closest together is likeliest.
func (t *table) best(candidates []candidate) (*trial, error) {
	var best *trial
	for _, c := range candidates {
		r, err := t.try(c.spelling, c.field)
		switch {
		case err != nil:
			return nil, err
		case r.values <= r.bad:
		case best == nil || r.bad < best.bad:
			best = r
		case r.bad > best.bad || r.sum == best.sum || !c.ambiguous() || best.rival != nil && r.sum == best.rival.sum:
		case r.most-r.least < best.most-best.least:
			r.rival, best = best, r
		case best.rival == nil:
			best.rival = r
		}
		if best != nil && best.bad == 0 && !(candidate{field: best.field}).ambiguous() {
			break
		}
	}
	return best, nil
}

func (c *column) candidates(spellings []spelling) []candidate {
	var all []candidate
	for _, s := range spellings {
		all = append(all, candidate{s, mapping.Field{Number: c.number, Format: s.format, ZeroPad: s.zeroPad, Unit: s.unit, NullValues: c.nulls}})
	}
	return all
}
