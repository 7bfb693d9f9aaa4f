// Package tuple holds rows as they travel from sources to engines and outputs:
// in reused batches of typed columns.
package tuple

import (
	"time"

	"github.com/tickreplay/tickreplay/internal/civil"
)

// A Type is the kind of value that a column holds.
type Type uint8

// The types. A temporal value is a count of its type's ticks: from 1970-01-01
// for Month and Date, from midnight for a time of day, and from the Unix epoch
// for an instant.
const (
	Bool   Type = iota + 1
	Char        // one Unicode character
	Int         // 32 bits
	Long        // 64 bits
	Double      // always finite
	String
	Symbol // a string with few distinct values, held as a code
	Blob
	List  // held as text: [1.5,2.5]
	Tuple // held as text: one CSV row
	Month
	Date
	Minute        // time of day
	Second        // time of day
	Time          // time of day, in milliseconds
	NanoTime      // time of day
	DateTime      // instant, in seconds
	Timestamp     // instant, in milliseconds
	NanoTimestamp // instant
)

var typeNames = []string{"", "bool", "char", "int", "long", "double", "string", "symbol", "blob", "list", "tuple",
	"month", "date", "minute", "second", "time", "nanotime", "datetime", "timestamp", "nanotimestamp"}

// String returns the type's name in a scenario.
func (t Type) String() string {
	if t == 0 || t > NanoTimestamp {
		return "unknown"
	}
	return typeNames[t]
}

// IsNumber reports whether t is Int, Long or Double.
func (t Type) IsNumber() bool { return t >= Int && t <= Double }

// IsText reports whether t is String, Symbol or Blob.
func (t Type) IsText() bool { return t >= String && t <= Blob }

// IsTemporal reports whether t is a date, a time of day or an instant.
func (t Type) IsTemporal() bool { return t >= Month }

// IsTimeOfDay reports whether t counts from midnight.
func (t Type) IsTimeOfDay() bool { return t >= Minute && t <= NanoTime }

// IsInstant reports whether t counts from the Unix epoch.
func (t Type) IsInstant() bool { return t >= DateTime }

// InInts reports whether a Column of this type keeps its values in Ints.
func (t Type) InInts() bool { return t <= Long || t == Symbol || t >= Month }

// Tick returns the length of one tick of a temporal type. It is 0 for Month,
// whose ticks vary, and for types that are not temporal.
func (t Type) Tick() time.Duration {
	switch t {
	case Date:
		return civil.NanosPerDay
	case Minute:
		return time.Minute
	case Second, DateTime:
		return time.Second
	case Time, Timestamp:
		return time.Millisecond
	case NanoTime, NanoTimestamp:
		return time.Nanosecond
	}
	return 0
}
