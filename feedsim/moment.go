package feedsim

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
	"github.com/tickreplay/tickreplay/internal/decimal"
)

// A Moment is a time of the feed clock, as a user writes it. The zero Moment is not set.
//
//	2024-01-02T09:30:00   an instant, in the replay's zone unless it has an offset
//	09:30                 on the day that the feed starts, or on the next if that is over 12 hours before the start
//	5m, +90s              an offset from the start
//	1005                  seconds of the feed clock, or an offset if the feed starts after that
//	now                   the wall clock
type Moment struct{ text string }

// ParseMoment checks the text of a moment.
func ParseMoment(text string) (Moment, error) {
	m := Moment{strings.TrimSpace(text)}
	_, err := m.Clock(0, nil)
	return m, err
}

// At returns the moment of an instant.
func At(t time.Time) Moment { return Moment{t.UTC().Format(time.RFC3339Nano)} }

// UnmarshalText is ParseMoment.
func (m *Moment) UnmarshalText(text []byte) (err error) {
	*m, err = ParseMoment(string(text))
	return err
}

// IsSet reports whether m is not the zero Moment.
func (m Moment) IsSet() bool { return m.text != "" }

func (m Moment) String() string { return m.text }

// Clock returns the moment in nanoseconds from the epoch, for a feed with the given origin.
func (m Moment) Clock(origin int64, zone *time.Location) (int64, error) {
	if m.text == "now" {
		return wallNow().UnixNano(), nil
	}
	text := []byte(m.text)
	reading, isoErr := new(civil.ISO).Parse(text)
	if isoErr == nil && reading.HasMonth {
		clock, repeat, err := tuple.NewText(zone).ParseTime(tuple.NanoTimestamp, text)
		return clock - repeat, err
	}
	if isoErr == nil {
		return onFirstDay(reading, origin, zone), nil
	}
	offset, err := ParseDuration(m.text)
	switch _, notNumber := decimal.Int(text, 9); {
	case err != nil && !errors.Is(isoErr, civil.ErrNotISO) && strings.ContainsAny(m.text, ":-"):
		return 0, fmt.Errorf("%.60q %w", m.text, isoErr)
	case err != nil:
		return 0, fmt.Errorf("%.60q is not a time such as 09:30 or 2024-01-02T09:30:00, nor an offset such as 5m", m.text)
	case notNumber == nil && m.text[0] != '+' && int64(offset) >= origin:
		return int64(offset), nil
	}
	return after(origin, int64(offset)), nil
}

func onFirstDay(r civil.Reading, origin int64, zone *time.Location) int64 {
	if !IsDated(origin) {
		zone = nil
	}
	z, start := civil.NewZone(zone), civil.FloorDiv(origin, civil.NanosPerSecond)
	for day := civil.FloorDiv(start+z.Offset(start), civil.SecondsPerDay); ; day++ {
		wall := day*civil.SecondsPerDay + r.Nanos/civil.NanosPerSecond
		seconds, _, _ := z.Instant(wall)
		if r.HasOffset {
			seconds = wall - r.Offset
		}
		if seconds >= start-civil.SecondsPerDay/2 {
			return seconds*civil.NanosPerSecond + r.Nanos%civil.NanosPerSecond
		}
	}
}

// IsDated reports whether a feed with this origin has dates. One that is paced by
// times of day, plain seconds or a rate starts within two days of the epoch.
func IsDated(origin int64) bool { return origin < 0 || origin >= 2*civil.NanosPerDay }

// ClockText prints a time of the feed clock to the millisecond: as an instant or,
// for a feed whose origin has no date, as hours from the epoch, "09:30:00.000".
func ClockText(clock, origin int64, zone *time.Location) string {
	millis := civil.FloorDiv(clock, 1e6)
	if IsDated(origin) {
		return string(tuple.NewText(zone).AppendInt(nil, tuple.Timestamp, millis))
	}
	return fmt.Sprintf("%02d:%02d:%02d.%03d", millis/3600e3, millis/60e3%60, millis/1e3%60, millis%1e3)
}

// ParseDuration reads a length of feed time that is not negative: "1h30m", "250ms", "2d" or bare seconds.
func ParseDuration(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if nanos, notNumber := decimal.Int([]byte(text), 9); notNumber == nil {
		d, err = time.Duration(nanos), nil
	} else if days, notDays := decimal.Int([]byte(strings.TrimSuffix(text, "d")), 0); notDays == nil && days < 100_000 && days >= 0 {
		d, err = time.Duration(days)*civil.NanosPerDay, nil
	}
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%.60q is not a length of time such as 90 (seconds), 250ms or 1h30m", text)
	}
	return d, nil
}

// never is later than any feed clock.
const never = math.MaxInt64

// after adds an offset that is not negative to a clock, stopping at never.
func after(clock, offset int64) int64 {
	if clock+offset < clock {
		return never
	}
	return clock + offset
}
