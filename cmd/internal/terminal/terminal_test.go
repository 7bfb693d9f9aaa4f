package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/lipgloss"

	"github.com/tickreplay/tickreplay/cmd/scenario"
	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

var trades = output.Table{Name: "trades", Schema: tuple.Schema{{Name: "sym", Type: tuple.String}, {Name: "price", Type: tuple.Double}, {Name: "size", Type: tuple.Long}}}

// A fixture is a table on a screen whose stdout and stderr are one text.
type fixture struct {
	*testing.T
	scenario.Destination
	screen *Screen
	tables []output.Table
	text   strings.Builder
}

func newFixture(t *testing.T, o output.Options, tables ...output.Table) *fixture {
	f := &fixture{T: t, tables: tables}
	f.screen = NewScreen(&f.text, &f.text)
	var err error
	f.Destination, err = f.screen.Table(tables, o)
	f.must(err)
	f.must(f.Start(0))
	return f
}

func (f *fixture) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) add(table int, values ...any) {
	b := tuple.NewBatch(f.tables[table].Schema, nil)
	f.must(b.Append(1.5e9, nil, values...))
	f.must(f.Table(table).Write(b, 0, 1))
}

func (f *fixture) shows(want string) {
	f.Helper()
	f.screen.mu.Lock()
	defer f.screen.mu.Unlock()
	if got := f.text.String(); got != strings.TrimPrefix(want, "\n") {
		f.Errorf("got\n%s\nwant%s\ngot, quoted: %q", got, want, got)
	}
	f.text.Reset()
}

func TestTableAlignsCells(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, output.Options{}, trades)
		f.add(0, "IBM", 181.5, 100)
		f.add(0, "日本郵船", 7.0, nil)
		f.add(0, `a,"b"`, -0.125, 25000)
		f.add(0, "", nil, 1)
		f.must(f.Close())
		f.shows(`
sym         price   size
IBM       181.5      100
日本郵船    7
a,"b"      -0.125  25000
""                     1
`)
	})
}

func TestTableStreamsAndRepeatsItsHeadingWhenItWidens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, output.Options{}, trades)
		f.add(0, "A", 1.5, 1)
		time.Sleep(2 * holdTime)
		f.shows("sym   price    size\nA      1.5        1\n")
		f.add(0, "MSFT", 2.25, 999)
		fmt.Fprintln(f.screen.Stderr(), "a message comes after the rows")
		f.shows("MSFT   2.25     999\na message comes after the rows\n")
		f.add(0, "GOOGL", 1.0, 1)
		f.must(f.Close())
		f.shows("sym    price    size\nGOOGL   1          1\n")
	})
}

func TestSeveralTables(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, output.Options{Offsets: true}, output.Table{Name: "none"}, trades, output.Table{Name: "q", Schema: trades.Schema[2:]})
		f.add(1, "A", 2.5, 10)
		f.add(0)
		f.must(f.Close())
		f.shows(`
trades  offset  sym  price  size
trades     1.5  A      2.5    10
none    offset
none       1.5
q       offset  size
`)
	})
}

func TestNoCellMovesTheCursor(t *testing.T) {
	f := newFixture(t, output.Options{}, output.Table{Name: "t", Schema: tuple.Schema{{Name: "a\x1b[2J", Type: tuple.String}}})
	f.add(0, "\x1b[H\r\n\t\b\u009b\u202e\u2028\xff")
	f.must(f.Close())
	f.shows(`a\x1b[2J` + "\n" + `\x1b[H\x0d\x0a\x09\x08\xc2\x9b\u202e\u2028\xff` + "\n")
}

func TestTextGoesAboveTheStatus(t *testing.T) {
	f := newFixture(t, output.Options{}, trades)
	const status = "one\x1b[K\ntwo\x1b[J\r\x1b[A"
	f.screen.setStatus("one", "two")
	f.screen.setStatus("one", "two")
	f.shows(status)
	fmt.Fprint(f.screen.Stderr(), "half")
	f.screen.setStatus("one", "two")
	fmt.Fprint(f.screen.Stderr(), " a line\n")
	f.screen.setStatus()
	f.shows("\x1b[Jhalf a line\n" + status + "\x1b[J")
}

func TestStatus(t *testing.T) {
	s := status{done: 0.5, rate: 1234.4, paced: true, keys: true, Stats: feedsim.Stats{
		Streams: []feedsim.StreamStats{{Sent: 5000}}, Now: int64(34200500 * time.Millisecond), Speed: 10, Elapsed: time.Minute,
		Lateness: feedsim.Lateness{Tuples: 1, Last: 12345, P99: time.Millisecond},
	}}
	plain := lipgloss.NewRenderer(io.Discard)
	want := []string{"  50% |█████     |  5,000 tuples  1,234/s", "09:30:00.500  speed 10  late 12.3µs, p99 1", keyHelp[:42]}
	if got := s.lines(43, plain); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	s.paced, s.keys = false, false
	if got := s.lines(40, plain); !slices.Equal(got, []string{"5,000 tuples  1,234/s  1m0s left"}) {
		t.Errorf("unpaced and narrow: got %q", got)
	}
}

type notes []string

func (n *notes) Pause(paused bool)  { *n = append(*n, fmt.Sprint("pause ", paused)) }
func (n *notes) Step()              { *n = append(*n, "step") }
func (n *notes) SetSpeed(x float64) { *n = append(*n, scenario.Speed(x).String()) }

func TestKeys(t *testing.T) {
	for typed, want := range map[string]string{
		"  ": "pause true,pause false", "s. ": "step,step,pause false", "++-": "5,10,5", "--1": "2,1,1", "m+-": "max,max,10000", "xq": "quit",
		"\x1b[A\x1bOB\x1b[C": "5,2,step", "\x1b[15~\x1b[1;5D\x1b[": "", // F5 and Ctrl-Left hold a 1
	} {
		var got notes
		c := controls{replay: &got, speed: 3, quit: func() { got = append(got, "quit") }}
		if c.press(typed); strings.Join(got, ",") != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
