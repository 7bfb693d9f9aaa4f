package report

import (
	"math"
	"slices"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// What the page keeps of one table.
const (
	maxKeys      = 200
	maxColumns   = 10
	seriesPoints = 1_500  // of one key
	tablePoints  = 15_000 // of all keys together
	firstRows    = 10
)

// A table sums up rows as they come, in a series of points for each key.
type table struct {
	Table
	zone    *time.Location
	text    *tuple.Text
	time    int   // a column, or -1 for the feed clock
	keys    []int // columns
	numbers []int // the columns that are drawn
	roles   roles // positions in numbers

	series []*series
	byKey  map[string]*series
	key    []byte

	rows, unkeyed, untimed int64 // all rows; those of keys past maxKeys; those with a null time
	first                  [][]string
}

func newTable(spec Table, zone *time.Location) *table {
	t := &table{Table: spec, zone: zone, text: tuple.NewText(zone), time: -1, byKey: map[string]*series{}}
	for _, i := range spec.Keys {
		if t.time < 0 && spec.Schema[i].Type.IsTemporal() {
			t.time = i
		} else {
			t.keys = append(t.keys, i)
		}
	}
	if t.time < 0 {
		t.time = slices.IndexFunc(spec.Schema, func(f tuple.Field) bool { return f.Type.IsTemporal() })
	}
	if i := slices.IndexFunc(spec.Schema, func(f tuple.Field) bool { return f.Type == tuple.Symbol }); i >= 0 && len(spec.Keys) == 0 {
		t.keys = []int{i}
	}
	var names []string
	for i, f := range spec.Schema {
		if f.Type.IsNumber() && !slices.Contains(t.keys, i) && len(t.numbers) < maxColumns {
			t.numbers, names = append(t.numbers, i), append(names, f.Name)
		}
	}
	t.roles = findRoles(names)
	return t
}

// Write implements tuple.Sink.
func (t *table) Write(b *tuple.Batch, lo, hi int) error {
	for row := lo; row < hi; row++ {
		if t.rows++; t.rows <= firstRows {
			t.keepRow(b, row)
		}
		if t.time >= 0 && b.Columns[t.time].IsNull(row) {
			t.untimed++
		} else if s := t.seriesOf(b, row); s == nil {
			t.unkeyed++
		} else {
			t.add(s, b, row)
		}
	}
	return nil
}

func (t *table) keepRow(b *tuple.Batch, row int) {
	cells := make([]string, len(t.Schema))
	for i := range cells {
		cells[i] = clip(string(t.text.Append(nil, &b.Columns[i], row)))
	}
	t.first = append(t.first, cells)
}

// clip shortens a cell that would swamp the page.
func clip(text string) string {
	if runes := []rune(text); len(runes) > 120 {
		return string(runes[:120]) + "…"
	}
	return text
}

const keySeparator = " · "

func (t *table) seriesOf(b *tuple.Batch, row int) *series {
	t.key = t.key[:0]
	for n, i := range t.keys {
		if n > 0 {
			t.key = append(t.key, keySeparator...)
		}
		if t.key = t.text.Append(t.key, &b.Columns[i], row); b.Columns[i].IsNull(row) {
			t.key = append(t.key, "null"...)
		}
	}
	s := t.byKey[string(t.key)]
	if s == nil && len(t.series) < maxKeys {
		s = &series{key: string(t.key), stride: 1, width: len(t.numbers), held: make([]float64, len(t.numbers))}
		t.series, t.byKey[s.key] = append(t.series, s), s
	}
	return s
}

// add makes a row the one that its series holds back, since the next may revise it.
func (t *table) add(s *series, b *tuple.Batch, row int) {
	at := b.Clock[row]
	if t.time >= 0 {
		at = b.Columns[t.time].Ints[row]
	}
	if s.heldRow > 0 && (!t.Revised || at != s.heldTime) {
		t.release(s)
	}
	s.heldTime, s.heldRow = at, t.rows
	for n, i := range t.numbers {
		switch c := &b.Columns[i]; {
		case c.IsNull(row):
			s.held[n] = math.NaN()
		case c.Type == tuple.Double:
			s.held[n] = c.Floats[row]
		default:
			s.held[n] = float64(c.Ints[row])
		}
	}
}

func (t *table) release(s *series) {
	t.roles.observe(s.held)
	s.release(t.room())
}

// room returns how many points each key may have.
func (t *table) room() int { return min(seriesPoints, tablePoints/len(t.series)) }

// A series holds the rows of one key. Each point stands for stride rows, the
// last perhaps for fewer. When the points outgrow their room, neighbours are
// joined and the stride doubles. A point keeps each column's extremes, so
// thinning never hides a spike, and joined candles are true candles.
type series struct {
	key    string
	stride int64
	points []point
	width  int
	spans  []span // width of them for each point

	held              []float64
	heldTime, heldRow int64 // heldRow is 0 when nothing is held
}

// A point has the time and the number of its first row.
type point struct{ time, row, rows int64 }

// A span sums up some values of one column. All are NaN if there are none.
type span struct{ first, last, low, high, sum float64 }

func (s span) join(next span) span {
	switch {
	case math.IsNaN(s.first):
		return next
	case math.IsNaN(next.first):
		return s
	}
	return span{s.first, next.last, min(s.low, next.low), max(s.high, next.high), s.sum + next.sum}
}

func (s *series) release(room int) {
	if n := len(s.points); n > 0 && s.points[n-1].rows < s.stride {
		s.points[n-1].rows++
		for i, v := range s.held {
			at := (n-1)*s.width + i
			s.spans[at] = s.spans[at].join(span{v, v, v, v, v})
		}
	} else {
		s.points = append(s.points, point{s.heldTime, s.heldRow, 1})
		for _, v := range s.held {
			s.spans = append(s.spans, span{v, v, v, v, v})
		}
	}
	s.heldRow = 0
	for len(s.points) > room {
		s.halve()
	}
}

func (s *series) halve() {
	for from := range s.points {
		to, second := from/2, from%2 == 1
		if second {
			s.points[to].rows += s.points[from].rows
		} else {
			s.points[to] = s.points[from]
		}
		for i := range s.width {
			v := s.spans[from*s.width+i]
			if second {
				v = s.spans[to*s.width+i].join(v)
			}
			s.spans[to*s.width+i] = v
		}
	}
	n := (len(s.points) + 1) / 2
	s.points, s.spans, s.stride = s.points[:n], s.spans[:n*s.width], 2*s.stride
}
