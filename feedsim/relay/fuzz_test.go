package relay

import (
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/codec"
)

// FuzzMessages reads any description and records, with checksums that are right for them.
func FuzzMessages(f *testing.F) {
	_, description, _ := codec.Open("feed", version, (&Description{Tables: tables, Partitions: 2, Scouts: []string{"s"}}).encode())
	f.Add(description, []byte{0, 0, 2, 0, 2, 'A', 0, 4, 2, 2, 2}, note{state: open}.String())
	f.Fuzz(func(t *testing.T, description, records []byte, text string) {
		_, _ = parseNote(text)
		d, err := decodeDescription(codec.Seal("feed", version, description))
		if err != nil {
			return
		}
		r := reader{description: d, routes: Routes{make([]int, len(d.Tables)), make([]tuple.Sink, len(d.Scouts))}}
		p, n := r.sparePage(), note{state: open}
		if n.add(1, records); r.decode(p, n, records) != nil {
			return
		}
		for _, b := range p.batches {
			for i := range b.Columns {
				if b.Columns[i].Len() != b.Len() {
					t.Errorf("column %d has %d of %d rows", i, b.Columns[i].Len(), b.Len())
				}
			}
		}
	})
}

// FuzzAddress puts any text around a password, which must never show.
func FuzzAddress(f *testing.F) {
	f.Add("", "", "host:1/s?tls=true")
	f.Add("1/s?", "=", "host/s")
	f.Fuzz(func(t *testing.T, before, after, rest string) {
		const secret = "hunter2"
		a, err := ParseAddress("nats://me:"+before+secret+after+"@"+rest, "")
		var shown string
		if err != nil {
			shown = err.Error()
		} else {
			shown = a.String()
		}
		if strings.Contains(shown, secret) && !strings.Contains(rest, "hunter") && !strings.Contains(rest, "%") {
			t.Error(shown)
		}
	})
}
