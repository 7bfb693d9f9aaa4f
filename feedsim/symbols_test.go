package feedsim_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// A coiner gives so many rows, each with a new symbol.
type coiner struct{ left int }

func (*coiner) Schema() tuple.Schema                                         { return tuple.MustParseSchema("s symbol") }
func (c *coiner) Open(context.Context, *tuple.Symbols) (tuple.Reader, error) { return c, nil }
func (*coiner) Close() error                                                 { return nil }

func (c *coiner) Read(b *tuple.Batch) error {
	if c.left--; c.left < 0 {
		return io.EOF
	}
	b.Truncate(0)
	return b.Append(0, nil, fmt.Sprint("S", c.left))
}

func TestAnySourceIsHeldToTheLimitOnSymbols(t *testing.T) {
	feedsim.LowerSymbolLimit(t, 10)
	for rows, want := range map[int]string{9: "<nil>", 11: "more than 10 distinct symbols"} {
		replay, err := feedsim.New(feedsim.Config{Streams: []feedsim.Stream{{Name: "in", Source: &coiner{rows}, Sink: tuple.Tee()}}})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(replay.Run(t.Context())); !strings.Contains(got, want) {
			t.Errorf("%d symbols: got %s, want %s", rows, got, want)
		}
	}
}
