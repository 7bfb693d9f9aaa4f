package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim"
	"github.com/tickreplay/tickreplay/feedsim/csvfile"
	"github.com/tickreplay/tickreplay/feedsim/output"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/internal/disk"
	"github.com/tickreplay/tickreplay/internal/setting"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// Options are what a run takes besides its scenario. Their paths are relative to the working folder.
type Options struct {
	Stdin  io.Reader
	Stdout io.Writer // nil discards
	// Terminal says that Stdout is one, so that control characters in cells are shown as escapes.
	Terminal bool

	Streams []string // if set, only these streams are replayed
	Offsets bool     // every output has the column of offsets
	// Format, if set, is that of the outputs to stdout.
	Format output.Format
	// Functions are written in Go, and join the scenario's own.
	Functions engines.Functions

	// Rejects is a CSV file that takes the bad rows, so that the run carries on.
	Rejects string
	// Reject, if set, takes the bad rows in place of such a file.
	Reject func(stream string, row *tuple.RowError) error
	// Checkpoint is a folder in which the run saves its state, and from which it
	// resumes. CheckpointEvery defaults to a second.
	Checkpoint      string
	CheckpointEvery time.Duration
	// NoSnapshots has the engines neither load nor write snapshots.
	NoSnapshots bool
	// DryRun checks the outputs and then leaves them untouched. It implies NoSnapshots.
	DryRun bool

	// Destination, if set, is asked for each output. What it returns, unless that
	// is nil, takes the place of the output's own destination.
	Destination func(o *Output, tables []output.Table, options output.Options) (Destination, error)
	// Tap, if set, is asked for each stream and engine. What it returns, unless
	// that is nil, is given the table's rows before anything else is.
	Tap func(table output.Table) tuple.Sink

	// Warn is told of what is probably not meant, and Notify of what the user may
	// be waiting on. They may be called from any goroutine.
	Warn, Notify func(message string)
	// Clock is the wall clock. Nil is the real one.
	Clock feedsim.Clock
}

// Build checks a scenario and wires it up. It looks at the first lines of the
// inputs, and writes nothing. Its error is Problems, and lists all that it finds.
// The scenario must not change until the run is over.
func (s *Scenario) Build(ctx context.Context, o Options) (*Run, error) {
	o.NoSnapshots = o.NoSnapshots || o.DryRun
	r := &Run{scenario: s, options: o, zone: time.UTC, symbols: tuple.NewSymbols(), tables: map[string]*table{}, files: map[*Stream]*csvfile.Source{}, fs: disk.From(ctx), building: ctx}
	r.writing, r.stopWriting = context.WithCancel(context.WithoutCancel(ctx))
	errs := setting.Errors(slices.Clone(s.mistakes))
	errs.Add("", checkTags(s))
	if s.Version < 0 || s.Version > Version {
		errs.Addf("version", "the version must be %d", Version)
	}
	errs.Add("", r.setUp())
	errs.Add("", r.declare())
	errs.Add("", r.addStreams())
	errs.Add("", r.addEngines())
	errs.Add("", r.addOutputs())
	errs.Add("", r.checkRaftGroup())
	errs.Add("", r.connect(len(errs) == 0))
	if err := s.locate(errs); err != nil {
		r.stopWriting()
		return nil, err
	}
	return r, nil
}

// setUp reads the zone and the functions.
func (r *Run) setUp() error {
	var errs setting.Errors
	s, o := r.scenario, r.options
	if s.Zone != "" {
		if zone, err := civil.LoadZone(s.Zone); err != nil {
			errs.Add("zone", err)
		} else {
			r.zone = zone
		}
	}
	r.functions = o.Functions
	r.functions.Expressions = make([]engines.Expression, len(s.Functions))
	for i, f := range s.Functions {
		r.functions.Expressions[i] = engines.Expression(f)
	}
	r.functions.Expressions = append(r.functions.Expressions, o.Functions.Expressions...)
	return errs.Err()
}

// A table is a stream or an engine.
type table struct {
	output.Table
	key       string // where it is declared
	known     bool   // its Schema could be worked out
	unwanted  bool   // Options.Streams leaves it with no rows
	stream    feedsim.Stream
	engine    *engine // nil for a stream
	consumers []consumer
}

// declare gives each name its table.
func (r *Run) declare() error {
	var errs setting.Errors
	add := func(name, key string) *table {
		t := &table{Table: output.Table{Name: name}, key: key}
		if r.tables[name] != nil && name != "" {
			errs.Addf(key+".name", "the name %q is taken: each stream and engine needs its own", name)
		} else {
			r.tables[name], r.names = t, append(r.names, name)
		}
		return t
	}
	for i, s := range r.scenario.Streams {
		r.streams = append(r.streams, add(s.Name, setting.Key("streams", i)))
	}
	for i := range r.scenario.Engines {
		spec := &r.scenario.Engines[i]
		if meant := suggest.Closest(spec.Kind, engineKinds); meant != "" && meant != spec.Kind { // so that the checks can go on
			spec = new(*spec)
			spec.Kind = meant
		}
		t := add(spec.Name, setting.Key("engines", i))
		t.engine = &engine{spec: spec}
		r.declared = append(r.declared, t)
	}
	return errs.Err()
}

