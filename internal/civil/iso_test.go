package civil

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func (r Reading) instant() time.Time {
	return time.Unix(r.Days*SecondsPerDay-r.Offset, r.Nanos).UTC()
}

func TestISOAgreesWithPackageTime(t *testing.T) {
	layouts := []string{time.RFC3339Nano, time.DateTime, time.DateOnly, "20060102", "20060102T150405Z0700", "20060102 1504", "2006.01.02T15:04:05.000",
		"2006/1/2 15:04", "2006-01-02 15:04:05,000000 -07", "2006-01-02 15:04:05 UTC", "2006-01", "2006.01M"}
	random := rand.New(rand.NewPCG(1, 1))
	var p ISO
	at := time.Date(1899, 1, 1, 0, 0, 0, 0, time.UTC)
	for range 50_000 {
		at = at.Add(time.Duration(random.Int64N(1 << random.IntN(54))))
		layout := layouts[random.IntN(len(layouts))]
		text := at.In(time.FixedZone("", (random.IntN(3)-1)*19_800)).Format(layout)
		want, err := time.Parse(layout, text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.Parse([]byte(text)); err != nil || !got.instant().Equal(want) {
			t.Fatalf("%s is %v, %v, want %v", text, got.instant(), err, want)
		}
	}
}

func TestISOClocksAndMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"9:30": "01T09:30:00Z", "09:30m": "01T09:30:00Z", "09:30:01.25+01:00": "01T08:30:01.25Z", "24:00:00": "02T00:00:00Z",
		"24:00:01": "past 24:00", "25:00": "hour 25", "09:60": "minute 60", "09:30:60": "second 60", "2023-02-29": "day 29", "2024-13-01": "month 13",
		"": "not an ISO", "1234.5": "not an ISO", "093000": "not an ISO", "01/02/2024": "not an ISO", "2024-01/02": "not an ISO",
		"2024-01-02T": "not an ISO", "09:30:00.": "not an ISO", "09:30:00 EST": "not an ISO", "09:30 PM": "not an ISO",
	} {
		r, err := new(ISO).Parse([]byte(text))
		got := r.instant().Format(time.RFC3339Nano)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// The remembered minute changes no result.
func FuzzISO(f *testing.F) {
	f.Add("2024-01-02T09:30:00.5Z", "2024-01-02T09:30:59+01:00")
	f.Add("2024-01-02T24:00", "2024-01-02T24:00:01")
	f.Add("2024-1-2 9:30:00", "2024-1-2 9:30:00:1")
	f.Fuzz(func(t *testing.T, first, second string) {
		var p ISO
		_, _ = p.Parse([]byte(first))
		got, err := p.Parse([]byte(second))
		want, wantErr := new(ISO).Parse([]byte(second))
		if (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Errorf("after %q, %q is %v, %v, want %v, %v", first, second, got, err, want, wantErr)
		}
	})
}
