package sbfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
)

// simulation returns one of a single stream. The stream starts on line 2, its options on 3 and its schema on 4.
func simulation(options, schema string) string {
	return `<sbfs:Simulation xmlns:sbfs="http://www.streambase.com/SBFS" xmlns:xmi="http://www.omg.org/XMI" xmi:version="2.0">
<SimStreams Name="In">
` + options + "\n" + schema + "</SimStreams></sbfs:Simulation>"
}

func fromFile(options, source, schema string) string {
	if !strings.Contains(source, "DataSourceURI") {
		source += ` DataSourceURI="a.csv"`
	}
	return simulation(`<ProcessingOptions DataGenerationMethod="DataFile" `+options+`><DataSource `+source+`/></ProcessingOptions>`, schema)
}

func custom(typ, distribution string) string {
	return simulation(`<ProcessingOptions DataGenerationMethod="Custom"/>`,
		`<Schema><Fields Name="x" DataTypeName="`+typ+`">`+distribution+`</Fields><Fields Name="n" DataTypeName="int"/></Schema>`)
}

const (
	byColumn = `DataGenRateMethod="TimestampFromColumn" TimeStampColumn="1" `
	named    = `<Schema ColumnMappingMethod="NAME"><Fields Name="p" DataTypeName="int"><DataSourceMapping DestFieldNum="9" DestFieldName="px"/></Fields></Schema>`
)

