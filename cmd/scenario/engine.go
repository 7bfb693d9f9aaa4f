package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/engines/dataview"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// An Engine is a time-series, daily or data view engine. Its keys are DolphinDB's
// parameter names, and docs/engines.md and docs/dataview.md have their rules.
type Engine struct {
	Name          string   `key:"name" required:"" doc:"The name that other engines, actions and outputs use."`
	Kind          string   `key:"kind" required:"" enum:"timeseries,daily,dataview" doc:"timeseries, daily or dataview."`
	Input         []string `key:"input" required:"" doc:"Streams or engines, all with the same columns."`
	Filter        string   `key:"filter" doc:"Only the rows for which this holds are used."`
	TimeColumn    []string `key:"timeColumn" doc:"The column of times, or a date and a time of day."`
	UseSystemTime *bool    `key:"useSystemTime" doc:"Go by the feed clock instead of a column. The default is false, and for a data view true."`
	OutputTable   []Cast   `key:"outputTable" doc:"Names and types for the result's columns, by position."`
	RaftGroup     string   `key:"raftGroup" doc:"A JetStream bucket that holds the run's checkpoint and a lease, so that a standby can take over."`

	KeyColumn                  []string         `key:"keyColumn" for:"timeseries,daily" doc:"The columns whose values each have windows of their own."`
	WindowSize                 []engines.Length `key:"windowSize" for:"timeseries,daily" doc:"The window's length: a duration, or a count of the time column's ticks. A list gives a size for each group of metrics."`
	Step                       engines.Length   `key:"step" for:"timeseries,daily" doc:"The distance between two windows."`
	Metrics                    Metrics          `key:"metrics" for:"timeseries,daily" doc:"Aggregates, such as max(price) as high."`
	Closed                     string           `key:"closed" for:"timeseries,daily" enum:"left,right" doc:"The edge that a window includes. The default is left."`
	UseWindowStartTime         bool             `key:"useWindowStartTime" for:"timeseries,daily" doc:"Label a window with its left edge."`
	RoundTime                  *bool            `key:"roundTime" for:"timeseries,daily" doc:"Align long steps to more than a minute. The default is true."`
	Fill                       []string         `key:"fill" for:"timeseries,daily" doc:"What an empty window gives: none, null, ffill or a constant, or a list with one for each metric."`
	MaxFillGap                 int64            `key:"maxFillGap" for:"timeseries,daily" doc:"The longest gap that fill bridges, in windows. The default is 10000000."`
	UpdateTime                 engines.Length   `key:"updateTime" for:"timeseries,daily" doc:"Give early results for the open window at this interval; 0 is after each row."`
	ForceTriggerTime           engines.Length   `key:"forceTriggerTime" for:"timeseries,daily" doc:"A row of any key closes the windows that ended this long before it."`
	KeyPurgeFreqInSec          int64            `key:"keyPurgeFreqInSec" for:"timeseries,daily" doc:"Forget idle keys at this interval, in seconds."`
	AcceptedDelay              engines.Length   `key:"acceptedDelay" for:"timeseries,daily" doc:"Keep a window open this long for late rows."`
	SubWindow                  []engines.Length `key:"subWindow" for:"timeseries,daily" doc:"Two offsets from the left edge; only the rows between them are used."`
	OutputElapsedMicroseconds  bool             `key:"outputElapsedMicroseconds" for:"timeseries,daily" doc:"Add a column with the time that each result took."`
	GarbageSize                int              `key:"garbageSize" for:"timeseries,daily" doc:"The most rows that a spent step keeps memory for, in aggregates such as med."`
	Parallelism                int              `key:"parallelism" for:"timeseries,daily" doc:"How many workers share the keys, from 1 to 63."`
	SnapshotDir                string           `key:"snapshotDir" for:"timeseries,daily" doc:"The folder of the engine's snapshots."`
	SnapshotIntervalInMsgCount int64            `key:"snapshotIntervalInMsgCount" for:"timeseries,daily" doc:"Save a snapshot after every so many rows."`

	SessionBegin               []string       `key:"sessionBegin" for:"daily" doc:"The time of day at which each session begins."`
	SessionEnd                 []string       `key:"sessionEnd" for:"daily" doc:"The time of day at which each session ends; 00:00:00 is 24:00."`
	MergeSessionEnd            bool           `key:"mergeSessionEnd" for:"daily" doc:"A row exactly at a session's end counts in its last window."`
	MergeLastWindow            bool           `key:"mergeLastWindow" for:"daily" doc:"Join a session's short last window to the one before."`
	MergeSession               []bool         `key:"mergeSession" for:"daily" doc:"For each break, whether windows run on across it."`
	ForceTriggerSessionEndTime engines.Length `key:"forceTriggerSessionEndTime" for:"daily" doc:"Close a session's windows this long after its end, by the feed clock."`
	KeyPurgeDaily              *bool          `key:"keyPurgeDaily" for:"daily" doc:"Forget all keys on each new day. The default is true."`

	KeyColumns           []string       `key:"keyColumns" for:"dataview" doc:"The columns that identify a row."`
	Throttle             engines.Length `key:"throttle" for:"dataview" doc:"Write the changed rows only at this interval."`
	IncludeOperationType bool           `key:"includeOperationType" for:"dataview" doc:"Put first a column that says A, U or D."`
	DeleteFrom           []string       `key:"deleteFrom" for:"dataview" doc:"Streams, each row of which deletes its key."`
}

