package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/cmd/internal/compare"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/internal/decimal"
)

// A chart is what page.js draws: panels, one above the other, of the series that is chosen.
type chart struct {
	Axis    string   `json:"axis"` // date, clock (a time of day) or row
	KeyName string   `json:"keyName"`
	Columns []string `json:"columns"`
	Panels  []panel  `json:"panels"`
	Series  []plot   `json:"series"`
}

// A panel draws some of a chart's columns: as candles (the first four, then
// lines over them), as bars or as a line.
type panel struct {
	Kind    string `json:"kind"`
	Columns []int  `json:"columns"`
}

// A plot is one series of a chart, with a list for each attribute of its points.
type plot struct {
	Key    string    `json:"key"`
	Stride int64     `json:"stride"`
	X      numbers   `json:"x"`     // milliseconds, or row numbers
	Shift  numbers   `json:"shift"` // from X to the wall clock; empty in UTC
	Labels []string  `json:"labels"`
	Values []numbers `json:"values"` // for each column
	Lows   []numbers `json:"lows"`   // for each column of a line that is thinned
	Highs  []numbers `json:"highs"`
	Marks  []mark    `json:"marks"`
}

// A mark is a difference from the expected file.
type mark struct {
	X    float64 `json:"x"`
	Kind string  `json:"kind"`
	Text string  `json:"text"`
}

// numbers is a list whose NaNs and infinities become JSON's null.
type numbers []float64

// MarshalJSON implements json.Marshaler.
func (list numbers) MarshalJSON() ([]byte, error) {
	text := []byte{'['}
	for i, f := range list {
		if i > 0 {
			text = append(text, ',')
		}
		if math.IsNaN(f) || math.IsInf(f, 0) {
			text = append(text, "null"...)
		} else {
			text = decimal.AppendFloat(text, f)
		}
	}
	return append(text, ']'), nil
}

// An axis places the values of one temporal type, or row numbers, on a chart.
type axis struct {
	typ  tuple.Type // 0 for row numbers
	zone civil.Zone
	text *tuple.Text
}

func newAxis(typ tuple.Type, zone *time.Location) *axis {
	return &axis{typ, civil.NewZone(zone), tuple.NewText(zone)}
}

// clockAxis returns the axis of a feed clock. One that starts in the epoch's
// first year counts from midnight or from zero, and has no date to show.
func clockAxis(first int64, zone *time.Location) *axis {
	if first >= 0 && first < 365*civil.NanosPerDay {
		return newAxis(tuple.NanoTime, nil)
	}
	return newAxis(tuple.NanoTimestamp, zone)
}

func (a *axis) kind() string {
	switch {
	case a.typ == 0:
		return "row"
	case a.typ.IsTimeOfDay():
		return "clock"
	}
	return "date"
}

func (a *axis) x(ticks int64) float64 {
	switch tick := a.typ.Tick(); {
	case a.typ == 0:
		return float64(ticks)
	case a.typ == tuple.Month:
		return float64(tuple.Value{Type: tuple.Month, Int: ticks}.Time().UnixMilli())
	case tick >= time.Millisecond:
		return float64(ticks) * float64(tick/time.Millisecond)
	}
	return float64(ticks) / 1e6
}

// place adds a point to a plot.
func (a *axis) place(p *plot, ticks int64) {
	x, label := a.x(ticks), "row "+count(ticks)
	if a.typ != 0 {
		label = string(a.text.AppendInt(nil, a.typ, ticks))
		label = strings.Replace(strings.Replace(label, "T", " ", 1), ".000000000", "", 1)
	}
	p.X, p.Labels = append(p.X, x), append(p.Labels, label)
	if a.typ.IsInstant() && !a.zone.IsUTC() {
		p.Shift = append(p.Shift, float64(1000*a.zone.Offset(int64(math.Floor(x/1000)))))
	}
}

func (t *table) draw(checks []check) (card, chart) {
	for _, s := range t.series {
		if s.heldRow > 0 {
			t.release(s)
		}
	}
	on := t.axis()
	c := chart{Axis: on.kind(), Panels: t.panels()}
	var keyNames []string
	for _, i := range t.keys {
		keyNames = append(keyNames, t.Schema[i].Name)
	}
	c.KeyName = strings.Join(keyNames, keySeparator)
	for _, i := range t.numbers {
		c.Columns = append(c.Columns, t.Schema[i].Name)
	}
	for _, s := range t.series {
		p := t.plot(s, on)
		p.Marks = t.marks(checks, keyNames, s.key, on)
		c.Series = append(c.Series, p)
	}
	slices.SortStableFunc(c.Series, func(a, b plot) int { return cmp.Compare(a.Key, b.Key) })
	return card{Title: t.Name, Rows: t.rows, Notes: t.notes(), Columns: t.Schema.Names(), First: t.first}, c
}

