// Package scenario loads a scenario file and wires its streams, engines, actions
// and outputs into a run. docs/scenarios.md describes the file.
//
// The structs mirror the file, key for key. Their tags are the one source of the
// keys' names, allowed values and descriptions, for the loader and for the JSON
// Schema alike:
//
//	key       the name in the file
//	enum      the values allowed
//	required  it cannot be left out
//	for       the kinds of stream or engine that take it
//	doc       what an editor shows
package scenario

import (
	"go.yaml.in/yaml/v4"

	"github.com/tickreplay/tickreplay/feedsim"
)

// Version is the newest version of the file format.
const Version = 1

// A Scenario is a scenario file. A program may change it, or make one up, before it calls Build.
type Scenario struct {
	Version   int        `key:"version" doc:"The version of the file format: 1."`
	Zone      string     `key:"zone" doc:"The time zone for reading, printing and sessions, such as America/New_York. The default is UTC."`
	Streams   []Stream   `key:"streams" required:"" doc:"The feeds, each with a name and a file, sql or generate."`
	Functions []Function `key:"functions" doc:"Named expressions, for metrics, filters and computed fields."`
	Engines   []Engine   `key:"engines" doc:"The engines that the feeds drive."`
	Actions   []Action   `key:"actions" doc:"Changes to running engines."`
	Outputs   []Output   `key:"outputs" doc:"Where rows go. The default is the engines, or else the streams, to stdout."`
	Clock     Clock      `key:"clock" doc:"The feed clock."`
	Flush     bool       `key:"flush" doc:"At the end, emit every window that still holds a row."`

	Speed           Speed          `key:"speed" doc:"How many times faster than the data's own pace, or max. The default is 1."`
	Buffer          *int           `key:"buffer" doc:"Tuples gathered for one write. The default is 1000; 0 writes each by itself."`
	TupleBufferSize int            `key:"tupleBufferSize" doc:"Tuples read ahead of the pacer. The default is 40000."`
	Prefill         bool           `key:"prefill" doc:"Fill the tuple buffer before the clock starts."`
	Loop            Laps           `key:"loop" doc:"How many times the input is replayed, or true for no end."`
	ShiftTimes      bool           `key:"shiftTimes" doc:"Move the time fields on in each lap, so that engines see time rise."`
	MaxTuples       int64          `key:"maxTuples" doc:"Stop after so many tuples."`
	MaxTime         Duration       `key:"maxTime" doc:"Stop after so much feed time."`
	From            feedsim.Moment `key:"from" doc:"Skip the tuples before this time, with no wait."`
	To              feedsim.Moment `key:"to" doc:"Stop before this time."`
	MaxGap          Duration       `key:"maxGap" doc:"Wait no longer than this much feed time between two tuples."`
	Seed            int64          `key:"seed" doc:"The seed of generated streams."`

	// Path names the scenario in messages. Relative paths start from Dir.
	Path, Dir string
	// Origin, for a scenario that was converted from the file at Path, returns
	// the place in that file which a line of the scenario's text comes from.
	Origin func(textLine int) (line, column int)

	root     *yaml.Node // for the positions of keys
	mistakes []error    // found while decoding
}

// A Clock sets the feed clock.
type Clock struct {
	Start feedsim.Moment `key:"start" doc:"The feed clock at offset 0, or now. The default is the earliest first pace value."`
	End   feedsim.Moment `key:"end" doc:"The clock runs on to this time after the last tuple, and no further."`
	Live  bool           `key:"live" doc:"Take offsets from the time at which rows arrive."`
}

// A Function is a named expression.
type Function struct {
	Name   string   `key:"name" required:"" doc:"The name that expressions call."`
	Params []string `key:"params" doc:"The names of its arguments."`
	Body   string   `key:"body" required:"" doc:"An expression of the parameters, columns and other functions."`
}

