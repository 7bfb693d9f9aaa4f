// Package infer looks at data files and writes a scenario for them.
//
// Nothing is taken on the look of one cell. Each way to read a time is tried on
// the rows by the reader that will replay them, and what the rows cannot settle
// is a Doubt.
package infer

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/csvfile"
	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// Options are what the user knows better. Whatever is left zero is inferred.
type Options struct {
	Header       *bool
	Delimiter    byte
	SkipLines    int
	Encoding     string
	Member       string
	DecimalComma *bool
	Zone         string

	Time       []string // one column, or a date and a time of day; each a name or a number from 1
	TimeFormat string
	Unit       string
	Date       string // the day of a time of day
	Rate       float64
	OutOfOrder string
	Filter     string

	Bars             bool
	Window           string
	Price, Size, Key string

	Rows  int     // how many of each file's rows to look at
	Dir   string  // where the scenario will be, if not in the working folder
	Stdin *Rewind // what the path "-" reads
}

// A Doubt is something that the user must be told.
type Doubt struct {
	Text string
	// Unsafe marks a guess that, if wrong, gives wrong values with no error.
	Unsafe bool
}

// An OptionError is a mistake in the Options, or a question that only they can answer.
type OptionError struct{ error }

func optionErrorf(format string, args ...any) error { return OptionError{fmt.Errorf(format, args...)} }

// A table is all that is known of one stream.
type table struct {
	*Options
	ctx    context.Context
	name   string
	paths  []string
	config csvfile.Config // how it is read, less the fields
	layout csvfile.Layout

	columns []*column
	rows    int
	whole   bool   // every row was seen
	vendor  string // whose layout it has, if that gave the columns their names

	time       *column // what paces the stream, if anything does
	order      order
	outOfOrder string
	group      string
	bars       *bars
	doubts     []Doubt
}

// separateStreams is the most files that get a stream each. Of more, those that are read alike share one.
const separateStreams = 8

// Scenario returns the text of a scenario that replays the files.
func Scenario(ctx context.Context, paths []string, o Options) (string, []Doubt, error) {
	zone, err := civil.LoadZone(o.Zone)
	if err != nil {
		return "", nil, optionErrorf("--zone: %w", err)
	}
	if err := o.check(); err != nil {
		return "", nil, err
	}
	if len(paths) > separateStreams {
		o.Rows = max(o.Rows/len(paths), min(o.Rows, 1000))
	}
	var tables []*table
	var doubts []Doubt
	for _, path := range paths {
		t, err := inspect(ctx, path, &o, zone)
		if err != nil {
			return "", nil, err
		}
		doubts = append(doubts, t.doubts...)
		if i := slices.IndexFunc(tables, func(other *table) bool { return len(paths) > separateStreams && t.readsLike(other) }); i >= 0 {
			tables[i].absorb(t)
		} else {
			tables = append(tables, t)
		}
	}
	join(tables)
	for _, t := range tables {
		t.chooseOrder()
	}
	text, err := write(tables, &o)
	return text, doubts, err
}

func (o *Options) check() error {
	switch {
	case len(o.Time) > 2:
		return optionErrorf("--time takes one column, or a date and a time of day")
	case o.TimeFormat != "" && o.Unit != "":
		return optionErrorf("--time-format reads text and --unit reads a number: keep one")
	case o.Unit != "" && !slices.Contains(units, o.Unit):
		return optionErrorf("--unit is one of %s", strings.Join(units, ", "))
	case o.OutOfOrder != "" && !slices.Contains([]string{"send", "fail", "drop", "sort"}, o.OutOfOrder):
		return optionErrorf("--out-of-order is one of send, fail, drop and sort")
	case o.Rate < 0 || o.Rate > 0 && o.OutOfOrder != "":
		return optionErrorf("--rate is a positive number, and sends the rows in the file's order")
	}
	o.Bars = o.Bars || o.Window+o.Price+o.Size+o.Key != ""
	return nil
}

func inspect(ctx context.Context, path string, o *Options, zone *time.Location) (*table, error) {
	t := &table{Options: o, ctx: ctx, paths: []string{path}, name: streamName(path), config: csvfile.Config{
		Files: []string{path}, Member: o.Member, Delimiter: o.Delimiter, SkipLines: o.SkipLines, Encoding: o.Encoding, Options: mapping.Options{Zone: zone},
	}}
	if o.Header != nil {
		if t.config.Header = csvfile.HeaderAbsent; *o.Header {
			t.config.Header = csvfile.HeaderPresent
		}
	}
	for _, step := range []func() error{t.survey, t.chooseDecimalMark, t.findTimes, t.nameColumns, t.chooseTypes, t.measureOrder, t.planBars} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// doubt notes something about the file, in the scenario and for the terminal.
func (t *table) doubt(unsafe bool, format string, args ...any) {
	t.doubts = append(t.doubts, Doubt{Text: t.paths[0] + ": " + fmt.Sprintf(format, args...), Unsafe: unsafe})
}

func streamName(path string) string {
	base, _, _ := strings.Cut(filepath.Base(path), ".")
	if name := identifier(base); name != "" {
		return name
	}
	return "ticks"
}

// readsLike reports whether one stream's settings suit both files.
func (t *table) readsLike(other *table) bool {
	return t.Rate == 0 && t.time != nil && slices.Equal(t.settings(), other.settings()) &&
		slices.EqualFunc(t.fields(), other.fields(), func(a, b line) bool { return a.text == b.text })
}

func (t *table) absorb(other *table) {
	t.name, t.paths, t.rows, t.whole = "ticks", append(t.paths, other.paths...), t.rows+other.rows, t.whole && other.whole
	t.order.steps += other.order.steps
	t.order.first, t.order.last = min(t.order.first, other.order.first), max(t.order.last, other.order.last)
}

// join gives the streams distinct names, and groups those whose times can be compared.
func join(tables []*table) {
	taken := names{}
	members := map[string][]*table{}
	for _, t := range tables {
		if t.name = taken.unique(t.name); t.time != nil && t.Rate == 0 {
			group := "market"
			if t.time.Type.IsTimeOfDay() {
				group = "undated"
			}
			members[group] = append(members[group], t)
		}
	}
	for group, list := range members {
		for _, t := range list {
			if len(list) > 1 {
				t.group = group
			}
		}
	}
	for _, t := range tables {
		switch {
		case t.bars != nil && len(tables) == 1:
			t.bars.name = taken.unique("bars")
		case t.bars != nil:
			t.bars.name = taken.unique(t.name + "_bars")
		}
	}
}
