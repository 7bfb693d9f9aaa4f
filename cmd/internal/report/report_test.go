package report

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickreplay/tickreplay/cmd/internal/compare"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

var (
	barColumns = tuple.MustParseSchema("time timestamp, sym symbol, open double, high double, low double, close double, volume long, vwap double, trades int")
	opening    = time.Date(2024, 3, 4, 14, 30, 0, 0, time.UTC)
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// walk makes n one-minute bars for each key.
func walk(t testing.TB, n int, keys ...string) *tuple.Batch {
	random, b, price := rand.New(rand.NewPCG(1, 1)), tuple.NewBatch(barColumns, nil), make([]float64, len(keys))
	for i := range n {
		at := opening.Add(time.Duration(i) * time.Minute)
		for k, key := range keys {
			open := 100 + price[k]
			price[k] += float64(random.IntN(41)-20) / 64
			last := 100 + price[k]
			high, low := max(open, last)+float64(random.IntN(9))/64, min(open, last)-float64(random.IntN(9))/64
			must(t, b.Append(at.UnixNano(), nil, at, key, open, high, low, last, 100*(1+random.IntN(90)), (high+low)/2, 1+random.IntN(50)))
		}
	}
	return b
}

func runOf(t testing.TB, b *tuple.Batch, batchSize int) *Run {
	zone, err := time.LoadLocation("America/New_York")
	must(t, err)
	r := NewRun("bars.yaml", zone)
	sink := tuple.Tee(r.Table(Table{Name: "bars", Schema: b.Schema, Keys: []int{0, 1}, Revised: true}), r.Stream("trades"))
	for lo := 0; lo < b.Len(); lo += batchSize {
		must(t, sink.Write(b, lo, min(lo+batchSize, b.Len())))
	}
	return r
}

func pageOf(t testing.TB, runs ...*Run) string {
	var text bytes.Buffer
	must(t, Write(&text, runs...))
	return text.String()
}

func TestCandlesAreFoundByNameAndShape(t *testing.T) {
	for schema, want := range map[string]string{
		"open double, high double, low double, close double, volume long":                          "candles bars",
		"firstPrice double, maxPrice double, minPrice double, lastPrice double, sumVolume long":    "candles bars",
		"first_price double, max_price double, min_price double, last_price double, sum_size long": "candles bars",
		"O double, H double, L double, C double, trades long":                                      "candles line",
		"open double, low double, high double, close double, volume long":                          "line line line line line",
		"opening double, high double, low double, close double, volume long":                       "line line line line line",
	} {
		b := tuple.NewBatch(tuple.MustParseSchema(schema), nil)
		must(t, b.Append(0, nil, 2, 4, 1, 3, 500))
		table := newTable(Table{Schema: b.Schema}, nil)
		must(t, table.Write(b, 0, 1))
		_, c := table.draw(nil)
		var kinds []string
		for _, p := range c.Panels {
			kinds = append(kinds, p.Kind)
		}
		if got := strings.Join(kinds, " "); got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
}

func TestThinnedCandlesAreTrueCandles(t *testing.T) {
	b := walk(t, 5003, "A")
	frame, c := runOf(t, b, 100).tables[0].draw(nil)
	p := c.Series[0]
	if p.Stride != 4 || len(p.X) != 1251 || !strings.HasPrefix(frame.Notes[0], "Thinned: one point stands for up to 4 rows") {
		t.Fatalf("%d points of %d rows: %q", len(p.X), p.Stride, frame.Notes)
	}
	for i := range p.X {
		lo, hi, volume := 4*i, min(4*i+4, b.Len()), 0.0
		for _, v := range b.Columns[6].Ints[lo:hi] {
			volume += float64(v)
		}
		want := []float64{b.Columns[2].Floats[lo], slices.Max(b.Columns[3].Floats[lo:hi]), slices.Min(b.Columns[4].Floats[lo:hi]), b.Columns[5].Floats[hi-1], volume}
		got := []float64{p.Values[0][i], p.Values[1][i], p.Values[2][i], p.Values[3][i], p.Values[4][i]}
		if !slices.Equal(got, want) || p.X[i] != float64(b.Columns[0].Ints[lo]) || p.Highs[6][i] != float64(slices.Max(b.Columns[8].Ints[lo:hi])) {
			t.Fatalf("point %d is %v, want %v", i, got, want)
		}
	}
}

func TestARevisedRowIsDrawnOnce(t *testing.T) {
	b := tuple.NewBatch(tuple.MustParseSchema("time second, sym symbol, n long"), nil)
	for _, row := range [][]any{{1, "A", 5}, {1, "B", 1}, {1, "A", 7}, {nil, "A", 0}, {2, "A", nil}} {
		must(t, b.Append(0, nil, row...))
	}
	frame, c := runOf(t, b, 1).tables[0].draw(nil)
	if n := c.Series[0].Values[0]; len(n) != 2 || n[0] != 7 || !math.IsNaN(n[1]) || frame.Notes[0] != "Rows with a null time are not drawn: 1." {
		t.Errorf("got %v and %q", n, frame.Notes)
	}
}

func TestThePageDoesNotDependOnBatches(t *testing.T) {
	b := walk(t, 2000, "A", "B", "C")
	if pageOf(t, runOf(t, b, 1)) != pageOf(t, runOf(t, b, 1000)) {
		t.Error("the pages differ")
	}
}

func TestAMillionRowsMakeASmallPage(t *testing.T) {
	keys := make([]string, 250)
	for i := range keys {
		keys[i] = string(rune('一' + i))
	}
	b, r := walk(t, 4, keys...), NewRun("big", nil)
	sink := tuple.Tee(r.Table(Table{Name: "bars", Schema: b.Schema}), r.Stream("in"))
	for range 1000 {
		must(t, sink.Write(b, 0, b.Len()))
		for i := range b.Clock {
			b.Clock[i], b.Columns[0].Ints[i] = b.Clock[i]+int64(4*time.Minute), b.Columns[0].Ints[i]+240_000
		}
	}
	text := pageOf(t, r)
	if len(text) > 3<<20 {
		t.Errorf("the page has %d bytes", len(text))
	}
	for _, want := range []string{"1,000,000 rows", "Thinned", "Only the first 200 keys are drawn. The others have 200,000 rows."} {
		if !strings.Contains(text, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
}

func TestRatesKeepEveryRow(t *testing.T) {
	slow, fast := &rate{name: "slow"}, &rate{name: "fast"}
	for i := range int64(3000) {
		slow.add(i*1e9, 1) // one a second for 50 minutes
		fast.add(60e9+i*1e6, 1)
	}
	frame, c := drawRates([]*rate{slow, fast}, nil)
	all := c.Series[0].Values[0]
	if frame.Rows != 6000 || frame.Notes[0] != "Each bar is 10s of feed time." || len(all) != 300 || all[0] != 1 || all[6] != 301 || c.Series[2].Values[0][6] != 300 {
		t.Errorf("%d rows in %d bars, starting %v: %q", frame.Rows, len(all), all[:8], frame.Notes)
	}
	widest := &rate{}
	widest.add(math.MinInt64/2, 1)
	if widest.add(math.MaxInt64, 1); widest.rows != 2 || len(widest.counts) > rateBars {
		t.Errorf("%d rows in %d bars", widest.rows, len(widest.counts))
	}
}

// markup would end any script or attribute that it was pasted into.
const markup = `</script><img src=x onerror="document.title='ran'"><!--`

// failing returns a run with one changed and one missing bar for the key named by markup.
func failing(t testing.TB) *Run {
	r := runOf(t, walk(t, 120, "ACME", markup), 1000)
	columns, differs := barColumns.Names(), make([]bool, len(barColumns))
	differs[3] = true
	at := func(minute int64) tuple.Value {
		return tuple.Value{Type: tuple.Timestamp, Int: opening.UnixMilli() + 60_000*minute}
	}
	cells := func(high string) []string { return []string{"t", markup, "1", high, "1", "1", "1", "1", "1"} }
	r.Compared(markup, compare.Result{Changed: 1, Missing: 1, Same: 239, Differences: []compare.Difference{
		{Kind: compare.Changed, Table: "bars", Columns: columns, Expected: cells("7"), Got: cells(markup), Differs: differs, Line: 3, Time: at(30)},
		{Kind: compare.Missing, Table: "bars", Columns: columns, Expected: cells("8"), Differs: make([]bool, len(columns)), Line: 9, Time: at(125)},
	}})
	return r
}

func TestTextStaysText(t *testing.T) {
	broken := NewRun(markup, nil)
	broken.Failed(errors.New(markup))
	text := pageOf(t, failing(t), broken)
	if strings.Contains(text, "<img") || strings.Contains(text, "<!--") || strings.Count(text, "</script>") != 2 {
		t.Error("markup from the data reached the page")
	}
	if !strings.Contains(text, "<del>7</del> <ins>&lt;/script&gt;") {
		t.Error("the changed cell is not shown")
	}
}
