package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/dataview"
	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/codec"
	"github.com/tickreplay/tickreplay/internal/setting"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// An Action changes a running engine, once.
type Action struct {
	AfterRow *int64         `key:"afterRow" doc:"Act after so many rows of the engine's input."`
	At       feedsim.Moment `key:"at" doc:"Act at this time of the feed clock."`
	Engine   string         `key:"engine" required:"" doc:"The engine to act on."`

	AddMetrics    *AddMetrics `key:"addMetrics" for:"timeseries,daily" doc:"Add metrics, which cover only the rows that come later."`
	ExtendMetrics *AddMetrics `key:"extendMetrics" for:"timeseries,daily" doc:"Another name for addMetrics."`
	Delete        []any       `key:"delete" for:"dataview" doc:"The key to delete: a value for each key column."`
	Update        *Update     `key:"update" for:"dataview" doc:"Set some columns of one key."`
}

// AddMetrics lists the metrics that an action adds.
type AddMetrics struct {
	Metrics    []string       `key:"metrics" required:"" doc:"The new metrics."`
	Schema     []Cast         `key:"schema" doc:"Names and types for their columns."`
	WindowSize engines.Length `key:"windowSize" doc:"One of the engine's sizes. The default is the first."`
	Fill       []string       `key:"fill" doc:"What they give in an empty window."`
}

// An Update sets some columns in the row of a data view's key.
type Update struct {
	Key []any          `key:"key" required:"" doc:"A value for each key column."`
	Set map[string]any `key:"set" required:"" doc:"The columns to set, and their values."`
}

// An action is an Action, waiting for its time.
type action struct {
	*Action
	key    string
	engine *engine
	act    func(clock int64) error
	due    int64 // of At, once the run has started
	done   bool
}

// actions is the part of a replay that runs the actions.
type actions struct {
	run     *Run
	list    []*action
	inputs  []*countedInput
	started bool
}

func (r *Run) planActions() error {
	var errs setting.Errors
	r.actions.run = r
	for i := range r.scenario.Actions {
		a := &action{Action: &r.scenario.Actions[i], key: setting.Key("actions", i)}
		if (a.AfterRow != nil) == a.At.IsSet() {
			errs.Addf(setting.Key(i), "an action says when with exactly one of afterRow and at")
		} else if a.AfterRow != nil && *a.AfterRow < 0 {
			errs.Addf(setting.Key(i, "afterRow"), "afterRow cannot be negative")
		}
		t := r.tables[a.Engine]
		if t == nil || t.engine == nil {
			errs.Addf(setting.Key(i, "engine"), "unknown engine %q%s", a.Engine, suggest.Hint(a.Engine, r.names[min(len(r.streams), len(r.names)):]))
			continue
		}
		given := slices.DeleteFunc([]bool{a.AddMetrics != nil, a.ExtendMetrics != nil, a.Delete != nil, a.Update != nil}, func(set bool) bool { return !set })
		if len(given) != 1 {
			errs.Addf(setting.Key(i), "an action does exactly one of addMetrics, delete and update")
		} else if err := checkKind(a.Action, t.engine.spec.Kind, "engine"); err != nil {
			errs.Add(setting.Key(i), err)
		} else {
			a.engine, r.actions.list = t.engine, append(r.actions.list, a)
		}
	}
	return errs.Err()
}

func (all *actions) of(e *engine) []*action {
	return slices.DeleteFunc(slices.Clone(all.list), func(a *action) bool { return a.engine != e })
}

func (a *action) bindToView(view *dataview.Engine) error {
	var errs setting.Errors
	if a.Update != nil {
		errs.Add("update", view.Check(a.Update.Key, a.Update.Set))
		a.act = func(clock int64) error { return view.Update(clock, a.Update.Set, a.Update.Key) }
		return errs.Err()
	}
	a.act = func(clock int64) error { return view.Delete(clock, a.Delete) }
	return rekey(view.Check(a.Delete, nil), func(key string) string {
		rest, _ := cutKey(key, "key")
		return "delete" + rest
	})
}

func (all *actions) perform(a *action, clock int64) error {
	a.done = true
	err := a.act(clock)
	var located Problems
	if err == nil || !errors.As(all.run.scenario.Locate(a.key, err), &located) {
		return nil
	}
	return fmt.Errorf("%s:%d:%d: %w", located[0].File, located[0].Line, located[0].Column, err)
}

