package timestampfmt

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func TestCompileRefuses(t *testing.T) {
	for pattern, want := range map[string]string{
		"":                          "the pattern is empty",
		strings.Repeat("y", 257):    "257 bytes long: the limit is 256",
		"yyyy-MM-ddTHH":             "T is not a pattern letter: put text in quotes, as in 'T' (at character 11)",
		"yyyy年ss.fff":               "f is not a pattern letter: a fraction of a second is S (at character 9)",
		"HH 'o''clock":              "the quote is not closed: add another, or write '' for an apostrophe (at character 4)",
		"HHXXXX":                    "an offset is X (-05), XX (-0500) or XXX (-05:00) (at character 3)",
		"YYYY-MM-dd":                "YYYY is the year of a week, and the pattern has no week (w): write yyyy (at character 1)",
		"yyyy-MM-DD":                "DD is the day of the year: write dd for the day of the month (at character 9)",
		"yyyy-mm-DD":                "write dd",
		"%Y-%m-%d %H:%M:%S":         "this is a strftime format",
		"%Y-%m-%dT%H:%M:%S.%fZ":     "this is a strftime format",
		"%H:%M":                     "this is a strftime format",
		"2006-01-02 15:04:05":       "this is a Go layout",
		"2006-01-02T15:04:05Z07:00": "this is a Go layout",
		"Jan _2 15:04:05":           "this is a Go layout",
	} {
		if _, err := Compile(pattern, Strict); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", pattern, err, want)
		}
	}
	if _, err := Compile("yyyy", Dialect(2)); err == nil {
		t.Error("an unknown dialect was accepted")
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		pattern string
		dialect Dialect
		want    string
	}{
		{"mm/dd/yy HH:mm:ss", Strict, "mm is read as the month: write MM (at character 1)"},
		{"m/d/yyyy", Strict, "m is read as the month: write M"},
		{"mm/dd/yy", Java, "mm is read as minutes: write MM for the month"},
		{"yyyymmdd", Strict, "mm is read as minutes"},
		{"dd-mmm-yyyy", Strict, "write MMM for the month"},
		{"YYYY-MM-dd", Java, "write yyyy"},
		{"HH:MM:ss", Strict, "MM is the month: write mm for minutes"},
		{"HH:mm:SS", Strict, "write ss for seconds"},
		{"hh:mm", Strict, "write HH for 24 hours"},
		{"'now'", Strict, "no field"},
		{"yyyy-MM-dd HH:mm:ss.SSS", Strict, ""},
		{"yyyyDDDHHmm", Strict, ""},
		{"dd mm:ss", Strict, ""},
		{"HH:mm dd", Strict, ""},
		{"YYYY-'W'ww-u h:mm a", Strict, ""},
		{"2006-MM-dd '%Y'", Strict, ""},
	} {
		got := mustCompile(t, c.pattern, c.dialect).Warnings()
		if c.want == "" && len(got) != 0 || c.want != "" && (len(got) != 1 || !strings.Contains(got[0], c.want)) {
			t.Errorf("%q: got %q, want %q", c.pattern, got, c.want)
		}
	}
}

func TestParts(t *testing.T) {
	for pattern, want := range map[string][3]bool{
		"mm/dd/yy":     {true, false, false},
		"mm:ss 'day'":  {false, true, false},
		"HH:mm'Z'":     {false, true, false},
		"yyyyDDD h aX": {true, true, true},
	} {
		p := mustCompile(t, pattern, Strict)
		if got := [3]bool{p.HasDate(), p.HasClock(), p.HasZone()}; got != want || p.String() != pattern {
			t.Errorf("%q: date, clock and zone are %v, want %v", p, got, want)
		}
	}
}

