package window

import (
	"time"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// Config is timeseries.Config, which describes the fields. That package converts
// one to the other, so the compiler keeps them alike.
type Config struct {
	Name          string
	Input         tuple.Schema
	Filter        string
	TimeColumn    []string
	UseSystemTime bool
	KeyColumn     []string

	WindowSize []engines.Length
	Step       engines.Length
	Metrics    [][]string
	Functions  engines.Functions
	Planned    []engines.NewMetrics

	Closed             string
	RoundTime          *bool
	UseWindowStartTime bool
	SubWindow          []engines.Length
	Fill               []string
	MaxFillGap         int64

	UpdateTime        engines.Length
	ForceTriggerTime  engines.Length
	AcceptedDelay     engines.Length
	KeyPurgeFreqInSec int64

	GarbageSize int
	Parallelism int

	SnapshotDir                string
	SnapshotIntervalInMsgCount int64
	SkipCovered                bool

	OutputElapsedMicroseconds bool
	OutputTable               tuple.Schema
	Output                    tuple.Sink
	OutputHandler             engines.Handler
	MsgAsTable                bool

	Zone    *time.Location
	Symbols *tuple.Symbols
}

// Days holds what daily.Config adds.
type Days struct {
	SessionBegin, SessionEnd   []string
	MergeSessionEnd            bool
	MergeLastWindow            bool
	MergeSession               []bool
	ForceTriggerSessionEndTime engines.Length
	KeyPurgeDaily              bool
}