var engineKinds = []string{"timeseries", "daily", "dataview"}

// A Cast names a column and gives its type.
type Cast struct {
	Name string `key:"name" required:"" doc:"The column's name."`
	Type string `key:"type" required:"" doc:"The column's type."`
}

func schemaOf(casts []Cast) (tuple.Schema, error) {
	var errs setting.Errors
	var schema tuple.Schema
	for i, cast := range casts {
		field, err := tuple.ParseType(cast.Type)
		errs.Add(setting.Key(i, "type"), err)
		field.Name = cast.Name
		schema = append(schema, field)
	}
	if len(errs) > 0 {
		return nil, errs.Err()
	}
	return schema, nil
}

// An engine is an Engine of the scenario, at work.
type engine struct {
	engines.Engine // nil if it could not be made
	spec           *Engine
	table          *table
	visiting, made bool
	resumes        bool // it has snapshotDir, or is fed by an engine that has
}

// addEngines makes the engines, each after those that feed it and otherwise in their order.
func (r *Run) addEngines() error {
	var errs setting.Errors
	errs.Add("actions", r.planActions())
	for _, t := range r.declared {
		r.addEngine(t, &errs)
	}
	return errs.Err()
}

func (r *Run) addEngine(t *table, errs *setting.Errors) {
	e := t.engine
	if e == nil || e.made {
		return
	}
	if e.visiting {
		errs.Addf(t.key+".input", "engine %q takes its own results as input, directly or through other engines", t.Name)
		return
	}
	e.table, e.visiting = t, true
	defer func() { e.made = true }()
	inputs, err := r.lookUp(e.spec.Input)
	errs.Add(t.key+".input", err)
	deleters, err := r.lookUp(e.spec.DeleteFrom)
	errs.Add(t.key+".deleteFrom", err)
	if len(inputs) == 1 && inputs[0] == t && e.spec.Input[0] != t.Name { // the guess at a misspelt name was a poor one
		return
	}
	sources := slices.Concat(inputs, deleters)
	for _, source := range sources {
		r.addEngine(source, errs)
		e.resumes = e.resumes || source.engine != nil && source.engine.resumes
	}
	if e.resumes && e.spec.SnapshotDir != "" {
		errs.Addf(t.key+".snapshotDir", "snapshotDir cannot go with an input from an engine that has snapshotDir: after a restart, "+
			"that input does not begin at its first row. To resume both engines together, use --checkpoint")
	}
	e.resumes = e.resumes || e.spec.SnapshotDir != ""
	if !slices.Contains(engineKinds, e.spec.Kind) {
		return
	}
	errs.Add(t.key, checkKind(e.spec, e.spec.Kind, "engine"))
	if len(inputs) == 0 || slices.ContainsFunc(sources, func(t *table) bool { return !t.known }) {
		return
	}
	for i, input := range inputs {
		if first := inputs[0]; !input.Schema.Equal(first.Schema) {
			errs.Addf(setting.Key(t.key, "input", i), "an engine's inputs need the same columns, but %q has (%s) and %q has (%s)", first.Name, first.Schema, input.Name, input.Schema)
		}
	}
	outputTable, err := schemaOf(e.spec.OutputTable)
	errs.Add(t.key+".outputTable", err)
	if e.spec.Kind == "dataview" {
		err = r.makeDataView(e, inputs[0].Schema, outputTable, deleters)
	} else {
		err = r.makeWindows(e, inputs[0].Schema, outputTable)
	}
	errs.Add("", r.addCauses(err, inputs[0]))
	if e.Engine == nil {
		return
	}
	t.Schema, t.Keys, t.known = e.Schema(), e.KeyColumns(), true
	t.unwanted = !slices.ContainsFunc(inputs, func(t *table) bool { return !t.unwanted })
	sink := r.actions.inputOf(e)
	for _, input := range inputs {
		input.consumers = append(input.consumers, consumer{sink: sink, engine: t})
	}
	r.engines = append(r.engines, e)
}

