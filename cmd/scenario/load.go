package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/tickreplay/tickreplay/internal/limits"
)

// Load reads a scenario file. See Parse.
func Load(path string) (*Scenario, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it is only read
	text, err := io.ReadAll(io.LimitReader(file, limits.ScenarioBytes+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse reads the text of a scenario, as if from a file at path. Its error is Problems.
//
// If the text is YAML at all, the scenario comes back even with an error. Build
// then reports those problems again, together with all that it finds itself.
func Parse(path string, text []byte) (*Scenario, error) {
	s := &Scenario{Path: path, Dir: filepath.Dir(path)}
	root, problem := parseYAML(text)
	if problem != nil {
		problem.File = path
		return nil, Problems{problem}
	}
	d := decoder{left: limits.ScenarioValues, readAs: map[*yaml.Node]string{}}
	d.into(s, root, "")
	if d.tooLarge != nil {
		return nil, Problems{{File: path, Line: root.Line, Column: root.Column, Err: d.tooLarge}}
	}
	for key, meant := range d.readAs { // so that what is wrong within its value can be placed
		key.Value = meant
	}
	s.root, s.mistakes = root, d.errs
	if s.Version > Version { // its other keys may well be right
		return nil, s.problemAt("version", "this scenario has version %d, and this tickreplay reads up to version %d: upgrade it", s.Version, Version)
	}
	return s, s.locate(d.errs)
}

func parseYAML(text []byte) (*yaml.Node, *Problem) {
	if len(text) > limits.ScenarioBytes {
		return nil, &Problem{Line: 1, Column: 1, Err: fmt.Errorf("a scenario can be at most %d MB", limits.ScenarioBytes>>20)}
	}
	// The YAML library holds the whole tree before any of it can be counted. Each of these marks brings a value.
	marks := 0
	for _, mark := range []string{",", "[", "{", "- ", ": "} {
		marks += bytes.Count(text, []byte(mark))
	}
	if marks > limits.ScenarioValues {
		return nil, &Problem{Line: 1, Column: 1, Err: fmt.Errorf("a scenario can have at most %d keys and values", limits.ScenarioValues)}
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&document)
	if errors.Is(err, io.EOF) || err == nil && len(document.Content) == 0 {
		return nil, &Problem{Line: 1, Column: 1, Err: errors.New("the scenario is empty: `tickreplay init DATA` prints one to start from")}
	}
	if err == nil {
		err = decoder.Decode(&second)
	}
	var syntax *yaml.LoadError
	switch {
	case errors.As(err, &syntax):
		return nil, &Problem{Line: max(syntax.Mark.Line, 1), Column: max(syntax.Mark.Column, 1), Err: syntaxError(syntax, text)}
	case err != nil && !errors.Is(err, io.EOF):
		return nil, &Problem{Line: 1, Column: 1, Err: err}
	case len(second.Content) > 0 && !isNull(second.Content[0]):
		return nil, &Problem{Line: second.Line, Column: second.Column, Err: errors.New("a second YAML document starts here: a file holds one scenario")}
	}
	return document.Content[0], nil
}

// credentials matches the user and password of a URL, between its two groups.
var credentials = regexp.MustCompile(`(://)\S*(@)`)

// syntaxError adds the offending line, and the likely fix, to the YAML library's message.
func syntaxError(err *yaml.LoadError, text []byte) error {
	lines := bytes.Split(text, []byte("\n"))
	if err.Mark.Line < 1 || err.Mark.Line > len(lines) {
		return fmt.Errorf("this is not YAML: %s", err.Message)
	}
	line, fix := lines[err.Mark.Line-1], "check the indentation, and quote any value that holds one of : # , [ ] { } or starts with * or &"
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(line, " "), []byte("\t")):
		fix = "indent with spaces, not tabs"
	case bytes.Contains(line, []byte(`\`)) && bytes.Contains(line, []byte(`"`)):
		fix = "put text with a backslash in single quotes"
	}
	return fmt.Errorf("this is not YAML: %s, in %.80q: %s", err.Message, credentials.ReplaceAll(bytes.TrimSpace(line), []byte("$1...$2")), fix)
}
