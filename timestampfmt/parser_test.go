package timestampfmt

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"
)

// compareWithGeneral reads a text with a parser that has a past, and with the
// general code alone.
func compareWithGeneral(t *testing.T, parser *Parser, zone *time.Location, text []byte) {
	t.Helper()
	r := reading{pattern: parser.pattern, text: text}
	want, wantErr := r.read(&zones{home: newZone(zone)})
	got, err := parser.Parse(text)
	if !reflect.DeepEqual(err, wantErr) || err == nil && got != want.Instant {
		t.Fatalf("%q (strict: %v) in %s: %q is %v, %v; the general code says %v, %v",
			parser.pattern, parser.pattern.strict, zone, text, got, err, want.Instant, wantErr)
	}
}

// compareVariants reads a text, then others that differ from it in a few bytes.
func compareVariants(t *testing.T, p *Pattern, zone *time.Location, text string, rng *rand.Rand) {
	t.Helper()
	parser := p.NewParser(zone)
	for range 12 {
		compareWithGeneral(t, parser, zone, []byte(text))
		variant := []byte(text)
		for range min(len(text), 3) {
			switch at := rng.IntN(len(text)); {
			case rng.IntN(10) == 0:
				variant[at] = byte(rng.Uint32())
			case isDigit(text[at]):
				variant[at] = "/0123456789:"[rng.IntN(12)]
			}
			compareWithGeneral(t, parser, zone, variant)
		}
	}
}

func TestParserAgreesWithGeneralCodeOnJavasTables(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	eachRow(t, "testdata/parse*.tsv", func(c []string) {
		for _, d := range []Dialect{Strict, Java} {
			if p, err := Compile(c[0], d); err == nil {
				compareVariants(t, p, mustZone(t, c[1]), c[2], rng)
			}
		}
	})
}

// The texts come from a clock that never changes, so they include skipped times.
func TestParserAgreesWithGeneralCodeAcrossClockChanges(t *testing.T) {
	changes := map[string][]string{
		"America/New_York":    {"2024-03-10", "2024-11-03", "2040-11-04", "1899-12-31"},
		"America/Sao_Paulo":   {"2017-10-15", "2018-02-18"}, // at midnight
		"Australia/Lord_Howe": {"2024-04-07", "2024-10-06"}, // by half an hour
		"Pacific/Apia":        {"2011-12-30"},               // by a whole day
		"Europe/Moscow":       {"2011-03-27", "2014-10-26"}, // of standard time
		"Africa/Monrovia":     {"1972-01-07"},               // within a minute
		"UTC":                 {"1582-10-15"},
	}
	patterns := []string{"yyyy-MM-dd HH:mm:ss.SSS", "ss:mm:hh a d/M/yyyy", "yyyyDDDkkmmssSSSSSS", "YYYY-ww-u H:m:s 'MSK'"}
	for name, days := range changes {
		zone, rng := mustZone(t, name), rand.New(rand.NewPCG(3, 4))
		for i := range 2 * len(patterns) {
			writer := mustCompile(t, patterns[i/2], Strict)
			parser := mustCompile(t, strings.Replace(patterns[i/2], "'MSK'", "z", 1), Dialect(i%2)).NewParser(zone)
			for _, day := range days {
				midnight, err := time.Parse(time.DateOnly, day)
				if err != nil {
					t.Fatal(err)
				}
				for d := -25 * time.Hour; d < 26*time.Hour; d += time.Duration(rng.Int64N(int64(70 * time.Second))) {
					compareWithGeneral(t, parser, zone, writer.AppendFormat(nil, midnight.Add(d)))
				}
			}
		}
	}
}

func FuzzParser(f *testing.F) {
	f.Add("yyyy-MM-dd HH:mm:ss.SSS", "2024-11-03 00:59:59.999", "2024-11-03 01:00:00.000", false, uint8(1))
	f.Add("yyyy-MM-dd'T'HH:mm:ss.SXXX", "2024-03-10T01:30:00.123456789-05:00", "2024-03-10T24:30:00.987654321-05:00", true, uint8(0))
	f.Add("H:m:s", "9:5:3", "1:2:9", false, uint8(2))
	f.Add("S ss h:mm a zzzz", "5 07 1:15 PM Eastern Daylight Time", "9 61 1:15 PM Eastern Daylight Time", true, uint8(1))
	f.Add("G YYYY ww u F W D mm", "BC 1 1 9 -1 2 3E2 00", "BC 1 1 9 -1 2 3E2 59", true, uint8(3))
	names := []string{"UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Tomsk"}
	f.Fuzz(func(t *testing.T, pattern, first, second string, java bool, zoneIndex uint8) {
		d, zone := Strict, mustZone(t, names[int(zoneIndex)%len(names)])
		if java {
			d = Java
		}
		p, err := Compile(pattern, d)
		if err != nil {
			return
		}
		parser := p.NewParser(zone)
		for _, text := range []string{first, second, first} {
			compareWithGeneral(t, parser, zone, []byte(text))
		}
		rng := rand.New(rand.NewPCG(uint64(len(second)), uint64(zoneIndex)))
		compareVariants(t, p, zone, first, rng)
		compareVariants(t, p, zone, p.Format(time.Unix(rng.Int64N(4e9), rng.Int64N(1e9)).In(zone)), rng)
	})
}