// addCauses adds to an engine's errors the causes that only the scenario shows.
func (r *Run) addCauses(err error, input *table) error {
	i := slices.Index(r.streams, input)
	untyped := i >= 0 && r.scenario.Streams[i].Fields == nil && r.scenario.Streams[i].File != nil
	var errs []error
	for _, e := range setting.Split(err) {
		switch errs = append(errs, e); {
		case untyped && strings.Contains(e.Error(), " string"):
			e.Err = fmt.Errorf("%w: stream %q lists no fields, so all its columns are text", e.Err, input.Name)
		case strings.Contains(e.Key, "metrics") && strings.HasPrefix(e.Error(), `found ","`):
			e.Err = fmt.Errorf("%w: several metrics make a list, in [ ] or each on a line that starts with -", e.Err)
		}
	}
	return errors.Join(errs...)
}

func (r *Run) makeDataView(e *engine, input, outputTable tuple.Schema, deleters []*table) error {
	var errs setting.Errors
	spec, key := e.spec, e.table.key
	c := dataview.Config{
		Name: spec.Name, Input: input, Filter: spec.Filter, Functions: r.functions, KeyColumns: spec.KeyColumns, UseSystemTime: spec.UseSystemTime,
		Throttle: spec.Throttle, IncludeOperationType: spec.IncludeOperationType, OutputTable: outputTable, Zone: r.zone, Symbols: r.symbols,
	}
	if len(spec.TimeColumn) > 1 {
		errs.Addf(key+".timeColumn", "a data view has one timeColumn")
	}
	if len(spec.TimeColumn) > 0 {
		c.TimeColumn = spec.TimeColumn[0]
	}
	view, err := dataview.New(c)
	if err != nil {
		return errors.Join(errs.Err(), rekey(err, e.keyOf))
	}
	e.Engine = view
	for _, deleter := range deleters {
		sink, err := view.DeleteFrom(deleter.Schema)
		errs.Add(key, err)
		deleter.consumers = append(deleter.consumers, consumer{sink: sink, engine: e.table})
	}
	for _, a := range r.actions.of(e) {
		errs.Add(a.key, a.bindToView(view))
	}
	return errs.Err()
}

// keyOf turns an engine's key into the scenario's. Functions are declared at the top.
func (e *engine) keyOf(key string) string {
	if _, ok := cutKey(key, "functions"); ok {
		return key
	}
	return setting.Key(e.table.key, key)
}