// A Stream is one feed.
type Stream struct {
	Name string   `key:"name" required:"" doc:"The name that engines and outputs use."`
	File []string `key:"file" doc:"Paths or globs, read in turn. {name} captures part of a path, and - is stdin."`
	SQL  *SQL     `key:"sql" doc:"A database's URL and a query, in place of file."`
	NATS []string `key:"nats" doc:"A subject to which another run sends its feed, in place of file: nats://host:port/subject. Several are merged by the feed clock."`

	Generate *Generate `key:"generate" doc:"Make the rows up: true for no end, or {count: N}. Each field may have a generate of its own."`

	Member      string `key:"member" for:"file" doc:"A glob that chooses among the files in a zip archive."`
	Header      *bool  `key:"header" for:"file" doc:"Whether the first row names the columns. The default is true."`
	Delimiter   string `key:"delimiter" for:"file" doc:"One character, or tab. The default is whichever of comma, semicolon, tab and bar the file uses."`
	Quote       string `key:"quote" for:"file" doc:"One character, or none. The default is the double quote."`
	StrayQuotes string `key:"strayQuotes" for:"file" enum:"fail,skip" doc:"What becomes of a row in which text follows a closing quote. skip warns, counts it and carries on."`
	SkipLines   int    `key:"skipLines" for:"file" doc:"Lines to drop before the header."`
	Comment     string `key:"comment" for:"file" doc:"Lines that start with this text are skipped, and counted."`
	Encoding    string `key:"encoding" for:"file" doc:"The files' encoding, such as gbk. The default is UTF-8, or what a byte-order mark says."`
	Combine     string `key:"combine" for:"file" enum:"concat,merge" doc:"concat reads the files in turn; merge merges them by time."`

	NullText     []string `key:"nullText" for:"file,sql" doc:"Texts that mean null, as an empty cell does."`
	DecimalComma *bool    `key:"decimalComma" for:"file,sql" doc:"Whether 1,234 is a little over one."`
	Dialect      string   `key:"dialect" for:"file,sql" enum:"strict,java" doc:"How patterns are read: strict, or as lenient Java does."`
	Zone         string   `key:"zone" doc:"The zone of this stream's times that give no offset."`
	Rollover     bool     `key:"rollover" for:"file,sql" doc:"A time of day that steps back by more than 12 hours is the next day's."`

	// Fields is nil if it was left out, and empty for an empty schema.
	Fields    []Field `key:"fields" doc:"The stream's columns. Left out: every column, as untouched text."`
	Filter    string  `key:"filter" doc:"Only the rows for which this holds are sent."`
	Pace      Pace    `key:"pace" doc:"When tuples are due. With none, all are due at once."`
	SyncGroup string  `key:"syncGroup" doc:"Streams of one group are merged by time, from one origin."`
	Loop      Laps    `key:"loop" doc:"How many times this stream is replayed, or true for no end."`
	LapTuples int64   `key:"lapTuples" doc:"A lap is only so many of the first tuples."`
	MaxTuples int64   `key:"maxTuples" doc:"The stream ends after so many tuples."`
}

// A Field is one column of a stream.
type Field struct {
	Name       string   `key:"name" required:"" doc:"The column's name."`
	Type       string   `key:"type" doc:"bool, char, int, long, double, string, symbol, blob, list(type), tuple, month, date, minute, second, time, nanotime, datetime, timestamp or nanotimestamp."`
	Column     Column   `key:"column" for:"file,sql" doc:"A header name, or a number from 1. The default is the field's own name, or with no header its position."`
	Builder    string   `key:"builder" for:"file,sql" doc:"A template such as \"{1} {2}\" that joins columns into the field's text."`
	Value      string   `key:"value" for:"file,sql" doc:"The same text for each row; it may use parts captured from the path."`
	Fields     []Field  `key:"fields" doc:"The fields of a nested tuple."`
	Format     string   `key:"format" for:"file,sql" doc:"A SimpleDateFormat pattern. The default is ISO 8601."`
	ZeroPad    bool     `key:"zeroPad" for:"file,sql" doc:"Put back the leading zeros of a clock kept as a number, so that HHmmss reads 93000."`
	Unit       string   `key:"unit" for:"file,sql" enum:"s,ms,us,ns" doc:"The time is a number of these from the epoch, or from midnight."`
	Date       string   `key:"date" for:"file,sql" doc:"A template for the day, when the column holds a time of day."`
	DateFormat string   `key:"dateFormat" for:"file,sql" doc:"The pattern of date. The default is ISO 8601."`
	Scale      int      `key:"scale" for:"file,sql" doc:"The number is divided by 10 to this power, exactly."`
	NullValues []string `key:"nullValues" for:"file,sql" doc:"Texts, or numbers before scaling, that mean null."`
	Generate   *Rule    `key:"generate" for:"generate" doc:"The rule that makes the values. The default depends on the type."`
	Expr       string   `key:"expr" doc:"An expression that computes the field from the others."`
	By         []string `key:"by" doc:"prev, deltas and ffill look back only at rows with the same values of these fields."`
}