// lookUp finds the tables of a list of names. Mistakes are keyed by position.
func (r *Run) lookUp(names []string) (tables []*table, err error) {
	var errs setting.Errors
	for i, name := range names {
		switch t := r.tables[name]; {
		case t == nil:
			errs.Addf(setting.Key(i), "unknown stream or engine %q%s", name, suggest.Hint(name, r.names))
			if meant := suggest.Closest(name, r.names); meant != "" && len(names) == 1 { // so that the checks can go on
				tables = append(tables, r.tables[meant])
			}
		case slices.Contains(tables, t):
			errs.Addf(setting.Key(i), "%q is listed twice", name)
		default:
			tables = append(tables, t)
		}
	}
	return tables, errs.Err()
}

func (r *Run) addStreams() error {
	var errs setting.Errors
	for _, name := range r.options.Streams {
		if t := r.tables[name]; t == nil || t.engine != nil {
			errs.Addf("streams", "there is no stream %q to choose%s", name, suggest.Hint(name, r.names[:min(len(r.streams), len(r.names))]))
		}
	}
	for i, t := range r.streams {
		stream, err := r.newStream(&r.scenario.Streams[i])
		for _, e := range setting.Split(err) {
			if errors.Is(e, errUnsure) {
				stream.Source = nil
			} else {
				errs.Add(t.key, e)
			}
		}
		t.stream, t.unwanted = stream, len(r.options.Streams) > 0 && !slices.Contains(r.options.Streams, t.Name)
		if !t.unwanted {
			errs.Add(t.key, r.checkEnds(&r.scenario.Streams[i]))
		}
		if s := &r.scenario.Streams[i]; len(s.NATS) > 0 {
			errs.Add(t.key, r.subscribe(t, s))
		} else if t.known = stream.Source != nil; t.known {
			t.Schema = stream.Schema()
		}
	}
	return errs.Err()
}

// connect makes the replay. Unless all else is sound, it only looks for more mistakes.
func (r *Run) connect(sound bool) (err error) {
	s := r.scenario
	c := feedsim.Config{
		Symbols: r.symbols, Zone: r.zone, Speed: float64(s.Speed), MaxGap: time.Duration(s.MaxGap), Unbuffered: r.buffer == 0,
		TupleBuffer: s.TupleBufferSize, Prefill: s.Prefill, Start: s.Clock.Start, End: s.Clock.End, Live: s.Clock.Live,
		From: s.From, To: s.To, MaxTime: time.Duration(s.MaxTime), MaxTuples: s.MaxTuples, ShiftTimes: s.ShiftTimes,
		FlushWindows: s.Flush, Resumable: r.resumable(), LongWait: r.announceWait, Clock: r.options.Clock,
	}
	var errs setting.Errors
	if s.ShiftTimes && s.Loop == 0 && !slices.ContainsFunc(s.Streams, func(s Stream) bool { return s.Loop != 0 }) {
		errs.Addf("shiftTimes", "shiftTimes moves the times on in each lap, so it needs loop")
	}
	if r.options.Rejects != "" {
		r.rejects = &rejects{fs: r.fs, path: r.options.Rejects}
		c.Reject = r.rejects.add
	} else {
		c.Reject = either(r.skipStrayQuotes(), r.options.Reject)
	}
	if slices.ContainsFunc(s.Streams, func(s Stream) bool { return len(s.NATS) > 0 }) {
		r.subscriber = r.newSubscriber()
		c.Feed = r.subscriber
	}
	if sound {
		r.wire()
		c.Parts = r.parts()
	}
	var keys []string
	for _, t := range r.streams {
		if t.known && !t.unwanted {
			c.Streams, keys = append(c.Streams, t.stream), append(keys, t.key)
		}
	}
	r.replay, err = feedsim.New(c)
	errs.Add("", rekey(err, func(key string) string {
		for i := range keys {
			if rest, ok := cutKey(key, setting.Key("streams", i)); ok {
				return keys[i] + rest
			}
		}
		return key
	}))
	return errs.Err()
}

// parts lists what the replay starts, advances and flushes. Outputs start first,
// since an engine may write as it starts, and actions come after the engines' timers.
func (r *Run) parts() []feedsim.Part {
	var parts []feedsim.Part
	for _, o := range r.outputs {
		parts = append(parts, o.Destination)
	}
	if r.sharedStdout != nil {
		parts = append(parts, r.sharedStdout)
	}
	for _, e := range r.engines {
		parts = append(parts, e.Engine)
	}
	return append(parts, &r.actions)
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

// expand replaces each ${VAR} with its value in the environment.
func expand(text string) (string, error) {
	var errs []error
	text = variable.ReplaceAllStringFunc(text, func(reference string) string {
		value, set := os.LookupEnv(reference[2 : len(reference)-1])
		if !set {
			errs = append(errs, fmt.Errorf("%s is not set in the environment", reference))
		}
		return value
	})
	return text, errors.Join(errs...)
}

// Resolve returns the path that a path written in the scenario stands for.
func (s *Scenario) Resolve(path string) (string, error) {
	path, err := expand(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	return path, err
}
