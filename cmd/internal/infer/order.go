package infer

import (
	"math"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// An order is how the stream's times follow each other.
type order struct {
	first, last int64 // the least and the greatest, in ticks
	steps       int   // back
}

// measureOrder counts the steps back in time, and tells midnight from the start of another symbol.
func (t *table) measureOrder() error {
	if t.time == nil {
		return nil
	}
	fields := []mapping.Field{t.time.Field}
	if sym := t.playing(symbols, func(*column) bool { return true }); sym != nil {
		fields = append(fields, mapping.Field{Name: "sym", Type: tuple.Symbol, Number: sym.number})
	}
	halfDay := int64(12 * time.Hour / t.time.Type.Tick())
	undated := t.time.when.part == clock
	o, midnights, before, seen := order{first: math.MaxInt64, last: math.MinInt64}, 0, int64(math.MinInt64), map[int64]bool{}
	p, err := t.read(fields, func(b *tuple.Batch) {
		for row, ticks := range b.Columns[0].Ints {
			fresh := false
			if len(fields) > 1 {
				code := b.Columns[1].Ints[row]
				fresh, seen[code] = !seen[code], true
			}
			switch {
			case b.Columns[0].IsNull(row):
				continue
			case ticks < before && undated && !fresh && before-ticks > halfDay:
				midnights++
			case ticks < before:
				o.steps++
			}
			before, o.first, o.last = ticks, min(o.first, ticks), max(o.last, ticks)
		}
	})
	if err == nil && p.rows == 0 && p.firstFault != nil {
		return p.firstFault
	}
	if t.order, t.config.Rollover = o, midnights > 0; t.needsSort() && t.OutOfOrder == "" && t.Rate == 0 {
		t.doubt(false, "time steps back in %d of %d rows, so they are sorted before they are sent; --out-of-order send keeps the file's order", o.steps, t.rows)
	}
	return err
}

// needsSort reports rows that are out of order, unless they come from a pipe, which may never end.
func (t *table) needsSort() bool { return t.order.steps > 0 && (t.whole || t.paths[0] != "-") }

func (t *table) chooseOrder() {
	switch t.outOfOrder = t.OutOfOrder; {
	case t.outOfOrder != "":
	case t.needsSort():
		t.outOfOrder = "sort"
	case t.group != "" && !t.whole: // a group's default would stop the run at a row that was not seen
		t.outOfOrder = "send"
	}
}