// Start works out the times of the actions, and performs those that come before any row.
func (all *actions) Start(origin int64) error {
	all.started = true
	for _, a := range all.list {
		var err error
		if a.At.IsSet() {
			a.due, err = a.At.Clock(origin, all.run.zone)
			err = all.run.scenario.Locate(a.key+".at", err)
			a.done = a.editsView() && all.skips(origin, a.due)
		} else if *a.AfterRow == 0 {
			err = all.perform(a, origin)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *action) editsView() bool { return a.Delete != nil || a.Update != nil }

// skips reports whether From leaves out all the rows that would come before an action at a time.
func (all *actions) skips(origin, due int64) bool {
	from := all.run.scenario.From
	if !from.IsSet() {
		return false
	}
	clock, err := from.Clock(origin, all.run.zone)
	return err == nil && clock > origin && due <= clock
}

// HasTimers implements feedsim.Timer, as do Due and Advance.
func (all *actions) HasTimers() bool {
	return slices.ContainsFunc(all.list, func(a *action) bool { return a.At.IsSet() })
}

func (all *actions) next() (first *action) {
	for _, a := range all.list {
		if a.At.IsSet() && !a.done && (first == nil || a.due < first.due) {
			first = a
		}
	}
	return first
}

func (all *actions) Due() (clock int64, armed bool) {
	if a := all.next(); a != nil {
		return a.due, true
	}
	return 0, false
}

func (all *actions) Advance(clock int64) error {
	for a := all.next(); a != nil && a.due <= clock; a = all.next() {
		if err := all.perform(a, clock); err != nil {
			return err
		}
	}
	return nil
}

// warnOfUndone points out the actions whose time never came.
func (all *actions) warnOfUndone() {
	for _, a := range all.list {
		if !a.done && !a.engine.table.unwanted {
			all.run.warn(all.run.scenario.problemAt(a.key, "the run ended before this action's time came").Error())
		}
	}
}

// A countedInput stands in front of an engine, and stops after each row that an action waits for.
type countedInput struct {
	all     *actions
	engine  tuple.Sink
	rows    int64
	waiting []*action // by AfterRow
}

func (all *actions) inputOf(e *engine) tuple.Sink {
	waiting := slices.DeleteFunc(all.of(e), func(a *action) bool { return a.AfterRow == nil })
	if len(waiting) == 0 {
		return e.Engine
	}
	slices.SortStableFunc(waiting, func(a, b *action) int { return cmp.Compare(*a.AfterRow, *b.AfterRow) })
	all.inputs = append(all.inputs, &countedInput{all: all, engine: e.Engine, waiting: waiting})
	return all.inputs[len(all.inputs)-1]
}

func (in *countedInput) Write(b *tuple.Batch, lo, hi int) error {
	for ; len(in.waiting) > 0; in.waiting = in.waiting[1:] {
		a := in.waiting[0]
		if a.done {
			continue
		}
		if *a.AfterRow-in.rows > int64(hi-lo) {
			break
		}
		next := lo + int(max(*a.AfterRow-in.rows, 0))
		if err := in.pass(b, lo, next); err != nil {
			return err
		}
		if err := in.all.perform(a, b.Clock[max(next-1, 0)]); err != nil {
			return err
		}
		lo = next
	}
	return in.pass(b, lo, hi)
}

func (in *countedInput) pass(b *tuple.Batch, lo, hi int) error {
	if lo == hi {
		return nil
	}
	in.rows += int64(hi - lo)
	return in.engine.Write(b, lo, hi)
}

func (all *actions) MarshalBinary() ([]byte, error) {
	var e codec.Encoder
	for _, a := range all.list {
		e.Int(a.due)
		e.Bool(a.done)
	}
	for _, in := range all.inputs {
		e.Int(in.rows)
	}
	return e.Data, nil
}

func (all *actions) UnmarshalBinary(data []byte) error {
	d := codec.NewDecoder(data)
	all.started = true
	for _, a := range all.list {
		a.due, a.done = d.Int(), d.Bool()
	}
	for _, in := range all.inputs {
		in.rows = d.Int()
	}
	return d.Close()
}