func TestParseErrorsSayWhatAndWhere(t *testing.T) {
	for _, c := range []struct {
		pattern, text, field string
		offset               int
		reason               string
	}{
		{"HH:mm:ss", "09:61:00", "minute", 3, "minute 61 is out of range"},
		{"HH:mm:ss", "09:30", "", 5, `the text ends before ":"`},
		{"HH:mm:ss", "09-30-00", "", 2, `expected ":", found "-30-00"`},
		{"HH:mm:ss", "09:xx:00", "minute", 3, `expected the minute in digits, found "xx:00"`},
		{"HH:mm:ss", "", "hour", 0, "the text ends before the hour in digits"},
		{"HHmmss", "093", "minute", 2, "the text ends before the minute's 2 digits do"},
		{"HH:mm:ss", "09:30:00.25", "", 8, `".25" is left over: add .SSS for a fraction`},
		{"HH:mm:ss", "09:30:00-05:00", "", 8, `"-05:00" is left over: add XXX for an offset`},
		{"ss.S", "00.1234567890", "fraction", 3, "the fraction has more than nine digits"},
		{"MM/dd/yyyy", "25/12/2009", "month", 0, "month 25 is out of range: are the day and the month swapped?"},
		{"MM/dd/yyyy", "25/13/2009", "month", 0, "month 25 is out of range"},
		{"hh:mm a", "14:30 PM", "hour", 0, "hour 14 is out of range: write HH for hours from 0 to 23"},
		{"HH:mm a", "02:30 PM", "AM or PM", 6, "the marker PM disagrees with the rest of the time"},
		{"yyyy-MM-dd", "2023-02-29", "day", 8, "day 29 is out of range for that month"},
		{"yyyy-DDD", "2023-366", "day of the year", 5, "day of the year 366 is out of range for that year"},
		{"YYYY-ww", "2024-53", "week of the year", 5, "week of the year 53 is out of range for that year"},
		{"yyyy-MM-dd", "1582-10-10", "year", 0, "year 1582 has no such day: the calendar went from 4 to 15 October"},
		{"E yyyy-MM-dd", "Wed 2024-01-02", "weekday", 0, "weekday Wed disagrees with the date, which is a Tuesday"},
		{"dd-MMM", "25-Dez", "month", 3, `expected the English name of a month, found "Dez"`},
		{"yyyy-MM-dd HH:mm", "2024-03-10 02:30", "hour", 11, "hour 02 is a time that the clocks skip in America/New_York on that date"},
		{"HHZ", "09-05:00", "zone", 2, `expected an offset such as -0500, found "-05:00": write XXX for one with a colon`},
		{"HHXXX", "09-0500", "zone", 2, `expected an offset such as -05:00, found "-0500": write XX for one with no colon`},
		{"HHZ", "09Z", "zone", 2, `expected a zone, found "Z": write XXX to read that as UTC`},
		{"HH z", "09 XYZ", "zone", 3, `expected a zone such as EST or -0500, found "XYZ"`},
	} {
		_, err := mustCompile(t, c.pattern, Strict).Parse(c.text, mustZone(t, "America/New_York"))
		want := ParseError{Pattern: c.pattern, Text: c.text, Offset: c.offset, Field: c.field, Reason: c.reason}
		if got, ok := errors.AsType[*ParseError](err); !ok || *got != want {
			t.Errorf("got %#v\nwant %#v", err, want)
		}
	}
}

func TestErrorsKeepTextShortAndHarmless(t *testing.T) {
	_, err := mustCompile(t, "yyyy'年'MM", Strict).Parse("2024年\x1b[2J"+strings.Repeat("x", 1<<20), nil)
	if got := err.Error(); len(got) > 250 || strings.Contains(got, "\x1b") || !strings.HasSuffix(got, "(at character 6)") {
		t.Errorf("got %.300q", got)
	}
}

// No table can hold a tab.
func TestTabsBeforeANumberAreSkipped(t *testing.T) {
	if got, err := mustCompile(t, "HH:mm", Strict).Parse("\t01:\t 02", nil); err != nil || got.Unix() != 3720 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestStrictFormatsAFraction(t *testing.T) {
	at := time.Unix(0, 50_123_456).UTC()
	for pattern, want := range map[string]string{"S": "0", "SS": "05", "SSS": "050", "SSSSSS": "050123", "SSSSSSSSSS": "050123456"} {
		if got := mustCompile(t, pattern, Strict).Format(at); got != want {
			t.Errorf("%s: got %s, want %s", pattern, got, want)
		}
	}
}

func TestEveryZoneThatANameMeansLoads(t *testing.T) {
	for _, n := range zoneTable().inOrder {
		if _, err := n.location(); err != nil {
			t.Errorf("%s: %v", n.names[0], err)
		}
	}
}

func FuzzFormatThenParse(f *testing.F) {
	f.Add(int64(1730615400), int32(5), uint8(0))
	f.Add(int64(-12219292801), int32(999_999_999), uint8(1))
	f.Add(int64(-62135769600*2), int32(0), uint8(2))
	patterns := []string{"G y-M-d H:m:s.SSSSSSSSS XXX", "EEEE d MMMM y G K:mm:ss,SSSSSSSSS a Z", "G y D kkmmssSSSSSSSSS z"}
	f.Fuzz(func(t *testing.T, seconds int64, nanos int32, choice uint8) {
		p := mustCompile(t, patterns[int(choice)%len(patterns)], Strict)
		want := time.Unix(seconds%1e15, int64(nanos)).In(mustZone(t, "America/New_York"))
		if got, err := p.Parse(p.Format(want), want.Location()); err != nil || !got.Equal(want) {
			t.Errorf("%v is written %q and read as %v, %v", want, p.Format(want), got, err)
		}
	})
}
