package scenario

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/feedsim/relay"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// A window engine's keys share a little: the alignment, the day, and what
// forceTriggerTime closes. So the run that splits a feed makes the workers' engines
// too, as scouts, and the few rows that move what is shared go to every partition.

// scoutsFor makes the window engines of an output's workers, and checks that they can be split.
func (r *Run) scoutsFor(o *outlet, tables []output.Table) ([]relay.Scout, error) {
	path, err := r.scenario.Resolve(o.spec.Workers)
	if err != nil {
		return nil, err
	}
	s, err := Load(path)
	if err != nil {
		return nil, inWorkers(err)
	}
	w := &Run{scenario: s, options: Options{Functions: r.options.Functions, NoSnapshots: true}, zone: time.UTC, symbols: r.symbols, tables: map[string]*table{}}
	var errs setting.Errors
	errs.Add("", checkTags(s))
	errs.Add("", w.setUp())
	errs.Add("", w.declare())
	feed, positions := &inlet{Address: o.address, streams: w.streams}, map[string]int{}
	for _, t := range w.streams {
		i, err := feed.tableOf(t, &relay.Description{Tables: tables})
		if errs.Add(t.key+".name", err); err == nil {
			t.Schema, t.known, positions[t.Name] = tables[i].Schema, true, i
		}
	}
	if errs.Add("", w.addEngines()); len(errs) == 0 && o.spec.Partitions > 1 {
		errs.Add("", w.checkSplit(o.spec.PartitionBy))
	}
	r.inputs, r.scouts = append(r.inputs, path), append(r.scouts, w)
	if len(errs) > 0 || o.spec.Partitions == 1 {
		return nil, inWorkers(s.locate(errs))
	}
	var scouts []relay.Scout
	for _, e := range w.engines {
		if windowed, ok := e.Engine.(engines.Windowed); ok {
			scout := relay.Scout{ID: w.scoutID(e), Engine: windowed}
			for _, name := range e.spec.Input {
				scout.Tables = append(scout.Tables, positions[name])
			}
			scouts = append(scouts, scout)
		}
	}
	return scouts, nil
}

// inWorkers makes one mistake of all those in the workers' scenario, each with its own position.
func inWorkers(err error) error {
	if problems, ok := errors.AsType[Problems](err); ok {
		return fmt.Errorf("the workers' scenario does not suit this feed:\n%s", problems.Error())
	}
	return err
}

// scoutID hashes all of an engine's settings that bear on which rows it must witness.
func (r *Run) scoutID(e *engine) string {
	lines := settingsOf(reflect.ValueOf(e.spec), "metrics", "outputTable", "raftGroup", "garbageSize", "outputElapsedMicroseconds")
	if lines = append(lines, r.zone.String()); e.spec.Filter != "" {
		lines = append(lines, settingsOf(reflect.ValueOf(r.scenario.Functions))...)
	}
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return fmt.Sprintf("%x", sum[:8])
}

// bindWitnesses has a worker's engines take the rows that their scouts have listed.
func (r *Run) bindWitnesses(s *inlet, d *relay.Description, witnesses []tuple.Sink) error {
	if len(r.inlets) > 1 && len(r.engines) > 0 {
		return &setting.Error{Key: s.streams[0].key + ".nats", Err: fmt.Errorf("%s is one of %d partitions, and a run with engines that reads one can read no other subject", s, d.Partitions)}
	}
	if err := r.checkSplit(d.PartitionBy); err != nil {
		return err
	}
	var errs setting.Errors
	for _, e := range r.engines {
		windowed, ok := e.Engine.(engines.Windowed)
		if !ok {
			continue
		}
		if i := slices.Index(d.Scouts, r.scoutID(e)); i >= 0 {
			witnesses[i] = tuple.SinkFunc(windowed.Witness)
		} else {
			errs.Addf(e.table.key, "the feed at %s was not split for engine %q as it is now, so its windows could differ from those of a single process: "+
				"name this file as workers in the output that sends the feed, and send it anew", s, e.table.Name)
		}
	}
	return errs.Err()
}

// checkSplit refuses whatever would need the rows of several partitions in one place.
func (r *Run) checkSplit(by []string) error {
	var errs setting.Errors
	splitBy := map[*table][]string{} // the columns that hold the partition's key
	for _, t := range r.streams {
		splitBy[t] = by
	}
	for _, e := range r.engines {
		key, keys := e.table.key+".keyColumn", e.spec.KeyColumn
		_, windowed := e.Engine.(engines.Windowed)
		if !windowed {
			key, keys = key+"s", e.spec.KeyColumns
		}
		inResults := e.KeyColumns()[len(e.KeyColumns())-len(keys):]
		first := splitBy[r.tables[e.spec.Input[0]]]
		for _, name := range slices.Concat(e.spec.Input, e.spec.DeleteFrom) {
			if input := r.tables[name]; windowed && input.engine != nil {
				errs.Addf(e.table.key+".input", "engine %q aligns its windows to the first result of %q for any key, which one partition cannot know: move it to a run that reads all the workers' results", e.table.Name, name)
			} else if input.engine != nil && r.scenario.Flush && slices.ContainsFunc(r.engines, func(e *engine) bool { return e.HasTimers() }) {
				errs.Addf(e.table.key+".input", "flush comes after the last timer of any key, which one partition cannot know, and view %q would see that time: move it to a run that reads all the workers' results", e.table.Name)
			} else if !slices.EqualFunc(splitBy[input], first, strings.EqualFold) {
				errs.Addf(e.table.key+".input", "the inputs of engine %q hold the partition's key in different columns", e.table.Name)
			}
		}
		for _, name := range first {
			if i := slices.IndexFunc(keys, func(key string) bool { return strings.EqualFold(key, name) }); i >= 0 {
				splitBy[e.table] = append(splitBy[e.table], e.Schema()[inResults[i]].Name)
			} else {
				errs.Addf(key, "the feed is split by %s, which is not a key of engine %q, so one key's rows would be in several partitions", name, e.table.Name)
			}
		}
		if e.spec.SnapshotDir != "" {
			errs.Addf(e.table.key+".snapshotDir", "a snapshot holds no place in a partition: use raftGroup or --checkpoint")
		}
	}
	for _, a := range r.actions.list {
		if a.Delete != nil || a.Update != nil {
			errs.Addf(a.key, "this action is for one key, which only one partition has: use deleteFrom, or move the view to a run that reads all the workers' results")
		} else if a.AfterRow != nil {
			errs.Addf(a.key+".afterRow", "afterRow counts the rows of all keys, and a worker has only some: use at")
		}
	}
	return errs.Err()
}
