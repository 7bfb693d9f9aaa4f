package window_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/internal/aggregate"
	"github.com/tickreplay/tickreplay/engines/timeseries"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// overXY returns an engine for rows of (time, x, y), in windows of some seconds, and its output.
func overXY(typ string, size, step, delay int64, metrics ...string) (timeseries.Config, *tuple.Batch) {
	c := timeseries.Config{
		Name: "e", Input: tuple.MustParseSchema("time second, x " + typ + ", y " + typ), TimeColumn: []string{"time"},
		WindowSize: []engines.Length{engines.Ticks(size)}, Step: engines.Ticks(step), AcceptedDelay: engines.Ticks(delay), Metrics: [][]string{metrics},
	}
	out := tuple.NewBatch(must(timeseries.New(c)).Schema(), nil)
	c.Output = out
	return c, out
}

// number returns a value as a double, which is NaN for null.
func number(v tuple.Value) float64 {
	if v.Null {
		return math.NaN()
	}
	return v.Float + float64(v.Int)
}

func TestPublishedResults(t *testing.T) {
	var cases []struct {
		Expr, Expected string
		X, Y           []*float64
	}
	check(json.Unmarshal(must(os.ReadFile("testdata/aggregates.json")), &cases))
	for _, test := range cases {
		all := slices.Concat(test.X, test.Y)
		types := []string{"double", "int"}
		if slices.ContainsFunc(all, func(x *float64) bool { return x != nil && *x != math.Round(*x) }) {
			types = types[:1]
		}
		for _, typ := range types {
			for _, step := range []int64{60, 2} { // in one pane, and merged from many
				c, out := overXY(typ, 60, step, 0, test.Expr)
				e := must(timeseries.New(c))
				for i := range max(len(test.X), 1) {
					row := []any{i, nil, nil}
					for k, column := range [][]*float64{test.X, test.Y} {
						if i < len(column) && column[i] != nil {
							row[1+k] = fmt.Sprint(*column[i])
						}
					}
					check(e.Append(0, row...))
				}
				check(e.Append(0, 60, nil, nil))
				_, digits, _ := strings.Cut(test.Expected, ".")
				got, want := number(out.Row(out.Len() - 1)[1]), must(strconv.ParseFloat(test.Expected, 64))
				if slack := math.Pow10(-min(cmp.Or(len(digits), 13), 13)) / 2; !(math.Abs(got-want) <= slack) {
					t.Errorf("%s of %ss, step %d: %v, want %s", test.Expr, typ, step, got, test.Expected)
				}
			}
		}
	}
}

// textbook returns every aggregate of a window by its definition. Null is NaN.
func textbook(xs, ys []float64) map[string]float64 {
	null := math.NaN()
	var x, px, py []float64 // not null, and in pairs that are not
	first, last, lowest, highest := -1, -1, -1, -1
	for i, v := range xs {
		if math.IsNaN(v) {
			continue
		}
		if x, last = append(x, v), i; first < 0 {
			first, lowest, highest = i, i, i
		}
		if v < xs[lowest] {
			lowest = i
		}
		if v > xs[highest] {
			highest = i
		}
		if !math.IsNaN(ys[i]) {
			px, py = append(px, v), append(py, ys[i])
		}
	}
	at := func(list []float64, i int) float64 {
		if i < 0 || i >= len(list) {
			return null
		}
		return list[i]
	}
	unless := func(none bool, v float64) float64 {
		if none {
			return null
		}
		return v
	}
	sum := func(list []float64, term func(i int, v float64) float64) (total float64) {
		for i, v := range list {
			total += term(i, v)
		}
		return unless(len(list) == 0, total)
	}
	power := func(list []float64, from, k float64) float64 {
		return sum(list, func(_ int, v float64) float64 { return math.Pow(v-from, k) })
	}
	mean := func(list []float64) float64 { return power(list, 0, 1) / float64(len(list)) }
	n, pn := float64(len(x)), float64(len(px))
	m2, m3, m4 := power(x, mean(x), 2)/n, power(x, mean(x), 3)/n, power(x, mean(x), 4)/n
	xx, yy := power(px, mean(px), 2), power(py, mean(py), 2)
	xy := sum(px, func(i int, v float64) float64 { return (v - mean(px)) * (py[i] - mean(py)) })
	wsum := sum(px, func(i int, v float64) float64 { return v * py[i] })
	skew, kurtosis := unless(n < 3, m3/math.Pow(m2, 1.5)), unless(n < 3, m4/m2/m2)
	sorted, product, mode, seen := slices.Sorted(slices.Values(x)), unless(n == 0, 1), null, map[float64]int{}
	for _, v := range x {
		product *= v
		seen[v]++
	}
	for _, v := range x {
		if seen[v] > seen[mode] {
			mode = v
		}
	}
	h := (n - 1) / 4
	lo, hi := at(sorted, int(math.Floor(h))), at(sorted, int(math.Ceil(h)))
	notTwo := slices.DeleteFunc(slices.Clone(x), func(v float64) bool { return v == 2 })
	return map[string]float64{
		"count(x)": n, "sum(x)": power(x, 0, 1), "sum2(x)": power(x, 0, 2), "sum3(x)": power(x, 0, 3), "sum4(x)": power(x, 0, 4),
		"avg(x)": mean(x), "mean(y + x)": mean(px) + mean(py), "prod(x)": product, "wsum(x, y)": wsum, "wavg(x, y)": wsum / power(py, 0, 1),
		"min(x)": at(xs, lowest), "max(x)": at(xs, highest), "first(x)": xs[0], "last(x)": xs[len(xs)-1],
		"firstNot(x)": at(xs, first), "lastNot(x)": at(xs, last), "firstNot(x, 2)": at(notTwo, 0), "lastNot(x, 2)": at(notTwo, len(notTwo)-1),
		"ifirstNot(x)": float64(first), "ilastNot(x)": float64(last), "imin(x)": float64(lowest), "imax(x)": float64(highest),
		"atImin(x, y)": at(ys, lowest), "atImax(x, y)": at(ys, highest),
		"var(x)": m2 * n / (n - 1), "varp(x)": m2, "std(x)": math.Sqrt(m2 * n / (n - 1)), "stdp(x)": math.Sqrt(m2), "sem(x)": math.Sqrt(m2 / (n - 1)),
		"skew(x)": skew, "skew(x, false)": skew * math.Sqrt(n*(n-1)) / (n - 2),
		"kurtosis(x)": kurtosis, "kurtosis(x, false)": 3 + (n-1)*((n+1)*kurtosis-3*(n-1))/((n-2)*(n-3)),
		"covar(x, y)": xy / (pn - 1), "cov(y, x)": xy / (pn - 1), "covarp(x, y)": xy / pn, "corr(x, y)": xy / math.Sqrt(xx*yy), "beta(y, x)": xy / xx,
		"med(x)": (at(sorted, len(x)/2) + at(sorted, (len(x)-1)/2)) / 2, "quantile(x, 0.25)": lo + (hi-lo)*(h-math.Floor(h)),
		`percentile(x, 25, "higher")`: unless(n == 0, hi), `quantile(x, 0.25, "nearest")`: unless(n == 0, at(sorted, int(math.Ceil(h-0.5)))),
		"mode(x)": mode, "nunique(x, true)": float64(len(seen)), "nunique(x)": float64(len(seen) + min(len(xs)-len(x), 1)), "searchK(x, 3)": at(sorted, 2),
	}
}

