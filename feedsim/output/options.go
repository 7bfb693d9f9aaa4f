package output

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// A Table is a stream or an engine whose rows an output takes.
type Table struct {
	Name   string
	Schema tuple.Schema
	// Keys lists the time and key columns. Only keyed outputs need it.
	Keys []int
}

// A Format is a way to write rows as text.
type Format string

// The formats.
const (
	CSV        Format = "csv"
	JSONLines  Format = "jsonl"
	StreamBase Format = "streambase" // CSV as `sbc enqueue` reads it
)

// Options says how an output writes. The zero value is CSV in UTC, with one
// write for each tuple.
type Options struct {
	// Format defaults to JSONLines for a file that ends in .jsonl or .ndjson, else to CSV.
	Format Format
	// Zone is the wall clock of instants and of dated paths. Nil is UTC.
	Zone *time.Location
	// Offsets puts first a column "offset": the feed clock less the origin, in seconds.
	Offsets bool
	// Keyed keeps only the last row for each value of a table's Keys, and writes at Close.
	Keyed bool
	// TimeFormat is a strftime pattern for each temporal column that holds all
	// that it asks for. %L, %f and %N are fractions of 3, 6 and 9 digits, and %s
	// is seconds from the epoch.
	TimeFormat string
	// Buffer is how many tuples the client buffer gathers for one write. With 0
	// each tuple is written by itself, before Write returns.
	Buffer int
	// Terminal shows control characters as escapes, so that no cell can move the cursor.
	Terminal bool
	// Dir is the folder that a relative path starts from. It is no pattern.
	Dir string
	// Context ends the wait for a consumer that does not connect, or has stopped reading.
	Context context.Context
	// Listening, if set, is told the address before Start waits for a consumer.
	Listening func(net.Addr)
}

// The names of the columns that an output adds.
const (
	offsetColumn = "offset"
	tableColumn  = "_table"
)

// check reports what is wrong with the options for these tables.
func (o *Options) check(tables []Table, problems *setting.Errors) {
	formats := []string{string(CSV), string(JSONLines), string(StreamBase)}
	if !slices.Contains(formats, string(o.Format)) {
		problems.Addf("format", "unknown format %q%s", o.Format, suggest.Hint(string(o.Format), formats))
	}
	if o.Buffer < 0 {
		problems.Addf("buffer", "the buffer cannot hold %d tuples: use 0 for none", o.Buffer)
	}
	if len(tables) == 0 {
		problems.Addf("from", "an output needs a stream or an engine to write")
	}
	for _, t := range tables {
		if o.Keyed {
			problems.Add("keyed", t.checkKeys())
		}
		if o.Format != JSONLines {
			continue
		}
		taken := map[string]bool{offsetColumn: o.Offsets, tableColumn: len(tables) > 1}
		for i := range t.Schema {
			name := columnName(t.Schema, i)
			if taken[name] {
				problems.Addf("from", "a JSON object of %q would have two members named %q: rename the column", t.Name, name)
			}
			taken[name] = true
		}
	}
}

func (t Table) checkKeys() error {
	if len(t.Keys) == 0 {
		return fmt.Errorf("%q has no time or key column to keep the last row by: keyed suits the results of an engine", t.Name)
	}
	if slices.Min(t.Keys) < 0 || slices.Max(t.Keys) >= len(t.Schema) {
		return fmt.Errorf("the keys %v are not among the %d columns of %q", t.Keys, len(t.Schema), t.Name)
	}
	return nil
}

func columnName(schema tuple.Schema, i int) string {
	if schema[i].Name == "" {
		return fmt.Sprint("col", i+1)
	}
	return schema[i].Name
}

// FormatOf returns the format of a file: the one given, else the one that its ending names.
func FormatOf(path string, given Format) Format {
	ending, _ := endings(path)
	return Options{Format: given}.withDefaults(ending).Format
}

// withDefaults fills in what was left out, given the file's ending, if any.
func (o Options) withDefaults(ending string) Options {
	o.Format = Format(strings.ToLower(string(o.Format)))
	switch {
	case o.Format != "":
	case ending == ".jsonl" || ending == ".ndjson":
		o.Format = JSONLines
	default:
		o.Format = CSV
	}
	if o.Zone == nil {
		o.Zone = time.UTC
	}
	if o.Context == nil {
		o.Context = context.Background()
	}
	return o
}
