package engines

import "github.com/tickreplay/tickreplay/feedsim/tuple"

// Windowed is what the time-series and daily engines can do beyond any Engine.
type Windowed interface {
	Engine

	// Append takes one row of Go values, converted by tuple.Text.ValueOf, at a feed clock.
	Append(clock int64, values ...any) error
	// Warmup is Write, except that the results are thrown away.
	Warmup(b *tuple.Batch, lo, hi int) error
	// FlushWindows closes every window that still holds a row.
	FlushWindows() error

	// AddMetrics adds columns at the right of the results. In the windows that are
	// open they cover only the rows that come after the call. An output that is a
	// *tuple.Batch gains the columns, with nulls in its earlier rows. After an
	// error nothing has changed.
	AddMetrics(NewMetrics) error
	// ExtendMetrics is another name for AddMetrics.
	ExtendMetrics(NewMetrics) error
	// Activate is AddMetrics for an entry of the configuration's Planned, whose
	// columns have been null so far. A second call does nothing.
	Activate(planned int) error

	// SnapshotMsgID returns the number, from 0, of the last input row that the
	// latest snapshot covers, or -1 if there is none.
	SnapshotMsgID() int64

	// SetObserver has the engine report each row and window. Nil stops that.
	SetObserver(Observer)
	// WindowAt returns the window whose result has this time, a value of TimeType,
	// or else the next one. It knows only the edges that the rows so far have fixed.
	WindowAt(label int64) (Window, bool)
	// TimeType returns the type of the engine's times, before any outputTable.
	TimeType() tuple.Type

	// Scout is for whoever splits a feed by key among several engines. It is given
	// every row, in place of Write, and appends to rows those that move what all
	// keys share: the alignment, the day, or other keys' windows. An engine that
	// scouts computes no metrics, and writes nothing from then on.
	Scout(b *tuple.Batch, lo, hi int, rows []int) ([]int, error)
	// Witness takes rows that Scout has listed, but whose keys belong to another
	// engine. They move what all keys share, and are neither used nor counted.
	Witness(b *tuple.Batch, lo, hi int) error
}

// NewMetrics are the arguments of addMetrics.
type NewMetrics struct {
	Metrics []string
	// Schema renames and casts their columns by position. It may be nil.
	Schema tuple.Schema
	// WindowSize must be one of the engine's. The default is its first.
	WindowSize Length
	// Fill gives their values in the rows that the engine fills. The default is null.
	Fill []string
}
