package tuple

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The twin of a batch is a slice of rows.
func TestBatchesAgreeWithSlicesOfRows(t *testing.T) {
	schema, random, shared := MustParseSchema("a long, b double, c string, d symbol"), rand.New(rand.NewPCG(1, 1)), NewSymbols()
	batches := []*Batch{NewBatch(schema, shared), NewBatch(schema, shared), NewBatch(schema, nil)}
	twins := make([][][]Value, len(batches))
	for step := range 5000 {
		i := random.IntN(3)
		j := (i + 1 + random.IntN(2)) % 3
		b, from := batches[i], batches[j]
		hi := random.IntN(from.Len() + 1)
		switch lo := random.IntN(hi + 1); {
		case b.Len() > 30:
			n := random.IntN(b.Len())
			b.Truncate(n)
			twins[i] = twins[i][:n]
		case step%4 == 0:
			b.AppendRange(from, lo, hi)
			twins[i] = append(twins[i], twins[j][lo:hi]...)
		case step%4 == 1:
			rows := random.Perm(hi)
			b.AppendRows(from, rows)
			for _, row := range rows {
				twins[i] = append(twins[i], twins[j][row])
			}
		case step%4 == 2:
			if b.Append(0, nil, 1, nil, "x", 2.5) == nil {
				t.Fatal("a number was taken for a symbol")
			}
		default:
			row := []Value{{Type: Long, Int: int64(step)}, {Type: Double, Float: float64(step)}, {Type: String, Text: strings.Repeat("x", step%5)}, {Type: Symbol, Text: fmt.Sprint(step % 9)}}
			null := random.IntN(4)
			row[null] = Value{Type: row[null].Type, Null: true}
			if err := b.Append(0, nil, row[0], row[1], row[2], row[3]); err != nil {
				t.Fatal(err)
			}
			twins[i] = append(twins[i], row)
		}
		if b.Len() != len(twins[i]) {
			t.Fatalf("step %d: %d rows, want %d", step, b.Len(), len(twins[i]))
		}
		for row, want := range twins[i] {
			if got := b.Row(row); !slices.Equal(got, want) {
				t.Fatalf("step %d: row %d is %v, want %v", step, row, got, want)
			}
		}
	}
}

func TestSymbolsGiveEachNameOneCodeFromAnyGoroutine(t *testing.T) {
	names := []string{""}
	for i := 0; i < len(names) && len(names[i]) < 9; i++ { // every text of up to nine of these bytes
		names = append(names, names[i]+"\x00", names[i]+"a", names[i]+"\xff")
	}
	symbols := NewSymbols()
	var wait sync.WaitGroup
	for seed := range uint64(4) {
		wait.Go(func() {
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(names)) {
				if got := symbols.Name(symbols.Code([]byte(names[i]))); string(got) != names[i] {
					t.Errorf("%q has the code of %q", names[i], got)
					return
				}
			}
		})
	}
	if wait.Wait(); symbols.Len() != len(names) || symbols.Code(nil) != 0 {
		t.Errorf("%d codes for %d names, and %d for the empty one", symbols.Len(), len(names), symbols.Code(nil))
	}
}