var conversions = []struct {
	name, xml, data string
	want, absent    string // in the scenario
	problem         string // the start of the only error or, after "warning ", of the only warning
}{
	{name: "default rate", xml: simulation("", ""), want: "generate: true\n    pace: {rate: 10}\n    fields: []"},
	{name: "bool is left out", xml: simulation("", `<Schema><Fields Name="null"/></Schema>`), want: `{name: "null", type: bool}`},
	{name: "stale rule", xml: strings.Replace(custom("int", `<Distribution GenerationMethod="Uniform"/>`), ` DataGenerationMethod="Custom"`, "", 1), absent: "uniform"},
	{name: "stale source", xml: simulation(`<ProcessingOptions><DataSource Odd="1"/></ProcessingOptions>`, ""), absent: "file:"},
	{name: "loop", xml: fromFile(`LoopOnTupleBuffer="true" MaxTuples="7"`, "", ""), want: "maxTuples: 7\n    loop: true\n    lapTuples: 40000"},
	{name: "no group without a column", xml: fromFile(`TimeSynchronized="true" TimeStampColumn="1"`, "", ""), want: "{rate: 10}", absent: "syncGroup"},
	{name: "a group starts at its first value", xml: fromFile(byColumn+`TimeSynchronized="true"`, `TimestampFormat="HH:mm"`, ""), data: "09:30\n",
		want: "pace: {column: 1, format: \"HH:mm\"}\n    syncGroup"},
	{name: "numbers are seconds", xml: fromFile(byColumn, `TimestampFormat="ss.SSS"`, ""), data: "1.71142369409029\n", want: "pace: {column: 1, start: zero}"},
	{name: "digits too many for seconds", xml: fromFile(byColumn+`UseFirstValueAsStartTime="true"`, `TimestampFormat="yyyyMMddHHmmss"`, ""), data: "20240102093000\n", want: "format: yyyyMMddHHmmss}"},
	{name: "digits that may be a time", xml: fromFile(byColumn+`UseFirstValueAsStartTime="true"`, `TimestampFormat="HHmmss"`, ""), data: "093000\n", want: "{column: 1}", problem: "warning 3:1: column 1 holds plain numbers"},
	{name: "dates from zero", xml: fromFile(byColumn, "", ""), data: "2012-01-01 10:00:00.000-0500\n", want: "start: zero", problem: "warning 3:1: times count from zero"},
	{name: "interval", xml: fromFile("", `QuoteChar="39"`, `<Schema><Fields Name="t" DataTypeName="timestamp"/></Schema>`), data: "'1.5'\n", want: "column: 1, unit: s}"},
	{name: "skip counts the header", xml: fromFile("", `SkipLineCount="1"`, named), data: "px\n1\n", want: "column: px}", absent: "skipLines"},
	{name: "skip comes before the header", xml: fromFile("", `SkipLineCount="1"`, named), data: "title\npx\n1\n", want: "skipLines: 1"},
	{name: "skip passes the header", xml: fromFile("", `SkipLineCount="2"`, named), data: "px\n1\n2\n", absent: "skipLines", problem: "warning 3:"},
	{name: "tuple in one cell", xml: fromFile("", "", `<Schema><Fields Name="q" DataTypeName="tuple"><DataSourceMapping DestFieldNum="2"/><Schema><Fields Name="a"><DataSourceMapping/></Fields></Schema></Fields></Schema>`),
		want: `{name: q, type: "tuple(a bool)", column: 2}`},
	{name: "windows path", xml: fromFile("", `DataSourceURI="C:\feeds\a.csv"`, ""), want: "file: a.csv", problem: "warning 3:"},
	{name: "missing file", xml: fromFile("", `DataSourceURI="data\b.csv"`, ""), want: "file: data/b.csv", problem: "3:53: cannot read the data file"},
	{name: "walk", xml: custom("int", `<Distribution GenerationMethod="Random" MinValue="0.5" MaxValue="4.0E1" StartValue="75"/>`), want: "walk: {start: 40, step: 1, min: 1, max: 40}"},
	{name: "counter of time", xml: custom("timestamp", `<Distribution GenerationMethod="Incremented" MinValue="10" Delta="0.25" Cycle="true"/>`),
		want: `increment: {start: "1970-01-01T00:00:10Z", step: 250ms, min: "1970-01-01T00:00:10Z", max: "1970-01-01T02:46:40Z", cycle: true}`},
	{name: "huge bound", xml: custom("int", `<Distribution GenerationMethod="Uniform" MaxValue="1.0E12"/>`), want: "max: 2147483647}"},
	{name: "stale cases", xml: custom("string", `<Distribution GenerationMethod="Constant" ConstantValue="null"><ConditionalCases/></Distribution>`), want: "{constant: null}"},
	{name: "invented values", xml: custom("string", `<Distribution GenerationMethod="Enumerated" NumRandomEnumValues="2"/>`), want: "choice: [", absent: "choice: []"},
	{name: "catch-all first", xml: custom("string", `<Distribution GenerationMethod="Conditional"><ConditionalCases><FieldDependedOn>n</FieldDependedOn>
<Cases><NamesAndValues Name="n" MatchAnyValue="true"/><Distribution GenerationMethod="Constant"/></Cases>
<Cases><NamesAndValues Name="n" Value="1"/><Distribution GenerationMethod="Constant" ConstantValue="a: #b&#10;"/></Cases></ConditionalCases></Distribution>`),
		want: "{when: {\"n\": 1}, constant: \"a: #b\\n\"},\n          {constant: \"\"}]"},
	{name: "unknown method", xml: custom("double", `<Distribution GenerationMethod="Gauss"/>`), problem: `warning 4:48: GenerationMethod "Gauss"`},
	{name: "unknown name", xml: custom("double", `<Colour/>`), problem: "warning 4:48: unknown setting Colour of Fields"},
	{name: "unknown source setting", xml: fromFile("", `FieldDelimiter="9"`, ""), want: "# To do: set the stream's delimiter",
		problem: "3:53: unknown setting FieldDelimiter of DataSource: run `tickreplay convert`, and in the scenario set the stream's delimiter"},
	{name: "unknown processing", xml: simulation(`<ProcessingOptions DataGenerationMethod="JDBC"/>`, ""), problem: `3:1: unknown DataGenerationMethod "JDBC"`},
	{name: "bad number", xml: simulation(`<ProcessingOptions DataRatePerSecond="NaN"/>`, ""), problem: "3:1: DataRatePerSecond"},
	{name: "no stream", xml: `<Simulation/>`, problem: "1:1: the simulation has no stream"},
	{name: "legacy", xml: `<feed-simulation/>`, problem: "1:1: this is the format of StreamBase 3.5"},
	{name: "not XML", xml: "a,b\n", problem: "1:1: this is not a simulation"},
	{name: "entity", xml: `<!DOCTYPE a [<!ENTITY b "c">]><Simulation Description="&b;"/>`, problem: "1:59: the XML is damaged"},
	{name: "too deep", xml: strings.Repeat("<a>", 1000), problem: "1:301: elements nest"},
	{name: "latin-1", xml: `<?xml version="1.0" encoding="ISO-8859-1"?>` + simulation("", "<Schema><Fields Name=\"\xe9\"/></Schema>"), want: `name: "é"`},
}

