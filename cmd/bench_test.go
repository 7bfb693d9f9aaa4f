package cmd

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/cmd/internal/bench"
)

func TestBench(t *testing.T) {
	const baseline = `{"version": 1, "mode": "throughput", "rows": [{"buffer": 0, "peakMB": 1e6, "tuplesPerSecond": `
	invokeAll(t, map[string]string{
		"in.csv":     "t,n\n" + strings.Repeat("1,22\n", 999) + "2,33\n",
		"out.csv":    "precious",
		"s.yaml":     checked("", "outputs: [{from: in, to: out.csv}, {from: in, to: new.csv}]"),
		"flat.yaml":  "streams: {name: in, file: in.csv}",
		"stdin.yaml": "streams: {name: in, file: '-'}",
		"fast.json":  baseline + "1e15}]}",
		"slow.json":  baseline + "1e-9}]}",
	}, []invocation{
		{args: "bench stdin.yaml", code: 2, stderr: "stdin can be read once"},
		{args: "bench flat.yaml --p99 1ms", code: 2, stderr: "no stream has a pace"},
		{args: "bench s.yaml --save out.csv", code: 2, stderr: "--save takes a new file"},
		{args: "bench s.yaml --save new.csv", code: 2, stderr: "already read or written"},
		{args: "bench s.yaml --baseline fast.json -x 2", code: 2, stderr: "it measures throughput, and this run would measure lateness at --speed 2"},
		{args: "bench s.yaml --baseline fast.json -b 7", code: 2, stderr: "none of this run's buffers"},
	})
	measure := func(args string, wantCode int) (r bench.Result) {
		code, stdout, stderr := invoke(t, "", strings.Fields("bench s.yaml --runs 1 --output-format json "+args)...)
		if err := json.Unmarshal([]byte(stdout), &r); err != nil || code != wantCode {
			t.Fatalf("%s: got exit %d and\n%s%s", args, code, stdout, stderr)
		}
		return r
	}
	// Each row has 5 bytes, and is written to two files with a header of 4.
	r := measure("--save saved.json", 0)
	for _, row := range r.Rows {
		if in, out := row.MBIn*1e6/row.Rate, row.MBOut*1e6/row.Rate; row.Tuples != 1000 || row.Timed != 2000 || math.Abs(in-5) > 0.01 || math.Abs(out-10.008) > 0.001 {
			t.Errorf("%v: got %d tuples, %d timed, of %v bytes in and %v out", row.Setup, row.Tuples, row.Timed, in, out)
		}
	}
	if len(r.Rows) != 6 || !mayHoldResult("saved.json") {
		t.Errorf("got %d setups, or no saved result", len(r.Rows))
	}
	measure("-b 0 --prefill=false --baseline fast.json", exitDiffers)
	measure("-b 0 --prefill=false --baseline slow.json", 0)
	if paced := measure("-b 0 --prefill -x 1000 --duration 1m", 0); paced.Delay != "lateness" || paced.Rows[0].Timed != 1000 {
		t.Errorf("paced: got %+v", paced)
	}
	measure("-b 0 --prefill --loop --duration 100ms", 0) // which has no end of its own
	_, missing := os.Stat("new.csv")
	if kept, _ := os.ReadFile("out.csv"); string(kept) != "precious" || missing == nil {
		t.Error("bench wrote to an output")
	}
}
