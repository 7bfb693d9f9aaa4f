package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// A Problem is one thing that is wrong with a scenario.
type Problem struct {
	File         string
	Line, Column int    // 0 if the scenario was not read from text
	Key          string // such as "engines.0.metrics.2"
	Err          error
}

func (p *Problem) Error() string {
	var row *tuple.RowError
	switch {
	case errors.As(p.Err, &row): // the position in the data is the one that matters
		return p.Err.Error()
	case p.Line == 0:
		return fmt.Sprintf("%s: %v", cmp.Or(p.File, p.Key, "scenario"), p.Err)
	}
	return fmt.Sprintf("%s:%d:%d: %v", p.File, p.Line, p.Column, p.Err)
}

// Unwrap returns the reason without the position.
func (p *Problem) Unwrap() error { return p.Err }

// Problems lists what is wrong with a scenario, in the order of the file.
type Problems []*Problem

// Error gives each problem a line.
func (list Problems) Error() string { return errors.Join(list.Unwrap()...).Error() }

// Unwrap returns the problems, for errors.Is and errors.As.
func (list Problems) Unwrap() []error {
	errs := make([]error, len(list))
	for i, p := range list {
		errs[i] = p
	}
	return errs
}

// A placed error is about a key's name, rather than its value.
type placed struct {
	node *yaml.Node
	error
}

// A missing error is about a required key that was left out.
type missing struct{ error }

// Locate gives positions to errors that are keyed from the top of the scenario.
// It is for commands that find more mistakes in it than Build does.
func (s *Scenario) Locate(key string, err error) error {
	var errs setting.Errors
	errs.Add(key, err)
	return s.locate(errs)
}

func (s *Scenario) problemAt(key, format string, args ...any) error {
	return s.Locate(key, fmt.Errorf(format, args...))
}

// locate turns keyed errors into Problems. Of several about one value it keeps
// the first, since the others follow from it. So does all that is said about, or
// within, a value that is missing or could not be read.
func (s *Scenario) locate(errs setting.Errors) error {
	if len(errs) == 0 {
		return nil
	}
	var list Problems
	seen, causes := map[string]bool{}, map[string]error{}
	for _, e := range setting.Split(errors.Join(s.mistakes...)) {
		if causes[e.Key] == nil && !errors.As(e.Err, new(*placed)) {
			causes[e.Key] = e.Err
		}
	}
	for _, e := range setting.Split(errs.Err()) {
		if followsFrom(causes, e) {
			continue
		} else if errors.As(e.Err, new(*missing)) {
			causes[e.Key] = e.Err
		}
		p := &Problem{File: s.Path, Key: e.Key, Err: e.Err}
		identity := e.Key + " " + e.Err.Error()
		if name := (*placed)(nil); errors.As(e.Err, &name) {
			p.Line, p.Column = name.node.Line, name.node.Column
			identity = p.Error()
		} else if s.root != nil {
			n, exact := find(s.root, e.Key)
			p.Line, p.Column = n.Line, n.Column
			if exact && n.Kind == yaml.ScalarNode {
				p.Column += columnsTo(n, e.Offset)
			}
			if exact && n.Kind == yaml.ScalarNode {
				identity = fmt.Sprint(p.Line, p.Column)
			}
		}
		if s.Origin != nil && p.Line > 0 {
			p.Line, p.Column = s.Origin(p.Line)
		}
		if !seen[identity] {
			seen[identity], list = true, append(list, p)
		}
	}
	slices.SortStableFunc(list, func(a, b *Problem) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
	return list
}

// followsFrom reports whether another error, at the same key or above it, explains e.
func followsFrom(causes map[string]error, e *setting.Error) bool {
	for key := e.Key; ; key = key[:max(strings.LastIndexByte(key, '.'), 0)] {
		if cause := causes[key]; cause != nil {
			return !errors.Is(e.Err, cause)
		} else if key == "" {
			return false
		}
	}
}

// find returns the node at a key or, if there is none, the nearest one above it.
func find(n *yaml.Node, key string) (found *yaml.Node, exact bool) {
	for part := range strings.SplitSeq(key, ".") {
		n = resolve(n)
		next := child(n, part, 0)
		if next == nil {
			return n, false
		}
		n = next
	}
	return resolve(n), true
}

func child(n *yaml.Node, name string, depth int) *yaml.Node {
	if i, err := strconv.Atoi(name); err == nil && n.Kind == yaml.SequenceNode && i < len(n.Content) {
		return n.Content[i]
	} else if name == "0" { // a bare item in place of a list
		return n
	}
	if n.Kind != yaml.MappingNode {
		return nil
	}
	var fallback *yaml.Node
	for entry := range slices.Chunk(n.Content, 2) {
		switch written := entry[0].Value; {
		case written == name:
			return entry[1]
		case written == "<<" && depth < 8:
			fallback = cmp.Or(child(resolve(entry[1]), name, depth+1), fallback)
		}
	}
	return fallback
}

// columnsTo returns how far from a scalar's start a byte of its value stands.
func columnsTo(n *yaml.Node, offset int) int {
	if offset <= 0 || offset > len(n.Value) || n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return 0
	}
	columns := utf8.RuneCountInString(n.Value[:offset])
	if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		columns++
	}
	return columns
}

// rekey returns err with each of its keys changed.
func rekey(err error, change func(key string) string) error {
	var errs []error
	for _, e := range setting.Split(err) {
		errs = append(errs, &setting.Error{Key: change(e.Key), Offset: e.Offset, Err: e.Err})
	}
	return errors.Join(errs...)
}

// cutKey returns what follows a prefix of whole parts, with its leading dot.
func cutKey(key, prefix string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(key, prefix)
	return rest, ok && (rest == "" || rest[0] == '.')
}
