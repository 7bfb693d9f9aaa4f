package dataview_test

import (
	"fmt"
	"math"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/dataview"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

const second = int64(time.Second) // the feed clock counts nanoseconds

var printRows = tuple.SinkFunc(func(b *tuple.Batch, lo, hi int) error {
	for row := lo; row < hi; row++ {
		fmt.Println(b.Row(row))
	}
	return nil
})

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Each change is written at once, marked as an add, an update or a delete.
func Example() {
	view, err := dataview.NewBuilder("orders", tuple.MustParseSchema("code symbol, price double")).
		KeyColumns("code").
		TimeColumn("updated").
		IncludeOperationType(true).
		Output(printRows).
		Submit()
	check(err)
	defer func() { check(engines.Drop("orders")) }()

	check(view.Append(1*second, "c1", 10.0))
	check(view.Append(2*second, "c2", 10.0))
	check(view.Update(3*second, map[string]any{"price": 9.5}, dataview.Key{"c2"}))
	check(view.Delete(4*second, dataview.Key{"c2"}))

	// Elsewhere in the program, the view is found by its name.
	found, err := engines.Get[*dataview.Engine]("orders")
	check(err)
	fmt.Println("now:")
	check(found.WriteTable(printRows))
	// Output:
	// [A c1 10 1970-01-01T00:00:01.000]
	// [A c2 10 1970-01-01T00:00:02.000]
	// [U c2 9.5 1970-01-01T00:00:03.000]
	// [D c2 9.5 1970-01-01T00:00:04.000]
	// now:
	// [c1 10 1970-01-01T00:00:01.000]
}

// A test moves the clock by hand, and waits for nothing.
func ExampleBuilder_Throttle() {
	view, err := dataview.NewBuilder("quotes", tuple.MustParseSchema("sym symbol, bid double")).
		KeyColumns("sym").
		TimeColumn("at").
		Throttle(30 * time.Second).
		Output(printRows).
		Submit()
	check(err)
	defer func() { check(engines.Drop("quotes")) }()

	check(view.Append(1*second, "IBM", 115.5))
	check(view.Append(2*second, "IBM", 115.75))
	check(view.Advance(29 * second))
	fmt.Println("held back:", view.Stats().Open)
	check(view.Advance(30 * second))
	// Output:
	// held back: 1
	// [IBM 115.75 1970-01-01T00:00:02.000]
}

// The filter may call functions written as expressions, or in Go.
func ExampleBuilder_Functions() {
	view, err := dataview.NewBuilder("wide", tuple.MustParseSchema("sym symbol, bid double, ask double, time second")).
		KeyColumns("sym").
		UseSystemTime(false).
		TimeColumn("time").
		Functions(engines.Functions{
			Expressions: []engines.Expression{{Name: "spread", Params: []string{"a", "b"}, Body: "gap(a, b) * 100"}},
			Rows:        []engines.RowFunction{{Name: "gap", Args: 2, Call: func(x ...float64) float64 { return math.Abs(x[0] - x[1]) }}},
		}).
		Filter("spread(bid, ask) > 30").
		MsgAsTable(true).
		OutputHandler(func(m engines.Message) error { return printRows(m.Table, 0, m.Table.Len()) }).
		Submit()
	check(err)
	defer func() { check(engines.Drop("wide")) }()

	check(view.Append(0, "IBM", 115.5, 115.75, "09:30:00"))
	check(view.Append(0, "DELL", 15.0, 15.5, "09:30:01"))
	// Output:
	// [DELL 15 15.5 09:30:01]
}

// Submit reports all mistakes at once, and registers nothing.
func ExampleBuilder_Submit() {
	_, err := dataview.NewBuilder("book", tuple.MustParseSchema("sym symbol, bid double")).
		KeyColumns("sym", "sym").
		TimeColumn("at").
		Throttle(time.Second).
		IncludeOperationType(true).
		Submit()
	fmt.Println(err)
	fmt.Println(engines.Names())
	// Output:
	// keyColumns has "sym" twice
	// throttle cannot go with includeOperationType: a tick writes only the latest row of a key, not each operation
	// []
}
