package generate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

func fields(schema string, rules ...Rule) []Field {
	var list []Field
	for i, f := range tuple.MustParseSchema(schema) {
		list = append(list, Field{f, rules[i]})
	}
	return list
}

func rows(t testing.TB, c Config) *tuple.Batch {
	t.Helper()
	s, err := New(c)
	if err != nil {
		t.Fatal(err)
	}
	r, err := s.Open(context.Background(), nil)
	all, b := tuple.NewBatch(s.Schema(), nil), tuple.NewBatch(s.Schema(), nil)
	for ; err == nil; all.AppendRange(b, 0, b.Len()) {
		err = r.Read(b)
	}
	if !errors.Is(err, io.EOF) || all.Len() != int(c.Count) {
		t.Fatalf("%v after %d rows", err, all.Len())
	}
	return all
}

func texts(b *tuple.Batch, column int) []string {
	var list []string
	for row := range b.Len() {
		list = append(list, b.Columns[column].Value(row).String())
	}
	return list
}

func draw(t testing.TB, typ string, rule Rule, n int) *tuple.Batch {
	t.Helper()
	return rows(t, Config{Fields: fields("x "+typ, rule), Count: int64(n)})
}

func TestRulesWithNoChance(t *testing.T) {
	for _, c := range []struct {
		typ  string
		rule Rule
		want string
	}{
		{"long", Constant{}, "null null"},
		{"list(int)", Constant{"[1, 2]"}, "[1,2] [1,2]"},
		{"double", Increment{Step: "0.1"}, "0 0.1 0.2 0.3"},
		{"int", Increment{Min: 1, Max: 3, Start: 2, Cycle: true}, "2 3 1 2"},
		{"int", Increment{Start: 5, Max: 6, Cycle: true}, "5 6 5"},
		{"int", Increment{Max: 5, Step: -2, Min: 0}, "5 3 1 0 0"},
		{"int", Increment{Start: math.MaxInt32 - 1}, "2147483646 2147483647 2147483647"},
		{"long", Increment{Start: int64(math.MaxInt64 - 1), Step: 5, Cycle: true}, "9223372036854775806 9223372036854775806"},
		{"char", Increment{Min: "a", Max: "b", Cycle: true}, "a b a"},
		{"timestamp", nil, "1970-01-01T00:00:00.000 1970-01-01T00:00:01.000"},
		{"month", nil, "1970-01 1970-02"},
		{"date", Increment{Start: "2024-02-28", Step: 24 * time.Hour}, "2024-02-28 2024-02-29"},
		{"time", Increment{Start: "23:59:59.750", Step: "250ms"}, "23:59:59.750 00:00:00.000"},
		{"double", Walk{Min: 10, Max: 15, Step: 0}, "12.5 12.5"},
		{"symbol", Choice{Values: []any{"a", "b", "c"}, Weights: []float64{0, 2, 0}}, "b b b b"},
		{"string", String{2, 2, "é"}, "éé"},
		{"list(tuple(n int, s string))", List{2, 2, Tuple{"n": Increment{}, "s": Constant{}}}, `["0,null","1,null"] ["2,null","3,null"]`},
	} {
		want := strings.Fields(c.want)
		if got := texts(draw(t, c.typ, c.rule, len(want)), 0); !slices.Equal(got, want) {
			t.Errorf("%s %+v: got %v, want %v", c.typ, c.rule, got, want)
		}
	}
}

