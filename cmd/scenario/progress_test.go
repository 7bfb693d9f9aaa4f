package scenario

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/feedsim"
)

func TestProgressGoesByWhatWasSent(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in.csv", []byte("n\n"+strings.Repeat("12345\n", 1000)), 0o666); err != nil {
		t.Fatal(err)
	}
	// Each run is asked how far it was after 250 tuples and 25 seconds.
	then := feedsim.Stats{Streams: []feedsim.StreamStats{{Name: "in", Read: 250, Sent: 250}}, Now: 25e9}
	for rest, want := range map[string]float64{
		"file: in.csv}":                             0.25,
		"file: in.csv, loop: 2}":                    0.125,
		"file: in.csv, loop: true}\nmaxTuples: 500": 0.5,
		"file: in.csv}\nmaxTime: 40":                0.625,
		"generate: 2500, fields: []}":               0.1,
		"file: '-'}":                                -1,
	} {
		s, err := Parse("s.yaml", []byte("speed: max\nstreams: {name: in, pace: {rate: 10}, "+rest))
		if err != nil {
			t.Fatal(err)
		}
		run, err := s.Build(t.Context(), Options{Stdin: strings.NewReader("n\n1\n")})
		if err == nil {
			err = run.Run(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := run.Progress(then); math.Abs(got-want) > 0.002 {
			t.Errorf("%s: got %v, want %v", rest, got, want)
		}
	}
}
