package civil

import (
	"testing"
	"time"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	for days := int64(-800_000); days < 3_000_000; days += 17 {
		y, m, d := time.Unix(days*SecondsPerDay, 0).UTC().Date()
		if gy, gm, gd := Date(days); gy != y || gm != int(m) || gd != d {
			t.Fatalf("Date(%d) = %d-%d-%d, want %d-%d-%d", days, gy, gm, gd, y, m, d)
		}
		if got := Days(y, int(m), d); got != days {
			t.Fatalf("Days(%d, %d, %d) = %d, want %d", y, m, d, got, days)
		}
		if got, want := DaysIn(y, int(m)), time.Date(y, m+1, 0, 0, 0, 0, 0, time.UTC).Day(); got != want {
			t.Fatalf("DaysIn(%d, %d) = %d, want %d", y, m, got, want)
		}
	}
}

// The twin lists, for two years, every instant at which each wall time is shown.
func TestInstantFindsEveryReading(t *testing.T) {
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "Europe/Moscow", "+05:30"} {
		loc, err := LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		from, to := Days(2010, 6, 1)*SecondsPerDay, Days(2012, 6, 1)*SecondsPerDay
		shown := map[int64][]int64{}
		for s := from - SecondsPerDay; s < to+SecondsPerDay; s += 1800 {
			_, offset := time.Unix(s, 0).In(loc).Zone()
			shown[s+int64(offset)] = append(shown[s+int64(offset)], s)
		}
		zone := NewZone(loc)
		for wall := from; wall < to; wall += 1800 {
			earlier, later, exists := zone.Instant(wall)
			want := shown[wall]
			if exists != (len(want) > 0) || exists && (earlier != want[0] || later != want[len(want)-1]) {
				t.Fatalf("%s: Instant(%d) = %d, %d, %v, want %v", name, wall, earlier, later, exists, want)
			}
		}
	}
}

func TestLoadZoneRefusesTheHostsZone(t *testing.T) {
	if _, err := LoadZone("Local"); err == nil {
		t.Error("Local was accepted")
	}
}
