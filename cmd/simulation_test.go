package cmd

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// An invocation is a command line, and what must come of it.
type invocation struct {
	args   string // split at spaces; an underscore is a space within one
	stdin  string
	code   int
	stdout string // all of it
	stderr string // a part of it
}

func invoke(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, messages strings.Builder
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	root.SetErr(&messages)
	return execute(t.Context(), root), out.String(), messages.String()
}

// invokeAll runs command lines in a new folder that holds some files.
func invokeAll(t *testing.T, files map[string]string, list []invocation) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range list {
		args := strings.Fields(want.args)
		for i := range args {
			args[i] = strings.ReplaceAll(args[i], "_", " ")
		}
		code, stdout, stderr := invoke(t, want.stdin, args...)
		if code != want.code || stdout != want.stdout || !strings.Contains(stderr, want.stderr) {
			t.Errorf("%s: got exit %d and\n%s%s\nwant exit %d and\n%s%s", want.args, code, stdout, stderr, want.code, want.stdout, want.stderr)
		}
	}
}

// oneStream returns a simulation whose options start on line 2, and whose fields on line 3.
func oneStream(options, source, fields string) string {
	return "<Simulation><SimStreams Name=\"In\">\n<ProcessingOptions " + options + "><DataSource " + source + "/></ProcessingOptions><Schema>\n" +
		fields + "</Schema></SimStreams></Simulation>"
}

func TestRunSimulation(t *testing.T) {
	const (
		file   = `DataGenerationMethod="DataFile" DataRatePerSecond="2" `
		number = `<Fields Name="n" DataTypeName="int"/>`
		stamp  = `<Fields Name="t" DataTypeName="timestamp"/>`
		run    = "run --as-fast-as-possible "
	)
	invokeAll(t, map[string]string{
		"a.csv":      "1,2024-01-02 09:30:00.250-0500\nnull,null\n3,2024-07-02 09:30:00\n",
		"day=2.csv":  "7,null\n",
		"stray.csv":  "1,null\n\"2\"x,null\n3,null\n",
		"a.sbfs":     oneStream(file, `DataSourceURI="a.csv"`, number+stamp),
		"loop.sbfs":  oneStream(file+`LoopOnTupleBuffer="true" PrefillTupleBuffer="true" MaxTuples="5"`, `DataSourceURI="a.csv"`, number),
		"away.sbfs":  oneStream(file, `DataSourceURI="C:\feeds\b.csv"`, number),
		"odd.sbfs":   oneStream(file, `DataSourceURI="a.csv" Delimiter="9"`, number),
		"wrong.sbfs": oneStream(`DataGenerationMethod="Custom"`, "", `<Fields Name="n" DataTypeName="int"><Distribution GenerationMethod="Constant" ConstantValue="x"/></Fields>`),
	}, []invocation{
		{args: run + "a.sbfs --offsets", stdout: "offset,n,t\n0,1,2024-01-02T14:30:00.250\n0.5,,\n1,3,2024-07-02T09:30:00.000\n"},
		{args: run + "a.sbfs --zone America/Chicago --output-format streambase -b 0 -s In",
			stdout: "1,2024-01-02 08:30:00.250-0600\nnull,null\n3,2024-07-02 09:30:00.000-0500\n"},
		{args: run + "a.sbfs --max-time 0.25 --prefill-tuple-buffer", stdout: "n,t\n1,2024-01-02T14:30:00.250\n"},
		{args: run + "loop.sbfs --output-format streambase", stdout: "1\nnull\n3\n1\nnull\n"},
		{args: run + "loop.sbfs --output-format streambase --tuple-buffer-size 2", stdout: "1\nnull\n1\nnull\n1\n"},
		{args: run + "away.sbfs", code: exitData, stderr: "name another with --data-file In=FILE"},
		{args: run + "away.sbfs --data-file day=2.csv", stdout: "n\n7\n"},
		{args: run + "away.sbfs --data-file In=-", stdin: "8\n", stdout: "n\n8\n"},
		{args: run + "away.sbfs --data-file In=-", stdin: "8\nx\n", code: exitData, stdout: "n\n8\n", stderr: "stdin:2:"},
		{args: run + "away.sbfs --data-file Inn=a.csv", code: exitUsage, stderr: `did you mean "In"?`},
		{args: run + "away.sbfs --data-file stray.csv", stdout: "n\n1\n3\n", stderr: "1 rejected"},
		{args: run + "odd.sbfs", code: exitUsage, stderr: "unknown setting Delimiter of DataSource: run `tickreplay convert`, and in the scenario set the stream's delimiter"},
		{args: run + "wrong.sbfs", code: exitUsage, stderr: `wrong.sbfs:3:1: "x"`},
		{args: run + "none.sbfs", code: exitUsage, stderr: "no such simulation"},
		{args: "run -p 9900 a.sbfs", code: exitUsage, stderr: "--output-format streambase | sbc -p PORT enqueue"},
		{args: "run -u sb://name", code: exitUsage, stderr: "| sbc -u URI enqueue"},
		{args: "run -a a.sbfs", code: exitUsage, stderr: "-a is a flag of sbfeedsim"},
		{args: "convert loop.sbfs -o loop.yaml"},
		{args: run + "loop.yaml --max-tuples 1", stdout: "n\n1\n"},
		{args: "convert a.sbfs -o loop.yaml", code: exitUsage, stderr: "exists already"},
		{args: "convert odd.sbfs -o odd.yaml", code: exitUsage, stderr: "unknown setting Delimiter"},
		{args: run + "odd.yaml --max-tuples 1", stdout: "n\n1\n"},
	})
}

func TestSampleSimulation(t *testing.T) {
	want, err := os.ReadFile("../samples/streambase/synchronized.expected.csv")
	code, got, stderr := invoke(t, "", "run", "../samples/streambase/synchronized.sbfs", "-x", "max", "--offsets")
	if err != nil || code != 0 || got != string(want) {
		t.Errorf("%v: got exit %d and\n%s%s", err, code, got, stderr)
	}
}

func TestPublicSimulationsRunAsTheirScenariosDo(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/cases/sbfs/*/*.sbfs")
	if len(paths) == 0 {
		t.Skip("the public simulations are not in ../shared/cases/sbfs")
	}
	refused := map[string]string{"07": "cannot read the data file", "20": "has no stream"}
	replay := func(path string) (int, string, string) {
		return invoke(t, "", "run", path, "-x", "max", "--offsets", "--max-tuples", "2000")
	}
	for _, path := range paths {
		code, direct, stderr := replay(path)
		if reason, ok := refused[filepath.Base(filepath.Dir(path))[:2]]; ok {
			if code == 0 || !strings.Contains(stderr, reason) {
				t.Errorf("%s: got exit %d and %s", path, code, stderr)
			}
			continue
		}
		if code != 0 || strings.Count(direct, "\n") < 2 {
			t.Errorf("%s: got exit %d, %d bytes and %s", path, code, len(direct), stderr)
		}
		converted := filepath.Join(t.TempDir(), "converted.yaml")
		_, text, _ := invoke(t, "", "convert", path)
		if err := os.WriteFile(converted, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if code, again, stderr := replay(converted); code != 0 || again != direct {
			t.Errorf("%s: its scenario gives other bytes, with exit %d and %s", path, code, stderr)
		}
	}
}
