package keys

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/codec"
)

var schema = tuple.MustParseSchema("sym symbol, a string, b string, n long, x double")

func randomRows(t *testing.T, random *rand.Rand, symbols *tuple.Symbols) *tuple.Batch {
	b := tuple.NewBatch(schema, symbols)
	pick := func(values ...any) any { return values[random.IntN(len(values))] }
	for range 1 + random.IntN(4) {
		if err := b.Append(0, nil, pick(nil, "", "A", "B", "C"), pick(nil, "", "x"), pick("", "x"), pick(nil, 0, -1), pick(nil, 0.0, math.Copysign(0, -1), 1.5)); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func saved(table *Table) []byte {
	var e codec.Encoder
	table.Save(&e)
	return e.Data
}

// FuzzTable compares a table with a plain list of keys in the order that they came.
func FuzzTable(f *testing.F) {
	for seed := range uint64(60) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 3))
		columns := [][]int{{}, {0}, {1}, {1, 2}, {4}, {3, 1, 0}}[seed%6]
		var fields tuple.Schema
		for _, column := range columns {
			fields = append(fields, schema[column])
		}
		table := New(fields, nil)
		var list [][]tuple.Value
		var ids []int
		for range 100 {
			b := randomRows(t, random, []*tuple.Symbols{nil, table.symbols}[random.IntN(2)])
			for row, id := range table.AddRange(b, columns, 0, b.Len(), nil) {
				var key []tuple.Value
				for _, column := range columns {
					key = append(key, b.Columns[column].Value(row))
				}
				if i := slices.IndexFunc(list, func(other []tuple.Value) bool { return slices.Equal(other, key) }); i < 0 {
					list, ids = append(list, key), append(ids, int(id))
				} else if ids[i] != int(id) || table.Find(b, columns, row) != ids[i] {
					t.Fatalf("%v has the id %d, and had %d", key, id, ids[i])
				}
			}
			for i := random.IntN(8); i < len(ids) && random.IntN(2) == 0; {
				table.Remove(ids[i])
				list, ids = slices.Delete(list, i, i+1), slices.Delete(ids, i, i+1)
			}
			if random.IntN(4) == 0 {
				data := saved(table)
				d := codec.NewDecoder(data)
				table = New(fields, nil)
				if table.Restore(d); d.Close() != nil || !bytes.Equal(saved(table), data) {
					t.Fatalf("the table did not come back: %v", d.Err())
				}
			}
			checkKeys(t, table, ids, list)
		}
	})
}

func checkKeys(t *testing.T, table *Table, ids []int, list [][]tuple.Value) {
	if got := table.InOrder(nil); !slices.Equal(got, ids) || table.Len() != len(ids) {
		t.Fatalf("got the ids %v, want %v", got, ids)
	}
	for i, id := range ids {
		key := tuple.NewBatch(table.fields, nil)
		for k := range key.Columns {
			if table.AppendTo(&key.Columns[k], id, k); key.Columns[k].Value(0) != list[i][k] || table.Value(id, k) != list[i][k] {
				t.Fatalf("id %d has %v, want %v", id, table.Value(id, k), list[i][k])
			}
		}
	}
}

func TestRestoreRefusesDataCutShort(t *testing.T) {
	table, b := New(schema[:2], nil), randomRows(t, rand.New(rand.NewPCG(1, 1)), nil)
	table.AddRange(b, []int{0, 1}, 0, b.Len(), nil)
	table.Remove(0)
	data := saved(table)
	for size := range data {
		d := codec.NewDecoder(data[:size])
		if table.Restore(d); d.Close() == nil {
			t.Errorf("%d of %d bytes were taken", size, len(data))
		}
	}
}

func TestCellsHoldTheLastValueSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for column, f := range schema {
		cells, want := NewCells(f.Type, tuple.NewSymbols()), slices.Repeat([]tuple.Value{{Type: f.Type, Null: true}}, 3)
		cells.Grow(len(want))
		for range 50 {
			b, id, got := randomRows(t, random, nil), random.IntN(3), tuple.NewBatch(schema, nil).Columns[column]
			cells.Set(id, &b.Columns[column], 0)
			want[id] = b.Columns[column].Value(0)
			for id := range want {
				if cells.AppendTo(&got, id); got.Value(id) != want[id] {
					t.Fatalf("%s: got %v, want %v", f.Name, got.Value(id), want[id])
				}
			}
		}
	}
}

func BenchmarkAddRange(b *testing.B) {
	rows := tuple.NewBatch(schema, nil)
	for i := range 4096 {
		_ = rows.Append(0, nil, fmt.Sprint("S", i%500), "X", "", 0, 0)
	}
	for width := 1; width <= 2; width++ {
		b.Run(schema[:width].String(), func(b *testing.B) {
			table, ids := New(schema[:width], rows.Columns[0].Symbols), []int32(nil)
			for b.Loop() {
				ids = table.AddRange(rows, []int{0, 1}[:width], 0, rows.Len(), ids)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows.Len()), "ns/row")
		})
	}
}
