package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// capture returns the path of a real capture. They are other people's, and so are not in the repository.
func capture(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "shared", "cases", "market", "data", name))
	if _, missing := os.Stat(path); err != nil || missing != nil {
		t.Skipf("there is no %s", path)
	}
	return filepath.ToSlash(path)
}

func printed(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "tickreplay", args...)
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("tickreplay %s: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

func records(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// replayed runs the text of a scenario, and returns its output with the header.
func replayed(t *testing.T, scenario string) [][]string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(scenario), 0o644); err != nil {
		t.Fatal(err)
	}
	return records(t, printed(t, "run", "--speed", "max", path))
}

// The counts and times are those of wc, head and tail, with epochs converted by date.
func TestCapturesReplayWholeAfterInit(t *testing.T) {
	for _, c := range []struct {
		file         string
		rows, column int
		first, last  string
	}{
		{"bitstamp_btcusd_trades.csv", 5000, 0, "2011-09-13T13:53:36.000", "2012-04-23T23:57:57.000"},
		{"ctp_cf705_gbk.csv", 91, 1, "11:27:59.500", "11:29:59.000"},
		{"databento_arl_mbo.csv", 3084, 0, "2025-07-17T07:05:09.035793433", "2025-07-17T16:21:13.046254420"},
		{"databento_trades_raw_ns.csv", 2, 0, "2020-12-27T23:00:00.040001672", "2020-12-27T23:00:00.056014650"},
		{"dolphindb_taq_quotes.csv", 4999, 1, "2022-02-20T06:24:34.000", "2022-02-20T09:48:04.000"},
		{"finam_sber_ticks.csv", 4999, 2, "2016-10-27T09:59:43.000", "2016-10-27T11:04:20.000"},
		{"lean_ibm_20131007_quote.csv", 5000, 0, "2013-10-07T04:00:00.054", "2013-10-07T09:41:44.314"},
		{"lean_ibm_20131007_trade.csv", 5000, 0, "2013-10-07T04:00:30.270", "2013-10-07T10:12:46.915"},
		{"lobster_derived_ns_trades.csv", 4999, 0, "2012-06-21T09:30:00.017460000", "2012-06-21T12:30:52.024232000"},
		{"ninjatrader_spy_minute.csv", 5000, 0, "2011-03-01T09:01:00.000", "2011-03-09T20:28:00.000"},
		{"yahoo_spy_daily.csv", 252, 0, "2011-01-03", "2011-12-30"},
	} {
		t.Run(c.file, func(t *testing.T) {
			args := []string{"init", capture(t, c.file)}
			if strings.Contains(c.file, "gbk") {
				args = append(args, "--encoding", "gbk")
			}
			rows := replayed(t, printed(t, args...))[1:]
			if first, last := rows[0][c.column], rows[len(rows)-1][c.column]; len(rows) != c.rows || first != c.first || last != c.last {
				t.Errorf("%d rows from %s to %s, want %d from %s to %s", len(rows), first, last, c.rows, c.first, c.last)
			}
			if bars := replayed(t, printed(t, append(args, "--bars")...)); len(bars) < 2 || !slices.Contains(bars[0], "close") {
				t.Errorf("the bars are %q", bars)
			}
		})
	}
}

// ibm returns a pattern for one of the IBM captures that takes the day from its name, and the capture's first five columns.
func ibm(t *testing.T, kind string) (pattern string, rows [][5]int) {
	path := capture(t, "lean_ibm_20131007_"+kind+".csv")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, cells := range records(t, string(text)) {
		var row [5]int
		for i := range row {
			row[i], _ = strconv.Atoi(cells[i]) // a trade's exchange is no number, and is not used
		}
		rows = append(rows, row)
	}
	return strings.Replace(path, "ibm_20131007", "ibm_{day}", 1), rows
}

func TestIBMTradesGiveBarsInDollarsAndNewYorkTime(t *testing.T) {
	pattern, trades := ibm(t, "trade")
	got := replayed(t, `
zone: America/New_York
flush: true
streams:
  - name: trades
    file: "`+pattern+`"
    header: false
    fields:
      - {name: time, type: timestamp, unit: ms, date: "{day}"}
      - {name: price, type: double, scale: 4}
      - {name: size, type: long}
    pace: {field: time}
engines:
  - {name: bars, kind: timeseries, input: trades, timeColumn: time, windowSize: 1m, step: 1m,
     metrics: [first(price), max(price), min(price), last(price), sum(size)]}
`)[1:]
	dollars := func(price int) string {
		return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%04d", price/10_000, price%10_000), "0"), ".")
	}
	var want [][]string
	for len(trades) > 0 {
		end, size := trades[0][0]/60_000+1, 0
		var prices []int
		for ; len(trades) > 0 && trades[0][0] < end*60_000; trades = trades[1:] {
			prices, size = append(prices, trades[0][1]), size+trades[0][2]
		}
		want = append(want, []string{fmt.Sprintf("2013-10-07T%02d:%02d:00.000-04:00", end/60, end%60),
			dollars(prices[0]), dollars(slices.Max(prices)), dollars(slices.Min(prices)), dollars(prices[len(prices)-1]), strconv.Itoa(size)})
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOneSidedIBMQuotesGiveAnAverageSpread(t *testing.T) {
	pattern, quotes := ibm(t, "quote")
	got := replayed(t, `
flush: true
streams:
  - name: quotes
    file: "`+pattern+`"
    header: false
    fields:
      - {name: time, type: timestamp, unit: ms, date: "{day}"}
      - {name: bid, type: double, column: 2, scale: 4, nullValues: [0]}
      - {name: ask, type: double, column: 4, scale: 4, nullValues: [0]}
      - {name: spread, type: double, expr: ffill(ask) - ffill(bid)}
    pace: {field: time}
engines:
  - {name: spreads, kind: timeseries, input: quotes, timeColumn: time, windowSize: 24h, step: 24h, metrics: [avg(spread)]}
`)
	var bid, ask, sum, n int
	for _, q := range quotes {
		if q[1] != 0 {
			bid = q[1]
		}
		if q[3] != 0 {
			ask = q[3]
		}
		if bid != 0 && ask != 0 {
			sum, n = sum+ask-bid, n+1
		}
	}
	spread, err := strconv.ParseFloat(got[len(got)-1][1], 64)
	if want := float64(sum) / float64(n) / 10_000; len(got) != 2 || err != nil || math.Abs(spread-want) > 1e-9 {
		t.Errorf("got %s, want %v", got, want)
	}
}