func TestCases(t *testing.T) {
	when := func(name string, v any, rule Rule) Case { return Case{map[string]any{name: v}, rule} }
	b := rows(t, Config{Count: 6, Fields: fields("n int, q tuple(inner string, k int, outer bool), side int",
		Cases{when("q.k", 0, Increment{Start: 100}), {map[string]any{"q.k": 1, "side": 1}, Increment{Start: 200}}},
		Tuple{"k": Increment{Max: 2, Cycle: true}, "inner": Cases{when("q.k", 2, Constant{"two"}), when("k", 1, Constant{"one"})},
			"outer": Cases{when("side", 0, Constant{true}), {Rule: Constant{false}}}},
		Increment{Max: 1, Cycle: true})})
	for i, want := range []string{"100 200 null 101 null null", "null,0,true one,1,false two,2,true null,0,false one,1,true two,2,false"} {
		if got := strings.Join(texts(b, i), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDistributions(t *testing.T) {
	const n = 40_000
	for _, c := range []struct {
		typ                     string
		rule                    Rule
		mean, deviation, lo, hi float64
	}{
		{"double", nil, 5000, 10_000 / math.Sqrt(12), 0, 10_000},
		{"bool", nil, 0.5, 0.5, 0, 1},
		{"int", Uniform{Min: 1, Max: 6}, 3.5, math.Sqrt(35.0 / 12), 1, 6},
		{"long", Uniform{Min: int64(math.MinInt64), Max: int64(math.MaxInt64)}, 0, 0x1p64 / math.Sqrt(12), -0x1p63, 0x1p63},
		{"double", Uniform{Min: "-0.01", Max: 0.01, Decimals: new(2)}, 0, 0.01 * math.Sqrt(2.0/3), -0.01, 0.01},
		{"double", Normal{Mean: 100, Deviation: 15}, 100, 15, 10, 190},
		{"double", Normal{Min: 0}, 1 / math.Sqrt(2*math.Pi), math.Sqrt(0.5 - 1/(2*math.Pi)), 0, 6},
		{"timestamp", Normal{Mean: "1970-01-01T00:01:00", Deviation: "2s"}, 60_000, 2000, 48_000, 72_000},
		{"int", Choice{Values: []any{0, 1}, Weights: []float64{1.5, 0.5}}, 0.25, math.Sqrt(3.0 / 16), 0, 1},
	} {
		column := draw(t, c.typ, c.rule, n).Columns[0]
		xs := column.Floats
		for _, i := range column.Ints {
			xs = append(xs, float64(i))
		}
		var mean, variance float64
		for _, x := range xs {
			mean, variance = mean+x/n, variance+(x-c.mean)*(x-c.mean)/n
		}
		if math.Abs(mean-c.mean) > 4*c.deviation/math.Sqrt(n) || math.Abs(math.Sqrt(variance)/c.deviation-1) > 0.02 || slices.Min(xs) < c.lo || slices.Max(xs) > c.hi {
			t.Errorf("%s %+v: mean %v, deviation %v, from %v to %v", c.typ, c.rule, mean, math.Sqrt(variance), slices.Min(xs), slices.Max(xs))
		}
	}
}

func TestWalkKeepsItsStepAndBounds(t *testing.T) {
	for _, decimals := range []*int{nil, new(2)} {
		xs := draw(t, "double", Walk{Start: 10, Step: 0.05, Min: 9.5, Max: 10.5, Decimals: decimals}, 5000).Columns[0].Floats
		if xs[0] != 10 || slices.Min(xs) != 9.5 || slices.Max(xs) != 10.5 {
			t.Errorf("starts at %v, and goes from %v to %v", xs[0], slices.Min(xs), slices.Max(xs))
		}
		for i, x := range xs[1:] {
			if math.Abs(x-xs[i]) > 0.0500001 || decimals != nil && len(fmt.Sprint(x)) > 5 {
				t.Fatalf("%v follows %v", x, xs[i])
			}
		}
	}
}

// The expected draws were computed from the algorithms' definitions, in Python.
// They must never change: users keep the output of seeded runs.
func TestDrawsAreFixed(t *testing.T) {
	b := rows(t, Config{Name: "s", Seed: 7, Count: 3, Fields: fields("a int, b double, c double, d string", nil, nil, Normal{}, nil)})
	for i, want := range []string{"6108 8879 2730", "2405.54567219143 2197.1025108984286 6516.7559057989865", "-0.6286866259111763 -0.36855816070887815 -0.7562890832978897", "GUTN MDJS BAQB"} {
		if got := strings.Join(texts(b, i), " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLogarithm(t *testing.T) {
	for x := 1e-40; x < 1; x *= 1.01 {
		if got, want := logarithm(x), math.Log(x); math.Abs(got/want-1) > 1e-15 {
			t.Fatalf("ln %v is %v, want %v", x, got, want)
		}
	}
}

func TestFieldsAndStreamsAreIndependent(t *testing.T) {
	column := func(name string, seed int64, schema string, i int) string {
		return fmt.Sprint(texts(rows(t, Config{Name: name, Seed: seed, Count: 2000, Fields: fields(schema, nil, nil)}), i))
	}
	base := column("s", 0, "x long", 0)
	if column("s", 0, "y string, x long", 1) != base {
		t.Error("adding a field changed another")
	}
	if slices.Contains([]string{column("t", 0, "x long", 0), column("s", 1, "x long", 0), column("s", 0, "y long", 0)}, base) {
		t.Error("another stream, seed or field gives the same values")
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct {
		typ  string
		rule Rule
		want string
	}{
		{"int", Constant{"1.5"}, `constant: "1.5" is not a whole number`},
		{"int", Uniform{Min: 20_000}, "uniform.min: min, 20000, is above max, 10000"},
		{"string", Walk{}, "walk: this generator makes numbers"},
		{"date", Uniform{}, "uniform: an even draw of a date needs min and max"},
		{"double", Walk{Start: 75, Max: 40}, "walk.start: the start, 75, is outside"},
		{"double", Walk{Step: 0.001, Decimals: new(2)}, "walk.step: 0.001 does not fit"},
		{"int", Normal{Decimals: new(2)}, "normal.decimals: only a double"},
		{"double", Normal{Deviation: -1}, "normal.deviation: deviation cannot be negative"},
		{"datetime", Increment{Step: "1.5s"}, "increment.step: a datetime cannot move by 1.5s"},
		{"int", Choice{}, "choice: there is nothing to choose"},
		{"int", Choice{[]any{1, 2}, []float64{1, math.NaN()}}, "choice.weights.1: NaN is no weight"},
		{"string", String{MinLength: 3}, "string: there is no length"},
		{"list(string)", List{0, 5000, String{MaxLength: 5000}}, "list.of.string: a row could be longer"},
		{"tuple(bid int)", Tuple{"bdi": nil}, `tuple.bdi: the tuple has no field "bdi" (did you mean "bid"?)`},
		{"int", Cases{{When: map[string]any{"x": 1}}}, `"x" depends on "x"`},
		{"int", Cases{{When: map[string]any{"sym": 1}}}, "cases.0.when.sym: unknown field"},
		{"int", Cases{{}, {}}, "cases.0: a case with no when"},
	} {
		_, err := New(Config{Fields: fields("x "+c.typ, c.rule)})
		if list := setting.Split(err); len(list) != 1 || !strings.Contains(list[0].Key+": "+list[0].Error(), c.want) || !strings.HasPrefix(list[0].Key, "fields.0.generate") {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestNothingAllocatesPerRow(t *testing.T) {
	s, err := New(Config{Fields: fields("t timestamp, sym symbol, note string, px double", nil, Choice{Values: []any{"A", "B"}}, nil,
		Cases{{map[string]any{"sym": "A"}, Walk{}}, {Rule: Normal{}}})})
	if err != nil {
		t.Fatal(err)
	}
	r, _ := s.Open(context.Background(), nil)
	b := tuple.NewBatch(s.Schema(), nil)
	if n := testing.AllocsPerRun(5, func() { err = r.Read(b) }); n > 0 || err != nil {
		t.Errorf("%v allocations for a batch; error %v", n, err)
	}
}
