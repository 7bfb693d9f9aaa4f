package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// BenchmarkWorkers replays 4 million trades of 500 symbols through a new cluster,
// with the feeder and the workers all running at once. Where they share few cores,
// the processor time of each tells more than the rate of all.
func BenchmarkWorkers(b *testing.B) {
	const rows = 4_000_000
	trades := filepath.Join(b.TempDir(), "trades.csv")
	text := []byte("time,sym,price,size\n")
	for i := range rows {
		text = opening.Add(time.Duration(i)*time.Millisecond/4).AppendFormat(text, "2006-01-02T15:04:05.000")
		text = fmt.Appendf(text, ",S%03d,%d.%02d,%d\n", i*7919%500, 100+i%7, i%100, 1+i%900)
	}
	if err := os.WriteFile(trades, text, 0o666); err != nil {
		b.Fatal(err)
	}
	for _, workers := range []int{0, 1, 2, 4, 8} { // 0 is a single process
		b.Run(fmt.Sprint(workers), func(b *testing.B) {
			var wall, feeder, busiest, servers time.Duration
			for range b.N {
				s, err := newStage(b.Context())
				if err != nil {
					b.Fatal(err)
				}
				first := "feed.yaml"
				if workers == 0 {
					first = "single.yaml"
				}
				text, _ := scenarios.ReadFile(first)
				edited := strings.NewReplacer(`"-"`, "'"+trades+"'", "partitions: 2", fmt.Sprint("partitions: ", workers)).Replace(string(text))
				err = os.WriteFile(filepath.Join(s.dir, first), []byte(edited), 0o666)
				began, longest := time.Now(), time.Duration(0)
				s.run(nil, "", first)
				for i := range workers {
					s.run(nil, fmt.Sprint(i), "worker.yaml")
				}
				for i, p := range s.processes {
					if err = errors.Join(err, p.wait()); i == 0 {
						feeder += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
					} else {
						longest = max(longest, p.ProcessState.UserTime()+p.ProcessState.SystemTime())
					}
				}
				wall, busiest = wall+time.Since(began), busiest+longest
				if s.close(); err != nil {
					b.Fatal(err)
				}
				servers += s.cluster.processorTime()
			}
			all := float64(rows * b.N)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(all/1e6/wall.Seconds(), "Mrows/s")
			b.ReportMetric(float64(feeder)/all, "feeder-ns/row")
			b.ReportMetric(float64(busiest)/all, "worker-ns/row")
			b.ReportMetric(float64(servers)/all, "servers-ns/row")
		})
	}
}
