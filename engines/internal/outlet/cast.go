package outlet

import (
	"errors"
	"fmt"
	"math"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// Castable reports whether results of one type may go into a column of another:
// numbers and truth values into each other, anything into text, and a time into
// a type that needs no date which it lacks.
func Castable(from, to tuple.Field) bool {
	numeric := func(t tuple.Type) bool { return t.IsNumber() || t == tuple.Bool }
	switch {
	case from.Type == to.Type:
		return from.Of.Equal(to.Of)
	case from.Type.IsTimeOfDay():
		return to.Type.IsTimeOfDay() || to.Type.IsText()
	case from.Type.IsTemporal():
		return to.Type.IsTemporal() && (from.Type.IsInstant() || !to.Type.IsTimeOfDay()) || to.Type.IsText()
	}
	return to.Type.IsText() || numeric(from.Type) && numeric(to.Type)
}

var errOverflow = errors.New("overflows it: declare a wider type")

// cast appends the first rows of a column to one of another type.
func (o *Outlet) cast(to *tuple.Column, f tuple.Field, from *tuple.Column, rows int) *CastError {
	var text []byte
	for row := range rows {
		switch {
		case from.IsNull(row):
			to.AppendNull()
		case f.Type.IsText():
			text = o.text.Append(text[:0], from, row)
			to.AppendBytes(text)
		case f.Type == tuple.Double:
			to.Floats = append(to.Floats, float64(from.Ints[row]))
		default:
			n, err := o.castInt(f.Type, from, row)
			if err != nil {
				return &CastError{row, fmt.Errorf("the result %s for the %s column %q %w", o.text.Append(nil, from, row), f.Type, f.Name, err)}
			}
			to.Ints = append(to.Ints, n)
		}
	}
	return nil
}

func (o *Outlet) castInt(to tuple.Type, from *tuple.Column, row int) (int64, error) {
	if from.Type.IsTemporal() {
		return o.castTime(to, from.Type, from.Ints[row])
	}
	var n int64
	if from.Type != tuple.Double {
		n = from.Ints[row]
	} else if rounded := math.Round(from.Floats[row]); rounded >= -0x1p63 && rounded < 0x1p63 {
		n = int64(rounded)
	} else {
		return 0, errOverflow
	}
	if to == tuple.Int && n != int64(int32(n)) || to == tuple.Bool && n != 0 && n != 1 {
		return 0, errOverflow
	}
	return n, nil
}

// castTime converts on the zone's wall clock. It refuses to lose digits.
func (o *Outlet) castTime(to, from tuple.Type, ticks int64) (int64, error) {
	t := tuple.Value{Type: from, Int: ticks}.Time()
	switch {
	case from.IsInstant():
		return o.text.Ticks(to, t.Unix(), int64(t.Nanosecond()))
	case from.IsTimeOfDay():
		n, err := new(tuple.Text).Ticks(to, t.Unix(), int64(t.Nanosecond()))
		return n + civil.FloorDiv(t.Unix(), civil.SecondsPerDay)*(civil.NanosPerDay/int64(to.Tick())), err
	}
	n, _, err := o.text.ParseTime(to, []byte(t.Format("2006-01-02"))) // that day's midnight in the zone
	return n, err
}
