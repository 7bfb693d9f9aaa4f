package builder

import (
	"slices"
	"strings"
	"testing"
)

func TestBuild(t *testing.T) {
	row := []string{"09/27/2008", "IBM", "{2}", "16", "20", "30", "", "", "", "tenth"}
	for template, want := range map[string]string{
		"{1} {4}:{5}:{6}": "09/27/2008 16:20:30",
		"<1> 00:<5>":      "09/27/2008 00:20",
		"{4}<5>{ 6 }{4}":  "16203016",
		"{10}年{7}":        "tenth年",
		"{3}":             "{2}",
		"a < b > <c> <>":  "a < b > <c> <>",
	} {
		compiled, err := Compile(template)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := compiled.Build(row); got != want || err != nil || compiled.String() != template {
			t.Errorf("%q: got %q, %v, want %q", template, got, err, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for template, want := range map[string]string{
		"":                        "the builder is empty",
		strings.Repeat("x", 1025): "1025 bytes long: the limit is 1024",
		"{1} {2":                  `"{" is not closed: add "}" (at character 5)`,
		"{1 {2}":                  `"{" is not closed: add "}" (at character 1)`,
		"年<12 <3>":                `"<" is not closed: write <12> (at character 2)`,
		"{1} 2}":                  `"}" closes nothing: write a column as {3} (at character 6)`,
		"{}":                      "the braces are empty",
		"{0}":                     "there is no column 0",
		"<0>":                     "there is no column 0",
		"{-1}":                    `'-' cannot be part of a name`,
		"{99999999999}":           "the column number is too large",
		"{1} {3}":                 "needs column 3, but the row has 2",
		"{day}":                   `no column named "day"`,
	} {
		compiled, err := Compile(template)
		if err == nil {
			_, err = compiled.Build([]string{"a", "b"})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", template, err, want)
		}
	}
}

func TestAppendFillsPartsWithoutAllocating(t *testing.T) {
	compiled, err := Compile("{day}T<2>:{Trade time_2}Z")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := compiled.Parts(), []Part{{Name: "day"}, {Column: 2}, {Name: "Trade time_2"}}; !slices.Equal(got, want) {
		t.Errorf("parts are %v, want %v", got, want)
	}
	cells := [][]byte{[]byte("20240102"), []byte("09"), []byte("30")}
	text := append(make([]byte, 0, 32), '>')
	if n := testing.AllocsPerRun(10, func() { text = compiled.Append(text[:1], cells) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	if want := ">20240102T09:30Z"; string(text) != want {
		t.Errorf("got %q, want %q", text, want)
	}
}

// Filling each placeholder with its own text must give the template back.
func FuzzCompile(f *testing.F) {
	f.Add("{1} <2>:{a b} <x> 年")
	f.Fuzz(func(t *testing.T, template string) {
		compiled, err := Compile(template)
		if err != nil {
			_ = err.Error()
			return
		}
		var cells [][]byte
		rest := template
		for i := range compiled.Parts() {
			rest = rest[len(compiled.static[i]):]
			size := strings.IndexAny(rest, "}>") + 1
			cells, rest = append(cells, []byte(rest[:size])), rest[size:]
		}
		if got := string(compiled.Append(nil, cells)); got != template {
			t.Errorf("%q came back as %q", template, got)
		}
	})
}
