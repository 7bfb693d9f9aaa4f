package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// A table is one table of the output, with the offset as a column of its own.
type table struct {
	index   int
	name    string
	columns []column
	names   []string
	time    int   // the column that, with the keys, names a row; or -1
	doubles []int // the columns that compare within the tolerance
}

type column struct {
	tuple.Field
	source       int // in the table's schema, or -1 for the offset
	form         form
	key, ignored bool
}

// A form is the way that a cell is held and compared.
type form uint8

const (
	asInt form = iota
	asDouble
	asText
	asNested
)

func formOf(typ tuple.Type) form {
	switch {
	case typ == tuple.Double:
		return asDouble
	case typ.IsText():
		return asText
	case typ.InInts():
		return asInt
	}
	return asNested
}

func newTable(index int, from output.Table, o *Options) *table {
	t := &table{index: index, name: from.Name, time: -1}
	if o.Output.Offsets {
		t.columns = append(t.columns, column{Field: tuple.Field{Name: "offset", Type: tuple.Long}, source: -1})
	}
	for i, f := range from.Schema {
		if f.Name == "" {
			f.Name = fmt.Sprint("col", i+1)
		}
		t.columns = append(t.columns, column{Field: f, source: i, form: formOf(f.Type)})
	}
	keys := from.Keys
	if len(keys) == 0 { // a stream has its first time, and for perKey its first symbol
		keys = []int{slices.IndexFunc(from.Schema, func(f tuple.Field) bool { return f.Type.IsTemporal() })}
		if o.Order == PerKey {
			keys = append(keys, slices.IndexFunc(from.Schema, func(f tuple.Field) bool { return f.Type == tuple.Symbol }))
		}
	}
	for i := range t.columns {
		col := &t.columns[i]
		t.names, col.ignored = append(t.names, col.Name), containsFold(o.Ignore, col.Name)
		switch {
		case col.ignored:
		case col.source < 0 || !slices.Contains(keys, col.source):
		case col.source == keys[0] && col.Type.IsTemporal():
			t.time = i
		default:
			col.key = true
		}
		if col.form == asDouble && !col.ignored {
			t.doubles = append(t.doubles, i)
		}
	}
	return t
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (t *table) timeType() tuple.Type {
	if t.time < 0 {
		return 0
	}
	return t.columns[t.time].Type
}

// named reports whether rows have a time or a key to be known by.
func (t *table) named() bool {
	return t.time >= 0 || slices.ContainsFunc(t.columns, func(c column) bool { return c.key })
}