func TestEachAggregateAgreesWithItsDefinition(t *testing.T) {
	var calls []string
	for call := range textbook([]float64{1}, []float64{1}) {
		calls = append(calls, call)
	}
	for _, name := range aggregate.Names() {
		if !slices.ContainsFunc(calls, func(call string) bool { return strings.HasPrefix(call, name+"(") }) {
			t.Errorf("%s is not tested", name)
		}
	}
	r := rand.New(rand.NewPCG(2, 2))
	for round := range 24 {
		size, delay := []int64{2, 6, 14}[round%3], int64(round/3%2*3)
		c, out := overXY([]string{"double", "long"}[round/6%2], size, 2, delay, calls...)
		e := must(timeseries.New(c))
		var rows [][3]float64
		for i := range 50 {
			row, given := [3]float64{float64(100 + i/2*(1+round/12) - r.IntN(int(delay)+1))}, make([]any, 3)
			for k := range row {
				if k > 0 {
					row[k] = oneOf(r, math.NaN(), -3, 0, 1, 2, 2, 5)
				}
				if !math.IsNaN(row[k]) {
					given[k] = int(row[k])
				}
			}
			rows = append(rows, row)
			if check(e.Append(0, given...)); i%20 == 19 {
				state := must(e.MarshalBinary())
				e = must(timeseries.New(c))
				check(e.UnmarshalBinary(state))
			}
		}
		check(e.FlushWindows())
		slices.SortStableFunc(rows, func(a, b [3]float64) int { return cmp.Compare(a[0], b[0]) })
		for i := range out.Len() {
			var xs, ys []float64
			result := out.Row(i)
			for _, row := range rows {
				if end := number(result[0]); row[0] < end && row[0] >= end-float64(size) {
					xs, ys = append(xs, row[1]), append(ys, row[2])
				}
			}
			want := textbook(xs, ys)
			for k, call := range calls {
				got, want := number(result[1+k]), want[call]
				if bothNull := math.IsNaN(got) && math.IsNaN(want-want); !bothNull && !(math.Abs(got-want) <= 1e-9*max(math.Abs(want), 1)) {
					t.Fatalf("round %d: %s of x %v, y %v is %v, want %v", round, call, xs, ys, got, want)
				}
			}
		}
	}
}

func TestVarianceOfLargePricesThatDifferByCents(t *testing.T) {
	c, out := overXY("double", 600, 10, 0, "var(x)", "covar(x, y)")
	e, r := must(timeseries.New(c)), rand.New(rand.NewPCG(3, 3))
	sum, squares, n := new(big.Rat), new(big.Rat), int64(0)
	for second := range 1801 {
		price := 1e9 + float64(r.IntN(10))/100
		if check(e.Append(0, second, price, price)); second >= 1200 && second < 1800 {
			exact := new(big.Rat).SetFloat64(price)
			sum, squares, n = sum.Add(sum, exact), squares.Add(squares, new(big.Rat).Mul(exact, exact)), n+1
		}
	}
	squares.Sub(squares, sum.Quo(sum.Mul(sum, sum), big.NewRat(n, 1)))
	want, _ := squares.Quo(squares, big.NewRat(n-1, 1)).Float64()
	for _, got := range out.Row(out.Len() - 1)[1:] {
		if math.Abs(got.Float/want-1) > 1e-12 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAggregatesOfText(t *testing.T) {
	for _, typ := range []string{"string", "symbol"} {
		c, out := overXY(typ, 4, 2, 0, "min(x)", "max(x)", `firstNot(x, "pear")`, "last(x)", "mode(x)", "nunique(x)", "atImin(x, y)", "searchK(x, 3)")
		e := must(timeseries.New(c))
		for i, x := range []any{"pear", "fig", nil, "pear", "next"} {
			check(e.Append(0, i, x, fmt.Sprint("row", i)))
		}
		if got, want := fmt.Sprint(out.Row(1)), "[00:00:04 fig pear fig pear pear 3 row1 pear]"; got != want {
			t.Errorf("%s: got %s, want %s", typ, got, want)
		}
	}
}