// axis is by time, unless there is no time column and the feed clock never moves.
func (t *table) axis() *axis {
	if t.time >= 0 {
		return newAxis(t.Schema[t.time].Type, t.zone)
	}
	for _, s := range t.series {
		if first := t.series[0].points[0].time; s.points[len(s.points)-1].time != first {
			return clockAxis(first, t.zone)
		}
	}
	return newAxis(0, nil)
}

func (t *table) panels() (panels []panel) {
	r := &t.roles
	if r.candles() {
		panels = append(panels, panel{"candles", []int{r.open, r.high, r.low, r.close}})
		if r.volume >= 0 && !r.inCandle(r.volume) {
			panels = append(panels, panel{"bars", []int{r.volume}})
		}
	}
	for i := range t.numbers {
		switch {
		case r.candles() && (r.inCandle(i) || i == r.volume):
		case r.candles() && t.isPrice(i):
			panels[0].Columns = append(panels[0].Columns, i)
		default:
			panels = append(panels, panel{"line", []int{i}})
		}
	}
	return panels
}

// isPrice reports whether a column keeps to the candles' range, as a VWAP does, and so can share their scale.
func (t *table) isPrice(column int) bool {
	for _, s := range t.series {
		for at := 0; at < len(s.spans); at += s.width {
			v, low, high := s.spans[at+column], s.spans[at+t.roles.low].low, s.spans[at+t.roles.high].high
			if slack := float64(0.05 * math.Abs(high)); v.low < low-slack || v.high > high+slack {
				return false
			}
		}
	}
	return true
}

func (t *table) plot(s *series, on *axis) plot {
	p := plot{Key: clip(s.key), Stride: s.stride}
	p.Values, p.Lows, p.Highs = make([]numbers, s.width), make([]numbers, s.width), make([]numbers, s.width)
	order := make([]int, len(s.points))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.points[a].time, s.points[b].time) })
	for _, n := range order {
		if on.typ == 0 {
			on.place(&p, s.points[n].row)
		} else {
			on.place(&p, s.points[n].time)
		}
		for i, v := range s.spans[n*s.width : (n+1)*s.width] {
			value, whole := t.roles.pick(i, v)
			if p.Values[i] = append(p.Values[i], value); !whole && s.stride > 1 {
				p.Lows[i], p.Highs[i] = append(p.Lows[i], v.low), append(p.Highs[i], v.high)
			}
		}
	}
	return p
}

// pick returns the value that stands for a span, and whether it says all there is to say.
func (r *roles) pick(column int, v span) (value float64, whole bool) {
	if !r.candles() {
		return v.last, false
	}
	switch column {
	case r.open:
		return v.first, true
	case r.high:
		return v.high, true
	case r.low:
		return v.low, true
	case r.close:
		return v.last, true
	case r.volume:
		return v.sum, true
	}
	return v.last, false
}

func (t *table) marks(checks []check, keyNames []string, key string, on *axis) []mark {
	marks := []mark{}
	for _, c := range checks {
		for _, d := range c.Differences {
			switch {
			case d.Table != t.Name || keyOf(d, keyNames) != key:
			case !d.Time.Null && d.Time.Type == on.typ:
				marks = append(marks, mark{on.x(d.Time.Int), d.Kind.String(), describe(d)})
			case on.typ == 0 && d.Row > 0:
				marks = append(marks, mark{on.x(d.Row), d.Kind.String(), describe(d)})
			}
		}
	}
	return marks
}

func keyOf(d compare.Difference, keyNames []string) string {
	cells := d.Got
	if cells == nil {
		cells = d.Expected
	}
	var parts []string
	for _, name := range keyNames {
		if i := slices.Index(d.Columns, name); i >= 0 {
			parts = append(parts, cells[i])
		}
	}
	return strings.Join(parts, keySeparator)
}

func describe(d compare.Difference) string {
	text := d.Kind.String()
	for i, differs := range d.Differs {
		if differs {
			text += fmt.Sprintf("; %s: expected %s, got %s", d.Columns[i], clip(d.Expected[i]), clip(d.Got[i]))
		}
	}
	return text
}

// notes says what the chart leaves out.
func (t *table) notes() (notes []string) {
	stride, drawable := int64(1), 0
	for _, s := range t.series {
		stride = max(stride, s.stride)
	}
	for i, f := range t.Schema {
		if f.Type.IsNumber() && !slices.Contains(t.keys, i) {
			drawable++
		}
	}
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(stride > 1 && drawable > 0, "Thinned: one point stands for up to %s rows, and keeps their highest and lowest values.", count(stride))
	note(t.unkeyed > 0, "Only the first %d keys are drawn. The others have %s rows.", maxKeys, count(t.unkeyed))
	note(t.untimed > 0, "Rows with a null time are not drawn: %s.", count(t.untimed))
	note(drawable > maxColumns, "Only the first %d of %d numeric columns are drawn.", maxColumns, drawable)
	note(drawable == 0, "There is no numeric column to draw.")
	return notes
}
