// Package window is the windowing core of the time-series and daily engines. It
// decides which pane each row goes to and when each window closes. Where the edges
// lie is the business of package grid, and the arithmetic that of package aggregate.
//
// Most rows only join their key's newest pane, which write.go does in a few
// comparisons. Every other row goes through take.go, which holds the rules.
package window

import (
	"cmp"
	"slices"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/internal/aggregate"
	"github.com/tickreplay/tickreplay/engines/internal/grid"
	"github.com/tickreplay/tickreplay/engines/internal/metric"
	"github.com/tickreplay/tickreplay/engines/internal/outlet"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/internal/disk"
	"github.com/tickreplay/tickreplay/internal/expr"
	"github.com/tickreplay/tickreplay/internal/keys"
	"github.com/tickreplay/tickreplay/internal/limits"
)

const (
	never = grid.Never
	ever  = grid.Ever
)

// An Engine is a time-series or a daily engine. engines.Windowed describes its methods.
type Engine struct {
	config Config
	days   *Days
	rules
	shared
	zone             civil.Zone
	text             *tuple.Text
	earliest, latest int64 // the times that leave room for arithmetic on edges
	fillGap          int64
	fillSpan         int64 // that many steps

	grid    *grid.Grid
	filter  *expr.Program // nil if there is none
	bank    *aggregate.Bank
	metrics *metric.Set
	planned []*metric.Group
	added   []engines.NewMetrics // by AddMetrics

	table  *keys.Table
	lanes  []lane  // by id + firstLane
	keys   []key   // by id
	stacks []stack // by id and size, if windows slide
	agenda agenda
	queue  queue

	horizon int64 // a row from this time on may move what keys share
	due     int64 // the clock of the earliest timer

	in       input
	out      results
	outlet   *outlet.Outlet
	observer engines.Observer
	muted    bool
	scouting bool
	failed   error // once a result cannot be written, no later one may be

	stats engines.Stats
	snapshots
}

// shared is the state that belongs to no one key.
type shared struct {
	now      int64 // the latest clock
	lastHeld int64 // the last window that holds any row
	shut     int64 // the last session end whose timer has fired
	forced   int64 // how far forceTriggerTime has reached, if keys are purged
	floor    int64 // and how far at the last purge
	purgeAt  int64 // the clock of the next purge

	clockDay   int64 // see clockOf
	lastJoined int64 // see join

	// After EndInput, the last window and session end whose timers were armed. Else never.
	finalEdge, finalEnd int64
}

var _ engines.Windowed = (*Engine)(nil)

// New returns an engine, which is a daily one if days is not nil.
func New(c Config, days *Days) (*Engine, error) {
	if c.Symbols == nil {
		c.Symbols = tuple.NewSymbols()
	}
	e, err := build(c, days)
	if err == nil && c.SnapshotDir != "" {
		err = e.loadSnapshot()
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

const defaultGarbage = 50_000

// build returns an engine that has seen no row.
func build(c Config, days *Days) (*Engine, error) {
	r, layout, errs := readRules(&c, days)
	e := &Engine{config: c, days: days, rules: r, zone: civil.NewZone(c.Zone), text: tuple.NewText(c.Zone)}
	env, err := metric.NewEnv(expr.Env{Schema: c.Input, Zone: c.Zone, Symbols: c.Symbols}, c.Functions)
	errs.Add("", err)
	if c.Filter != "" {
		e.filter, err = expr.CompileFilter(c.Filter, env)
		errs.Add("filter", err)
	}
	e.bank = aggregate.NewBank(aggregate.Config{
		Sizes: max(len(c.WindowSize), len(c.Metrics), 1), ByTime: r.delay > 0, Workers: min(c.Parallelism, maxWorkers),
		Garbage: cmp.Or(c.GarbageSize, defaultGarbage), Symbols: c.Symbols,
	})
	e.metrics = metric.NewSet(e.bank, env, c.Functions.Aggregates, r.keyFields)
	if e.setMetrics(&errs); len(errs) > 0 {
		return nil, errs.Err()
	}
	e.grid, e.table, e.lanes = grid.New(layout), keys.New(r.keyFields, c.Symbols), make([]lane, firstLane)
	e.shared = shared{now: ever, lastHeld: ever, shut: ever, forced: ever, floor: ever, purgeAt: never, lastJoined: ever, finalEdge: never, finalEnd: never}
	e.queue, e.snapshots = queue{none, none}, snapshots{fs: disk.OS{}}
	e.fillGap = cmp.Or(c.MaxFillGap, limits.FillGap)
	e.fillSpan = times(e.fillGap, r.step)
	const week = 7 * civil.NanosPerDay
	e.latest = never - 2*(r.longest+1)*r.step - r.delay - r.lag - max(r.force, 0) - max(r.sessionWait, 0) - week
	e.earliest = -e.latest
	e.rearm()
	return e, nil
}

// Name returns the engine's name.
func (e *Engine) Name() string { return e.config.Name }

// Schema returns the columns of the results.
func (e *Engine) Schema() tuple.Schema { return e.outlet.Schema() }

// TimeType returns the type of the engine's times.
func (e *Engine) TimeType() tuple.Type { return e.timeField.Type }

// KeyColumns returns the positions of the time and the keys.
func (e *Engine) KeyColumns() []int {
	columns := make([]int, 1+len(e.keyColumns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// SetOutput says where the results go.
func (e *Engine) SetOutput(to tuple.Sink) { e.outlet.Output = to }

// Stats accounts for the rows so far. It takes time for each key.
func (e *Engine) Stats() engines.Stats {
	s := e.stats
	s.Used = s.Received - s.Filtered - s.Dropped.Total()
	s.Written, s.Keys = e.outlet.Written, int64(e.table.Len())
	for id := range e.keys {
		s.Open += e.openWindows(&e.keys[id])
	}
	return s
}

// Append takes one row of Go values.
func (e *Engine) Append(clock int64, values ...any) error {
	b := tuple.NewBatch(e.config.Input, e.config.Symbols)
	if err := b.Append(clock, e.config.Zone, values...); err != nil {
		return err
	}
	return e.Write(b, 0, 1)
}

// Warmup is Write with the results thrown away.
func (e *Engine) Warmup(b *tuple.Batch, lo, hi int) error {
	e.muted = true
	defer func() { e.muted = e.scouting }()
	return e.Write(b, lo, hi)
}

// Scout appends to rows those that move what all keys share.
func (e *Engine) Scout(b *tuple.Batch, lo, hi int, rows []int) ([]int, error) {
	if !e.scouting {
		e.bank.Unstage()
		e.metrics.Deactivate()
		e.scouting, e.muted = true, true
	}
	e.in.moved = e.in.moved[:0]
	err := e.Write(b, lo, hi)
	slices.Sort(e.in.moved)
	return append(rows, slices.Compact(e.in.moved)...), err
}

// times multiplies by a positive number, and stops at the ends of the range.
func times(n, by int64) int64 {
	switch {
	case n > never/by:
		return never
	case n < ever/by:
		return ever
	}
	return n * by
}

// plus adds a number that is not negative, and stops at never.
func plus(n, more int64) int64 {
	if n > never-more {
		return never
	}
	return n + more
}