// A Pace says when a stream's tuples are due.
type Pace struct {
	Field      string  `key:"field" doc:"A temporal field, or a numeric one as seconds."`
	Column     Column  `key:"column" for:"file,sql" doc:"A source column, which need not be a field."`
	Builder    string  `key:"builder" for:"file,sql" doc:"A template that joins columns into a time."`
	Format     string  `key:"format" for:"file,sql" doc:"The SimpleDateFormat pattern of column or builder."`
	ZeroPad    bool    `key:"zeroPad" for:"file,sql" doc:"Put back the leading zeros of a clock kept as a number, so that HHmmss reads 93000."`
	Unit       string  `key:"unit" for:"file,sql" enum:"s,ms,us,ns" doc:"The unit of a numeric column. The default is seconds."`
	Date       string  `key:"date" for:"file,sql" doc:"A template for the day, when the column holds a time of day."`
	DateFormat string  `key:"dateFormat" for:"file,sql" doc:"The pattern of date."`
	Rate       float64 `key:"rate" doc:"So many tuples a second, evenly."`
	Start      string  `key:"start" enum:"first,zero" doc:"first sends the first tuple at once; zero takes each value as the offset itself."`
	OutOfOrder string  `key:"outOfOrder" enum:"send,fail,drop,sort" doc:"What becomes of a time that steps back. The default is send, or in a group fail."`
}

// An Output is a destination for the rows of streams or engines.
type Output struct {
	From       []string `key:"from" required:"" doc:"Streams or engines."`
	To         string   `key:"to" doc:"A file, tcp://, nats://, or - for stdout, the default."`
	Format     string   `key:"format" enum:"csv,jsonl,streambase" doc:"The default is jsonl for that file ending, else csv."`
	TimeFormat string   `key:"timeFormat" doc:"A strftime pattern for the times."`
	Offsets    bool     `key:"offsets" doc:"Put first a column with each row's offset, in seconds."`
	Keyed      bool     `key:"keyed" doc:"Keep the last row for each time and key, and write at the end."`
	Current    bool     `key:"current" doc:"Write a data view's table at the end, instead of its changes."`
	Expect     string   `key:"expect" doc:"The file that tickreplay test compares with."`
	Compare    Compare  `key:"compare" doc:"How tickreplay test compares."`

	Partitions  int      `key:"partitions" doc:"Split the rows among so many subjects, which add .0, .1 and so on to that of the nats:// URL."`
	PartitionBy []string `key:"partitionBy" doc:"The columns whose values choose a row's partition."`
	Workers     string   `key:"workers" doc:"The scenario that reads each partition. Its window engines need that, to agree on alignment and days."`
}

// Compare says how an output is held against its expected file.
type Compare struct {
	Order     string   `key:"order" enum:"exact,perKey,any" doc:"The order in which rows must come. The default is exact."`
	Tolerance *float64 `key:"tolerance" doc:"The relative difference allowed between doubles."`
	Ignore    []string `key:"ignore" doc:"Columns that are not compared."`
}
