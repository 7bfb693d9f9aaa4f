package decode

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/internal/split"
)

// What cells mean is tested through package csvfile. Here are the fast loops.

// decoded returns each row's value, or "bad".
func decoded(t *testing.T, f mapping.Field, cells []string) []string {
	zone, _ := civil.LoadZone("America/New_York")
	plan, err := Compile([]mapping.Field{f}, mapping.Options{Zone: zone})
	if err != nil {
		t.Fatal(err)
	}
	binding, err := plan.Bind(Table{Files: []string{"a"}, Width: 2})
	if err != nil {
		t.Fatal(err)
	}
	rows := split.Rows{Dialect: split.Dialect{Delimiter: '|', Newline: '\n'}, Width: 2, Fewest: 2}
	rows.Split([]byte(strings.Join(cells, "|x\n")+"|x\n"), true)
	piece := plan.NewPiece(nil)
	binding.NewDecoder().Decode(&rows, 1, piece)
	plan.NewOrder().Settle(piece)
	var values []string
	for b := tuple.NewBatch(plan.Schema, nil); !piece.Done(); {
		if piece.Read(b) != nil {
			values = append(values, "bad")
			continue
		}
		for row := range b.Len() {
			values = append(values, b.Columns[0].Value(row).String())
		}
	}
	return values
}

// A padded cell leaves the fast loop of every type, and must read the same.
func FuzzFastLoopsAgreeWithCarefulOnes(f *testing.F) {
	f.Add("1\n-2.50\n\n1e3\n1,5\n1,234\nNaN\n99999999999\n\xff")
	f.Add("20241103 00:59:59.999\n20241103 01:30:00.5\n\n20241103 01:10:00.0\n19691231 01:00:00.25\n20240310 02:30:00.0\n20240102 09:30:00.0001")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, "|\r") {
			return
		}
		var padded []string
		cells := strings.Split(text, "\n")
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
			padded = append(padded, " "+cells[i]+" ")
		}
		for _, field := range []mapping.Field{{Type: tuple.Double}, {Type: tuple.Double, Scale: 4}, {Type: tuple.Int}, {Type: tuple.Long, Scale: -2},
			{Type: tuple.Symbol}, {Type: tuple.Timestamp, Format: "yyyyMMdd HH:mm:ss.SSS"}} {
			got, want := decoded(t, field, cells), decoded(t, field, padded)
			if len(got) != len(cells) || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("as a %s, %q is %q, but padded it is %q", field.Type, cells, got, want)
			}
		}
	})
}
