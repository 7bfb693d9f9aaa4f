package engines

import "github.com/tickreplay/tickreplay/feedsim/tuple"

// An Observer is told why an engine's results are what they are. A row is
// reported after the windows that it closes, and before an early result that
// includes it. An observer copies what it wants to keep of a Batch, and does not
// call the engine.
type Observer interface {
	Row(RowEvent)
	Window(WindowEvent)
}

// A Fate is what became of a row.
type Fate string

// The fates. They match the counts of Stats.
const (
	Used         Fate = "used"
	Filtered     Fate = "filtered"
	Late         Fate = "late"
	OutOfSession Fate = "out of session"
	NullTime     Fate = "null time"
	OutOfWindow  Fate = "outside the subWindow"
	InSnapshot   Fate = "covered by the snapshot"
)

// A RowEvent reports one row of input.
type RowEvent struct {
	Batch *tuple.Batch
	Row   int
	Key   []tuple.Value
	Time  tuple.Value // may be null
	Fate  Fate
	Why   string // for a row that is not used
	// First and Last are the labels of the oldest and the newest window that hold the
	// row, or would if it were used. They are null if no window would.
	First, Last tuple.Value
}

// A Window is the stretch of time behind one result.
type Window struct {
	Label tuple.Value // the time in the result
	// Left and Right are the edges: those of the largest size, or of the subWindow.
	Left, Right tuple.Value
	Lefts       []tuple.Value // for each entry of windowSize
	ClosedRight bool          // it holds Right and not Left, rather than the reverse
	Rule        string        // how the alignment or the session puts the edges there
}

// A Trigger is what made an engine compute a window.
type Trigger string

// The triggers.
const (
	ByOwnRow      Trigger = "a later row of its key"
	ByForce       Trigger = "a row of another key, by forceTriggerTime"
	ByNewDay      Trigger = "the first row of a new day, by keyPurgeDaily"
	ByUpdateRow   Trigger = "a row of its key, by updateTime"
	ByUpdateTimer Trigger = "the updateTime timer"
	BySystemTime  Trigger = "the clock, by useSystemTime"
	BySessionEnd  Trigger = "the forceTriggerSessionEndTime timer"
	ByFlush       Trigger = "the flush at the end of input"
)

// A WindowEvent reports a window that closes, or an early result of one that is open.
type WindowEvent struct {
	Window
	Key       []tuple.Value
	Early     bool // the window stays open
	Filled    bool // it has no rows
	Unchanged bool // it closes with no result, since its last early result still holds

	Trigger Trigger
	Clock   int64
	Batch   *tuple.Batch // with Row, the row that is the trigger; nil for a timer or a flush
	Row     int
}
