package timeseries_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/timeseries"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

var (
	trades = tuple.MustParseSchema("time second, sym symbol, price double, size long")
	minute = engines.Duration(time.Minute)

	printRows = tuple.SinkFunc(func(b *tuple.Batch, lo, hi int) error {
		for row := lo; row < hi; row++ {
			fmt.Println(b.Row(row))
		}
		return nil
	})
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A bar is written when its key's first later row arrives.
func Example() {
	bars, err := timeseries.NewBuilder("bars", trades, minute, minute, "max(price) as high", "wavg(price, size) as vwap").
		TimeColumn("time").
		KeyColumn("sym").
		Output(printRows).
		Submit()
	check(err)
	defer func() { check(engines.Drop("bars")) }()

	check(bars.Append(0, "09:30:10", "A", 10.0, 300)) // the 0 is the feed clock, which only timers read
	check(bars.Append(0, "09:30:40", "A", 12.0, 100))
	check(bars.Append(0, "09:31:00", "A", 11.0, 100))
	fmt.Println(bars.Stats().Open, "open")
	// Output:
	// [09:31:00 A 12 10.5]
	// 1 open
}

// The clock is an argument, so a test moves it by hand.
func Example_clock() {
	rate, err := timeseries.NewBuilder("rate", trades, minute, minute, "count(size)").UseSystemTime(true).Output(printRows).Submit()
	check(err)
	defer func() { check(engines.Drop("rate")) }()

	open := time.Date(2024, 1, 2, 9, 30, 0, 0, time.UTC)
	check(rate.Append(open.UnixNano(), nil, "A", 10.0, 300))
	check(rate.Append(open.Add(59*time.Second).UnixNano(), nil, "B", 20.0, 100))
	check(rate.Advance(open.Add(time.Minute).UnixNano()))
	// Output: [2024-01-02T09:31:00.000 2]
}

// An engine is a sink, so one can feed another.
func Example_cascade() {
	bars, err := timeseries.NewBuilder("minutes", trades, minute, minute, "sum(size) as volume").TimeColumn("time").UseWindowStartTime(true).Submit()
	check(err)
	five := engines.Duration(5 * time.Minute)
	peak, err := timeseries.NewBuilder("peak", bars.Schema(), five, five, "max(volume)").TimeColumn("time").Output(printRows).Submit()
	check(err)
	defer func() { check(engines.Drop("minutes")); check(engines.Drop("peak")) }()
	bars.SetOutput(peak)

	check(bars.Append(0, "09:30:10", "A", 10.0, 300))
	check(bars.Append(0, "09:32:10", "A", 10.0, 200))
	check(bars.Append(0, "09:32:20", "A", 10.0, 200))
	check(bars.FlushWindows())
	check(peak.FlushWindows())
	// Output: [09:35:00 400]
}

// Metrics may use the user's own expressions and Go functions.
func Example_functions() {
	secondHighest := func(args ...[]float64) float64 {
		slices.Sort(args[0])
		return args[0][max(len(args[0])-2, 0)]
	}
	e, err := timeseries.NewBuilder("own", trades, minute, minute, "span(price)", "runnerUp(cents(price))").
		TimeColumn("time").
		Functions(engines.Functions{
			Expressions: []engines.Expression{{Name: "span", Params: []string{"x"}, Body: "max(x) - min(x)"}},
			Rows:        []engines.RowFunction{{Name: "cents", Args: 1, Call: func(x ...float64) float64 { return 100 * x[0] }}},
			Aggregates:  []engines.Aggregate{{Name: "runnerUp", Args: 1, Call: secondHighest}},
		}).
		Output(printRows).
		Submit()
	check(err)
	defer func() { check(engines.Drop("own")) }()

	for _, price := range []any{10.5, 12.0, nil, 9.0} {
		check(e.Append(0, "09:30:10", "A", price, 100))
	}
	check(e.FlushWindows())
	// Output: [09:31:00 3 1050]
}

// New metrics cover the rows after the call. A table that is the output gains their columns.
func Example_addMetrics() {
	table := tuple.NewBatch(tuple.MustParseSchema("time second, volume long"), nil)
	_, err := timeseries.NewBuilder("volume", trades, minute, minute, "sum(size)").TimeColumn("time").OutputTable(table.Schema).Output(table).Submit()
	check(err)
	defer func() { check(engines.Drop("volume")) }()

	e, err := engines.Get[*timeseries.Engine]("volume")
	check(err)
	check(e.Append(0, "09:30:10", "A", 10.0, 300))
	check(e.Append(0, "09:31:10", "A", 11.0, 200))
	check(e.AddMetrics(engines.NewMetrics{Metrics: []string{"avg(price) as mean"}}))
	check(e.Append(0, "09:31:20", "A", 13.0, 100))
	check(e.FlushWindows())
	fmt.Println(table.Schema)
	check(printRows(table, 0, table.Len()))
	// Output:
	// time second, volume long, mean double
	// [09:31:00 300 null]
	// [09:32:00 300 13]
}
