package cmd

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/tickreplay/tickreplay/internal/localnats"
)

func TestExplainTakesADataFile(t *testing.T) {
	invokeAll(t, map[string]string{"in.csv": "time,sym,price\n09:30:00,A,1.5\n09:31:00,B,7\n09:34:00,A,2.5\n09:35:00,A,3\n"}, nil)
	code, stdout, stderr := invoke(t, "", strings.Fields("explain in.csv --window 5m --at 09:35 --key A")...)
	if code != 0 || !strings.Contains(stdout, "2 rows used") || !strings.Contains(stdout, "in.csv:4") || strings.Contains(stdout, "in.csv:3") {
		t.Errorf("got exit %d and\n%s%s", code, stdout, stderr)
	}
}

func TestExplainSaysThatASimulationHasNoEngine(t *testing.T) {
	code, _, stderr := invoke(t, "", "explain", "../samples/streambase/synchronized.sbfs")
	if code != exitUsage || !strings.Contains(stderr, "has no engine") {
		t.Errorf("got exit %d and %s", code, stderr)
	}
}

// An interrupter ends a command once it has printed some text.
type interrupter struct {
	text      string
	interrupt func()
}

func (i interrupter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), i.text) {
		i.interrupt()
	}
	return len(p), nil
}

func TestARehearsalSaysThatItWaitsForAFeed(t *testing.T) {
	s, err := localnats.Start(t.TempDir(), &server.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	stream := "streams: {name: in, nats: '" + s.ClientURL() + "/feed'"
	const rest = "}\nengines: {name: e, kind: timeseries, input: in, timeColumn: t, windowSize: 1s, step: 1s, metrics: count(t)}\noutputs: {from: e, expect: e.csv}"
	invokeAll(t, map[string]string{"bare.yaml": stream + rest, "typed.yaml": stream + ", fields: {name: t, type: time}" + rest, "e.csv": "t,count_t\n"}, nil)
	for _, args := range []string{"test bare.yaml", "test typed.yaml", "explain bare.yaml --at 09:30", "explain typed.yaml --at 09:30"} {
		ctx, interrupt := context.WithCancel(t.Context())
		root := newRoot()
		root.SetArgs(strings.Fields(args))
		root.SetOut(io.Discard)
		root.SetErr(interrupter{"waiting for a run to send its feed", interrupt})
		if code := execute(ctx, root); code != exitInterrupted {
			t.Errorf("%s: got exit %d, want it to wait until it is interrupted", args, code)
		}
		interrupt()
	}
}
