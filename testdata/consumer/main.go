// Consumer is somebody else's program: a module of its own that makes one-minute
// bars from the trades on its standard input. .ci/ship builds and runs it.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	_ "github.com/tickreplay/tickreplay/cmd/scenario" // which imports all that links no driver
	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/timeseries"
	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/csvfile"
	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	trades, err := csvfile.New(csvfile.Config{Files: []string{"-"}, Stdin: os.Stdin, Fields: []mapping.Field{
		{Name: "time", Type: tuple.Timestamp}, {Name: "size", Type: tuple.Long},
	}})
	if err != nil {
		return err
	}
	var out *output.Output
	bars, err := timeseries.New(timeseries.Config{
		Name: "bars", Input: trades.Schema(), TimeColumn: []string{"time"},
		WindowSize: []engines.Length{engines.Ticks(60_000)}, Step: engines.Ticks(60_000), Metrics: [][]string{{"sum(size) as volume"}},
		Output: tuple.SinkFunc(func(b *tuple.Batch, lo, hi int) error { return out.Table(0).Write(b, lo, hi) }),
	})
	if err != nil {
		return err
	}
	if out, err = output.New(os.Stdout, []output.Table{{Name: "bars", Schema: bars.Schema()}}, output.Options{}); err != nil {
		return err
	}
	replay, err := feedsim.New(feedsim.Config{
		Streams: []feedsim.Stream{{Name: "trades", Source: trades, Sink: bars, Pace: feedsim.Pace{Field: "time"}}},
		Parts:   []feedsim.Part{out, bars}, Speed: feedsim.Max, FlushWindows: true,
	})
	if err != nil {
		return err
	}
	return errors.Join(replay.Run(context.Background()), out.Close())
}
