package compare

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

var ticks = output.Table{Name: "ticks", Schema: tuple.MustParseSchema("time second, sym symbol, price double"), Keys: []int{0, 1}}

func tick(i int, price float64) string {
	return fmt.Sprintf("%02d:%02d:%02d,%c,%v", i/3/3600, i/3/60%60, i/3%60, 'A'+i%3, price)
}

func compareLines(t testing.TB, table output.Table, o Options, want, got []string, ending string) Result {
	path := save(t, "e.csv", strings.Join(append([]string{strings.Join(table.Schema.Names(), ",")}, want...), ending)+ending)
	r, err := compareWith(t, path, []output.Table{table}, o, batchOf(t, table.Schema, strings.Join(got, " ")))
	must(t, err)
	return r
}

// The edits are made at random, and counted as they are made.
func TestEditsAreCountedExactly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 30 {
		var want, got []string
		var made Result
		rarity := []int{4, 30, 2000}[round%3]
		for i := range 1 + random.IntN(6000) {
			line := tick(i, float64(i))
			switch random.IntN(rarity) {
			case 0:
				want, got, made.Changed = append(want, line), append(got, tick(i, -1)), made.Changed+1
			case 1:
				want, made.Missing = append(want, line), made.Missing+1
			case 2:
				got, made.Extra = append(got, line), made.Extra+1
			default:
				want, got, made.Same = append(want, line), append(got, line), made.Same+1
			}
		}
		for _, order := range []Order{Exact, PerKey, Any} {
			r := compareLines(t, ticks, Options{Order: order}, want, got, []string{"\n", "\r\n"}[round%2])
			if checkSums(t, r); r.Summary() != made.Summary() || int64(len(r.Differences)) != min(10, made.Count()) {
				t.Fatalf("round %d, %s: found %s with %d shown, made %s", round, order, r.Summary(), len(r.Differences), made.Summary())
			}
		}
	}
}

func TestALongGapIsCrossedInBoundedMemory(t *testing.T) {
	var all []string
	for i := range 30 * lookAhead {
		all = append(all, tick(i, 1))
	}
	holed := slices.Delete(slices.Clone(all), 100, 100+20*lookAhead)
	for want, sides := range map[string][2][]string{"20000 missing, 10000 the same": {all, holed}, "20000 extra, 10000 the same": {holed, all}} {
		c, err := New(save(t, "e.csv", "time,sym,price\n"+strings.Join(sides[0], "\n")), []output.Table{ticks}, Options{})
		must(t, err)
		play(t, c, batchOf(t, ticks.Schema, strings.Join(sides[1], " ")))
		if r, _ := c.Result(); r.Summary() != want || r.Differences[0].Time.String() != "00:00:33" || r.Differences[0].Keys[0] != "B" {
			t.Errorf("got %s from %v, want %s", r.Summary(), r.Differences[0], want)
		}
		if rows := len(c.spare); rows > poolSize+3*lookAhead { // every row that was ever made ends up spare
			t.Errorf("%d rows were held", rows)
		}
	}
}

func TestRowsWithNoNameAndFewValues(t *testing.T) {
	table := output.Table{Name: "t", Schema: tuple.MustParseSchema("side symbol")}
	for _, c := range [][3]string{
		{"x y y x y", "y y x y", "1 missing, 4 the same"},
		{"x y x y x y", "x y x x y x y", "1 extra, 6 the same"},
		{"x y x y y x", "x x x y y x", "1 changed, 5 the same"},
	} {
		if r := compareLines(t, table, Options{}, strings.Fields(c[0]), strings.Fields(c[1]), "\n"); r.Summary() != c[2] {
			t.Errorf("%s against %s: %s", c[0], c[1], r.Summary())
		}
	}
}

// The verdict's plain twin sorts the lines by what the order leaves free.
func TestVerdictsAgreeWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sortings := map[Order]func(a, b string) int{
		Exact: func(_, _ string) int { return 0 }, PerKey: func(a, b string) int { return int(a[9]) - int(b[9]) }, Any: strings.Compare,
	}
	for range 300 {
		want := make([]string, 1+random.IntN(8))
		for i := range want {
			want[i] = tick(random.IntN(5), float64(random.IntN(2)))
		}
		got, i, j := slices.Clone(want), random.IntN(len(want)), random.IntN(len(want))
		if got[i], got[j] = got[j], got[i]; random.IntN(4) == 0 {
			got[i] = tick(random.IntN(5), 0)
		}
		for order, sorting := range sortings {
			r := compareLines(t, ticks, Options{Order: order}, want, got, []string{"\n", "\r\n"}[random.IntN(2)])
			same := slices.Equal(slices.SortedStableFunc(slices.Values(want), sorting), slices.SortedStableFunc(slices.Values(got), sorting))
			if checkSums(t, r); r.OK() != same {
				t.Fatalf("%s: %v against %v: %s", order, want, got, r.Summary())
			}
		}
	}
}

func TestAnyOrderPairsWithinTheTolerance(t *testing.T) {
	table := output.Table{Name: "t", Schema: tuple.MustParseSchema("a double, b double")}
	want, got := strings.Fields("1.0000000001,1 1,2 5,5"), strings.Fields("5,5 1,1 1.0000000001,2")
	if r := compareLines(t, table, Options{Order: Any, Tolerance: DefaultTolerance}, want, got, "\n"); !r.OK() {
		t.Error(r.Summary())
	}
}

func BenchmarkCompare(b *testing.B) {
	var lines, others []string
	for i := range 100_000 {
		lines, others = append(lines, tick(i, float64(i))), append(others, tick(i, -1))
	}
	rows := batchOf(b, ticks.Schema, strings.Join(lines, " "))
	for name, text := range map[string]string{"same": strings.Join(lines, "\n"), "respelled": strings.Join(lines, "\r\n"), "changed": strings.Join(others, "\n")} {
		path := save(b, "e.csv", "time,sym,price\n"+text)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := compareWith(b, path, []output.Table{ticks}, Options{}, rows)
				must(b, err)
			}
		})
	}
}
