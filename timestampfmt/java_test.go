package timestampfmt

import (
	"math/big"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tickreplay/tickreplay/internal/civil"
)

// eachRow calls f with the cells of each row, but the first, of the matching tables.
func eachRow(t testing.TB, glob string, f func(cells []string)) {
	t.Helper()
	paths, err := filepath.Glob(glob)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no table matches %s: %v", glob, err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		_, rows, _ := strings.Cut(string(data), "\n")
		for row := range strings.Lines(rows) {
			f(strings.Split(strings.TrimRight(row, "\r\n"), "\t"))
		}
	}
}

var loadedZones = map[string]*time.Location{}

func mustZone(t testing.TB, name string) *time.Location {
	t.Helper()
	if loadedZones[name] == nil {
		loc, err := civil.LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		loadedZones[name] = loc
	}
	return loadedZones[name]
}

func mustCompile(t testing.TB, pattern string, d Dialect) *Pattern {
	t.Helper()
	p, err := Compile(pattern, d)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// epochNanos parses a text into the form that the tables have.
func epochNanos(pattern string, d Dialect, zone *time.Location, text string) (string, error) {
	p, err := Compile(pattern, d)
	if err != nil {
		return "error", err
	}
	got, err := p.Parse(text, zone)
	if err != nil {
		return "error", err
	}
	n := big.NewInt(got.Unix())
	return n.Mul(n, big.NewInt(1e9)).Add(n, big.NewInt(int64(got.Nanosecond()))).String(), nil
}

func TestParseAgreesWithJava(t *testing.T) {
	eachRow(t, "testdata/parse*.tsv", func(c []string) {
		for d, want := range c[3:] {
			if got, err := epochNanos(c[0], Dialect(d), mustZone(t, c[1]), c[2]); got != want && want != "-" {
				t.Errorf("%q in %s, dialect %d: %q is %s, want %s (%v)", c[0], c[1], d, c[2], got, want, err)
			}
		}
	})
}

func TestFormatAgreesWithJava(t *testing.T) {
	eachRow(t, "testdata/format*.tsv", func(c []string) {
		millis, err := strconv.ParseInt(c[2], 10, 64)
		if err != nil {
			t.Fatal(err)
		}
		if got := mustCompile(t, c[0], Java).Format(time.UnixMilli(millis).In(mustZone(t, c[1]))); got != c[3] {
			t.Errorf("%q in %s: %d is %q, want %q", c[0], c[1], millis, got, c[3])
		}
	})
}
