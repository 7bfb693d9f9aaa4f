package tuple

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/internal/limits"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// A Field names a column and gives its type.
type Field struct {
	Name string
	Type Type
	// Of holds the fields of a Tuple, or the one element type of a List.
	Of Schema
}

// A Schema lists the columns of a table in order. It may be empty.
type Schema []Field

// Index returns the position of the named field, or -1. An exact match is
// preferred to one in another letter case.
func (s Schema) Index(name string) int {
	if i := slices.IndexFunc(s, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Find is Index with an error that suggests the name that was meant.
func (s Schema) Find(name string) (int, error) {
	i := s.Index(name)
	if i < 0 {
		named := slices.DeleteFunc(s.Names(), func(name string) bool { return name == "" })
		return -1, fmt.Errorf("unknown column %q%s", name, suggest.Hint(name, named))
	}
	return i, nil
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, f := range s {
		names[i] = f.Name
	}
	return names
}

// Equal reports whether two schemas have the same types, and the same names in
// any letter case, in the same order.
func (s Schema) Equal(other Schema) bool {
	return slices.EqualFunc(s, other, func(a, b Field) bool {
		return strings.EqualFold(a.Name, b.Name) && a.Type == b.Type && a.Of.Equal(b.Of)
	})
}

// String returns the text that ParseSchema reads.
func (s Schema) String() string {
	parts := make([]string, len(s))
	for i, f := range s {
		parts[i] = f.Name + " " + f.TypeName()
	}
	return strings.Join(parts, ", ")
}

// TypeName returns the text that ParseType reads.
func (f Field) TypeName() string {
	switch {
	case f.Type == List && len(f.Of) == 1:
		return "list(" + f.Of[0].TypeName() + ")"
	case f.Type == Tuple:
		return "tuple(" + f.Of.String() + ")"
	}
	return f.Type.String()
}

// ParseType reads a type in any letter case: "double", "list(int)" or
// "tuple(bid double, ask double)". The field that it returns has no name.
func ParseType(text string) (Field, error) { return parseType(text, 0) }

// ParseSchema reads names with their types: "time timestamp, sym symbol, price double".
func ParseSchema(text string) (Schema, error) { return parseSchema(text, 0) }

// MustParseSchema is ParseSchema for a text in the program itself. It panics on an error.
func MustParseSchema(text string) Schema {
	schema, err := ParseSchema(text)
	if err != nil {
		panic(err)
	}
	return schema
}

func parseType(text string, depth int) (Field, error) {
	if depth > limits.TypeDepth {
		return Field{}, fmt.Errorf("lists and tuples nest more than %d deep", limits.TypeDepth)
	}
	name, inside, opened := strings.Cut(text, "(")
	inside, closed := strings.CutSuffix(strings.TrimSpace(inside), ")")
	name = strings.ToLower(strings.TrimSpace(name))
	f := Field{Type: Type(slices.Index(typeNames[1:], name) + 1)}
	var err error
	switch {
	case f.Type == 0:
		err = fmt.Errorf("unknown type %.40q%s", name, suggest.Hint(name, typeNames[1:]))
	case f.Type == List && closed:
		f.Of = make(Schema, 1)
		f.Of[0], err = parseType(inside, depth+1)
	case f.Type == Tuple && closed:
		f.Of, err = parseSchema(inside, depth+1)
	case f.Type == List || f.Type == Tuple || opened:
		err = fmt.Errorf("cannot read the type %.60q: nested types are written list(double) and tuple(bid double, ask double)", text)
	}
	return f, err
}

func parseSchema(text string, depth int) (Schema, error) {
	schema := Schema{}
	if strings.TrimSpace(text) == "" {
		return schema, nil
	}
	open, start := 0, 0
	for i, c := range text + "," {
		switch {
		case c == '(':
			open++
		case c == ')':
			open--
		case c == ',' && (open == 0 || i == len(text)):
			name, typeName, found := strings.Cut(strings.TrimSpace(text[start:i]), " ")
			if !found {
				return nil, fmt.Errorf("%.40q needs a name and a type, as in \"price double\"", name)
			}
			f, err := parseType(typeName, depth)
			if err != nil {
				return nil, err
			}
			f.Name, start = name, i+1
			schema = append(schema, f)
		}
	}
	return schema, nil
}