func TestConvert(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range conversions {
		if err := os.WriteFile("a.csv", []byte(c.data), 0o666); err != nil {
			t.Fatal(err)
		}
		s, err := Convert(strings.NewReader(c.xml), "s.sbfs", Options{Dir: ".", RequireData: true})
		s = cmp.Or(s, new(Scenario))
		for _, warning := range s.Warnings {
			err = errors.Join(err, fmt.Errorf("warning %w", warning))
		}
		problem := ""
		if err != nil {
			problem = strings.Replace(err.Error(), "s.sbfs:", "", 1)
		}
		if !strings.HasPrefix(problem, c.problem) || (problem == "") != (c.problem == "") || strings.Contains(problem, "\n") {
			t.Errorf("%s: got the problems %q, want %q", c.name, problem, c.problem)
		}
		if text := string(s.Text); !strings.Contains(text, c.want) || c.absent != "" && strings.Contains(text, c.absent) {
			t.Errorf("%s: want %q and no %q in\n%s", c.name, c.want, c.absent, text)
		}
	}
}

func TestUTF16AndSize(t *testing.T) {
	text := `<?xml version="1.0" encoding="UTF-16"?>` + simulation("", "")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if _, err := Convert(strings.NewReader(wide), "s.sbfs", Options{}); err != nil {
		t.Error(err)
	}
	if _, err := Convert(strings.NewReader(text+strings.Repeat(" ", 17<<20)), "s.sbfs", Options{}); err == nil || !strings.Contains(err.Error(), "16 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestPathsAreForTheScenariosFolder(t *testing.T) {
	root := t.TempDir()
	t.Chdir(root)
	for want, o := range map[string]Options{
		"a.csv":         {Dir: "sims"},
		"../sims/a.csv": {Dir: "out"},
		"../b.csv":      {Dir: "sims", Data: map[string]string{"In": "b.csv"}},
		`"-"`:           {Dir: "sims", Data: map[string]string{"": "-"}},
		scalar(filepath.ToSlash(filepath.Join(root, "sims/a.csv"))): {},
	} {
		s, err := Convert(strings.NewReader(fromFile("", "", "")), "sims/s.sbfs", o)
		if err != nil || !strings.Contains(strings.ReplaceAll(string(s.Text), `"`, ""), "file: "+strings.Trim(want, `"`)+"\n") {
			t.Errorf("%+v: want %s, got %v\n%s", o, want, err, s.Text)
		}
	}
}

// FuzzConvert checks that whatever a simulation says stays inside its own YAML value.
func FuzzConvert(f *testing.F) {
	for _, c := range conversions {
		f.Add(c.xml)
	}
	f.Add(simulation("", "<Schema><Fields Name=\"a, b}&#x85;\" Description=\"one&#10;two: [&#x2028;\"/></Schema>"))
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Convert(strings.NewReader(text), "s.sbfs", Options{Dir: ".", Data: replaced(text)})
		if err != nil {
			return
		}
		var scenario map[string]any
		if err := yaml.Unmarshal(s.Text, &scenario); err != nil && !strings.Contains(err.Error(), "already defined") {
			t.Fatalf("%v\n%s", err, s.Text)
		}
		if line, _ := s.Origin(strings.Count(string(s.Text), "\n")); line < 1 {
			t.Errorf("the last line comes from line %d", line)
		}
	})
}

// replaced keeps a fuzzed simulation from naming a file to read.
func replaced(text string) map[string]string {
	if strings.Contains(text, "DataFile") {
		return map[string]string{"": "-"}
	}
	return nil
}
