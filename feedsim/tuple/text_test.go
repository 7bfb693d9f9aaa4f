package tuple

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/tickreplay/tickreplay/internal/civil"
)

func zone(t testing.TB, name string) *time.Location {
	loc, err := civil.LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return loc
}

func fieldOf(t testing.TB, typ string) Field {
	f, err := ParseType(typ)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// outcome fails unless a value prints as want or, if want starts with "!", an error holds the rest.
func outcome(t *testing.T, text *Text, what any, v Value, err error, want string) {
	t.Helper()
	got := string(text.AppendValue(nil, v))
	if reason, fails := strings.CutPrefix(want, "!"); fails != (err != nil) || fails && !strings.Contains(err.Error(), reason) || !fails && got != want {
		t.Errorf("%v gives %q, %v, want %q", what, got, err, want)
	}
}

func TestParseAndPrint(t *testing.T) {
	text := NewText(zone(t, "America/New_York"))
	for _, test := range [][3]string{
		{"month", "2018.10M", "2018-10"}, {"month", "1969-12-01", "1969-12"}, {"month", "2018-10-08", "!use the type date"},
		{"date", "20181008", "2018-10-08"}, {"date", "2018-10-08T04:00Z", "2018-10-08"}, {"date", "2018-10-08 09:30", "!use the type datetime"}, {"date", "2018-10", "!use the type month"},
		{"minute", "9:30", "09:30"}, {"minute", "09:30:01", "!use the type second"}, {"second", "09:30:01.5", "!use the type time"},
		{"time", "09:30:01.5", "09:30:01.500"}, {"time", "09:30:01.0005", "!use the type nanotime"}, {"time", "2018-10-08 09:30", "!has a date"}, {"time", "24:00", "!midnight"},
		{"nanotime", "09:30:01.0000000010", "09:30:01.000000001"}, {"nanotime", "09:30:01.0000000001", "!finer than a nanosecond"},
		{"datetime", "2018-10-08", "2018-10-08T00:00:00-04:00"}, {"datetime", "2018-11-04 01:30", "2018-11-04T01:30:00-04:00"}, {"datetime", "2018-03-11 02:30", "!does not exist"},
		{"datetime", "1800-01-01 00:00", "1800-01-01T00:00:00-04:56:02"}, {"timestamp", "09:30", "!has no date"}, {"timestamp", "soon", "!such as 2018-10-08T09:30:00.000"},
		{"nanotimestamp", "2300-01-01", "!outside the years"},
		{"bool", "Yes", "true"}, {"bool", "F", "false"}, {"char", "'é'", "é"}, {"char", "", "!one character"}, {"double", "nan", ""}, {"double", "1e21", "1e+21"},
		{"int", "505.00", "505"}, {"int", "3e9", "!use the type long"}, {"long", "0.5", "!use the type double"},
		{"list(string)", `[a, "b,c","null",null,""]`, `[a,"b,c","null",null,""]`}, {"list(list(int))", "[[1, 2],[],null]", "[[1,2],[],null]"},
		{"tuple(a int, b tuple(c string, d list(int)))", `1,"x,""[1,2]"""`, `1,"x,""[1,2]"""`},
		{"tuple(a int, b int)", "1", "!has 1 of the 2"}, {"tuple(a int)", "1,2", "!more than the 1"}, {"list(string)", `["a]`, "!not closed"},
	} {
		v, err := text.Parse(fieldOf(t, test[0]), []byte(test[1]))
		outcome(t, text, test[:2], v, err, test[2])
	}
}

func TestInstantsPrintAsPackageTimeDoesAndReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, suffix := range map[string]string{"UTC": "", "Europe/London": "-07:00", "Australia/Lord_Howe": "-07:00"} {
		loc := zone(t, name)
		text, at := NewText(loc), time.Date(1960, 1, 1, 0, 0, 0, 0, loc)
		for range 10_000 {
			at = at.Add(time.Duration(random.Int64N(1 << random.IntN(53))))
			for _, c := range []struct {
				typ      Type
				ticks    int64
				fraction string
			}{{DateTime, at.Unix(), ""}, {Timestamp, at.UnixMilli(), ".000"}, {NanoTimestamp, at.UnixNano(), ".000000000"}} {
				got := text.AppendInt(nil, c.typ, c.ticks)
				back, _, err := text.ParseTime(c.typ, got)
				if want := at.Format("2006-01-02T15:04:05" + c.fraction + suffix); string(got) != want || back != c.ticks || err != nil {
					t.Fatalf("%d prints as %s, want %s, and reads back as %d, %v", c.ticks, got, want, back, err)
				}
			}
		}
	}
}

func TestValueOf(t *testing.T) {
	text, at := NewText(nil), time.Date(2018, 10, 8, 9, 30, 0, 5e6, time.UTC)
	for _, test := range []struct {
		typ   string
		value any
		want  string
	}{
		{"int", nil, ""}, {"int", uint8(7), "7"}, {"int", int64(1) << 31, "!does not fit"}, {"long", uint64(math.MaxUint64), "!does not fit"}, {"long", 1.5, "!does not fit"},
		{"double", 3, "3"}, {"double", int64(1)<<53 + 1, "!does not fit"}, {"double", math.NaN(), ""}, {"double", math.Inf(1), "!does not fit"}, {"bool", true, "true"}, {"char", 'x', "x"},
		{"symbol", Value{Type: String, Text: "a"}, "a"}, {"timestamp", at, "2018-10-08T09:30:00.005"}, {"datetime", at, "!use the type timestamp"},
		{"second", 90 * time.Minute, "01:30:00"}, {"date", 1, "1970-01-02"}, {"list(double)", []float64{1, 2.5}, "[1,2.5]"}, {"tuple(a int, b string)", []any{1, "x,y"}, `1,"x,y"`},
	} {
		v, err := text.ValueOf(fieldOf(t, test.typ), test.value)
		outcome(t, text, test, v, err, test.want)
	}
}

func TestSchemas(t *testing.T) {
	const text = "t timestamp, book list(tuple(Bid double, ask double)), bid int"
	s := MustParseSchema(strings.Replace(text, "timestamp", " TimeStamp ", 1))
	if s.String() != text || s.Index("BID") != 2 || s.Index("x") != -1 || !s.Equal(MustParseSchema(strings.ToUpper(text))) {
		t.Errorf("read as %s", s)
	}
	for text, want := range map[string]string{"a": "needs a name and a type", "a doubel": `did you mean "double"`, "a list": "nested types", "a int(": "nested types",
		"a " + strings.Repeat("list(", 99) + "int" + strings.Repeat(")", 99): "nest more than"} {
		if _, err := ParseSchema(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", text, err, want)
		}
	}
}

// What is printed reads back the same.
func FuzzText(f *testing.F) {
	schema := MustParseSchema("a list(string), b list(list(char)), c tuple(x string, y list(double)), d timestamp, e nanotime, f month, g list(tuple(x string))")
	for _, text := range []string{`[a,"b""",null]`, "[[a],[',']]", `x,"[1,2]"`, "2018-10-08 09:30+01", "09:30:00.5"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, input string) {
		text := NewText(nil)
		for _, field := range schema {
			v, err := text.Parse(field, []byte(input))
			if err != nil || field.Type.IsTemporal() && (v.Time().Year() < 0 || v.Time().Year() > 9999) {
				continue
			}
			if again, err := text.Parse(field, text.AppendValue(nil, v)); err != nil || again != v {
				t.Errorf("as a %s, %q is %q, which reads back as %q, %v", field.TypeName(), input, v, again, err)
			}
		}
	})
}