func TestRepeatedHourHasBothReadings(t *testing.T) {
	for _, c := range []struct {
		pattern, zone, text string
		want                Instant
	}{
		{"yyyy-MM-dd HH:mm", "America/New_York", "2024-11-03 00:59", Instant{Seconds: 1730609940}},
		{"yyyy-MM-dd HH:mm", "America/New_York", "2024-11-03 01:30", Instant{Seconds: 1730615400, Repeat: 3600}},
		{"yyyy-MM-dd HH:mm", "America/New_York", "2024-11-03 02:00", Instant{Seconds: 1730617200}},
		{"yyyy-MM-dd HH:mm z", "America/New_York", "2024-11-03 01:30 EDT", Instant{Seconds: 1730611800}},
		{"yyyy-MM-dd HH:mm", "Australia/Lord_Howe", "2024-04-07 01:45", Instant{Seconds: 1712416500, Repeat: 1800}},
	} {
		parser := mustCompile(t, c.pattern, Strict).NewParser(mustZone(t, c.zone))
		for range 2 {
			if got, err := parser.Parse([]byte(c.text)); got != c.want || err != nil {
				t.Errorf("%s in %s is %v, %v, want %v", c.text, c.zone, got, err, c.want)
			}
		}
	}
}

// feeds are layouts of a trading day, with the time between their rows.
var feeds = []struct {
	name, pattern, layout, zone string
	dialect                     Dialect
	gap                         time.Duration
}{
	{"millis", "yyyy-MM-dd HH:mm:ss.SSS", "2006-01-02 15:04:05.000", "UTC", Strict, 7 * time.Millisecond},
	{"zoned", "yyyy-MM-dd HH:mm:ss.SSS", "2006-01-02 15:04:05.000", "America/New_York", Strict, 7 * time.Millisecond},
	{"java", "yyyy-MM-dd HH:mm:ss.SSS", "2006-01-02 15:04:05.000", "America/New_York", Java, 7 * time.Millisecond},
	{"trimmed", "yyyy-MM-dd'T'HH:mm:ss.SXXX", time.RFC3339Nano, "America/New_York", Strict, 1234567},
	{"minutes", "yyyy-MM-dd HH:mm:ss", time.DateTime, "America/New_York", Strict, time.Minute},
	{"compact", "HHmmss", "150405", "UTC", Strict, time.Second},
	{"named", "EEE MMM dd HH:mm:ss zzz yyyy", "Mon Jan 02 15:04:05 MST 2006", "America/New_York", Strict, time.Second},
	{"daily", "MM/dd/yyyy", "01/02/2006", "America/New_York", Strict, 24 * time.Hour},
}

func feedTexts(layout string, zone *time.Location, gap time.Duration) [][]byte {
	texts := make([][]byte, 4096)
	start := time.Date(2024, 1, 2, 9, 30, 0, 1, zone)
	for i := range texts {
		texts[i] = start.Add(time.Duration(i)*gap).AppendFormat(nil, layout)
	}
	return texts
}

func TestParserAgreesWithPackageTimeAndDoesNotAllocate(t *testing.T) {
	for _, feed := range feeds {
		zone := mustZone(t, feed.zone)
		parser := mustCompile(t, feed.pattern, feed.dialect).NewParser(zone)
		texts := feedTexts(feed.layout, zone, feed.gap)
		for _, text := range texts {
			want, err := time.ParseInLocation(feed.layout, string(text), zone)
			if err != nil {
				t.Fatal(err)
			}
			if want.Year() == 0 {
				want = want.AddDate(1970, 0, 0)
			}
			if got, err := parser.Parse(text); err != nil || !want.Equal(time.Unix(got.Seconds, int64(got.Nanos))) {
				t.Fatalf("%s: %s is %v, %v, want %v", feed.name, text, got, err, want)
			}
			if parser.shapes[len(text)%shapeCount].size == 0 {
				t.Fatalf("%s: %s left no shape for the next text", feed.name, text)
			}
		}
		allocations := testing.AllocsPerRun(1, func() {
			for _, text := range texts {
				_, _ = parser.Parse(text)
			}
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations", feed.name, allocations)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for _, feed := range feeds {
		zone := mustZone(b, feed.zone)
		texts := feedTexts(feed.layout, zone, feed.gap)
		b.Run(feed.name+"/Parser", func(b *testing.B) {
			parser := mustCompile(b, feed.pattern, feed.dialect).NewParser(zone)
			for i := 0; b.Loop(); i++ {
				if _, err := parser.Parse(texts[i&4095]); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(feed.name+"/time", func(b *testing.B) {
			var values [4096]string
			for i, text := range texts {
				values[i] = string(text)
			}
			for i := 0; b.Loop(); i++ {
				if _, err := time.ParseInLocation(feed.layout, values[i&4095], zone); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
