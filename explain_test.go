package main

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// Each row has a bit of its own, so a window's sum names its rows. For a result
// that is taken out of the expected file, the command that test prints must run
// as it stands and list just those rows.
func TestThePrintedCommandExplainsTheRow(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash to run the printed commands")
	}
	keys := []string{"", "-it's $a, \"b\"", "tab\tbed é"}
	for name, settings := range map[string]string{
		"sliding":   "kind: timeseries, windowSize: 3m, closed: right",
		"starts":    "kind: timeseries, windowSize: 2m, useWindowStartTime: true, acceptedDelay: 30s",
		"subWindow": "kind: timeseries, windowSize: 1m, subWindow: [10s, 50s], forceTriggerTime: 0",
		"sessions":  `kind: daily, windowSize: 2m, sessionBegin: ["01:52:00", "01:57:00"], sessionEnd: ["01:55:30", "03:00:00"]`,
		"cast":      "kind: timeseries, windowSize: 1m, outputTable: [{name: t, type: time}, {name: k, type: string}, {name: o, type: long}, {name: s, type: long}]",
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			random := rand.New(rand.NewPCG(1, 2))
			rows := [][]string{{"time", "sym", "one", "bit"}}
			for i := range 60 { // across the end of summer time
				rows = append(rows, []string{fmt.Sprint(1730613000 + 13*i + random.IntN(40)), keys[random.IntN(3)], "1", fmt.Sprint(int64(1) << i)})
			}
			writeCSV(t, "in.csv", rows)
			scenario := `{zone: America/New_York, flush: true, outputs: {from: e, expect: e.csv},
 streams: {name: s, file: in.csv, fields: [{name: time, type: datetime, unit: s}, {name: sym, type: symbol}, {name: one, type: int}, {name: bit, type: long}]},
 engines: {name: e, input: s, timeColumn: time, keyColumn: [sym, one], step: 1m, metrics: sum(bit), ` + settings + `}}`
			if err := os.WriteFile("my test.yaml", []byte(scenario), 0o666); err != nil {
				t.Fatal(err)
			}
			bash("tickreplay test --update .")
			text, _ := os.ReadFile("e.csv")
			results, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
			if err != nil || len(results) < 12 {
				t.Fatalf("there are %d results: %v", len(results), err)
			}
			for i := 1; i < len(results); i += 4 {
				writeCSV(t, "e.csv", results[:i])
				line := regexp.MustCompile(`tickreplay explain .*`).FindString(bash("tickreplay test ."))
				answer := bash(line + " --rows 0")
				_, used, _ := strings.Cut(answer, " used:\n")
				used, _, _ = strings.Cut(used, " dropped:\n")
				var sum int64
				for _, place := range regexp.MustCompile(`in\.csv:(\d+)`).FindAllStringSubmatch(used, -1) {
					n, _ := strconv.Atoi(place[1])
					sum += 1 << (n - 2)
				}
				if fmt.Sprint(sum) != results[i][3] || !regexp.MustCompile(fmt.Sprintf(`\n +%d .* %d\n`, i, sum)).MatchString(answer) {
					t.Errorf("for the result %q, %s lists rows that sum to %d:\n%s", results[i], line, sum, answer)
				}
			}
		})
	}
}

func bash(line string) string {
	printed, _ := exec.Command("bash", "-c", line).CombinedOutput() // the caller checks the text
	return string(printed)
}

func writeCSV(t *testing.T, path string, rows [][]string) {
	t.Helper()
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(rows)
	if err := os.WriteFile(path, []byte(text.String()), 0o666); err != nil {
		t.Fatal(err)
	}
}
