package output

import (
	"io"
	"net"
	"os"
	"testing"
)

// BenchmarkEncode gives the time for one row, in long runs and as a merge hands them over.
func BenchmarkEncode(b *testing.B) {
	rows := trades(1 << 14)
	for _, c := range []struct {
		name        string
		format      Format
		tables, run int
	}{{"csv", CSV, 1, 1024}, {"jsonl", JSONLines, 1, 1024}, {"merge", CSV, 2, 2}} {
		b.Run(c.name, func(b *testing.B) {
			out := must(New(io.Discard, tablesOf(rows, rows)[:c.tables], Options{Format: c.format, Buffer: 1000}))
			check(b, out.Start(0))
			this, other := out.Table(0), out.Table(c.tables-1)
			for n := 0; n < b.N; n, this, other = n+c.run, other, this {
				lo := n & (1<<14 - 1)
				if err := this.Write(rows, lo, lo+c.run); err != nil {
					b.Fatal(err)
				}
			}
			check(b, out.Close())
		})
	}
}

// BenchmarkUnbuffered sets one write for each tuple beside a bare loop of writes.
func BenchmarkUnbuffered(b *testing.B) {
	rows, line := trades(1<<14), []byte("2024-01-02T09:30:00.000,S123,123.45,100\n")
	r, pipe, err := os.Pipe()
	check(b, err)
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	conn := must(net.Dial("tcp", listener.Addr().String()))
	for _, c := range []struct {
		name string
		r    io.ReadCloser
		w    io.WriteCloser
	}{{"pipe", r, pipe}, {"tcp", must(listener.Accept()), conn}} {
		go func() { must(io.Copy(io.Discard, c.r)); _ = c.r.Close() }()
		b.Run(c.name+"/bare", func(b *testing.B) {
			for b.Loop() {
				must(c.w.Write(line))
			}
		})
		b.Run(c.name+"/output", func(b *testing.B) {
			out := must(New(c.w, tablesOf(rows), Options{}))
			check(b, out.Start(0))
			sink := out.Table(0)
			for n := 0; b.Loop(); n = (n + 1) % rows.Len() {
				if err := sink.Write(rows, n, n+1); err != nil {
					b.Fatal(err)
				}
			}
		})
		check(b, c.w.Close())
	}
	check(b, listener.Close())
}
