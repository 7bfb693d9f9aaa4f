package scenario

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/tickreplay/tickreplay/internal/limits"
	"github.com/tickreplay/tickreplay/internal/setting"
)

// A decoder fills the scenario's structs from YAML. Unlike the library's own, it
// carries on after a mistake, takes a bare item for a list, and keeps each scalar
// as the text that was written, so that a symbol NO or 007 stays what it is.
type decoder struct {
	errs     setting.Errors
	left     int // values, each use of an alias counted anew
	depth    int
	tooLarge error
	readAs   map[*yaml.Node]string // unknown keys, and those that they were taken for
}

// A selfDecoder has more than one form in the file.
type selfDecoder interface {
	decode(d *decoder, n *yaml.Node, key string)
}

func (d *decoder) into(pointer any, n *yaml.Node, key string) {
	d.value(reflect.ValueOf(pointer).Elem(), n, key)
}

// enter counts a value against the limits. If it returns true, the caller leaves by lowering depth.
func (d *decoder) enter() bool {
	switch d.left--; {
	case d.tooLarge != nil:
	case d.left < 0:
		d.tooLarge = fmt.Errorf("with its aliases written out, the scenario has more than %d values", limits.ScenarioValues)
	case d.depth == limits.ScenarioDepth:
		d.tooLarge = fmt.Errorf("with its aliases written out, the scenario is nested more than %d deep", limits.ScenarioDepth)
	default:
		d.depth++
	}
	return d.tooLarge == nil
}

func (d *decoder) value(v reflect.Value, n *yaml.Node, key string) {
	if n = resolve(n); isNull(n) && n.Value == "" || !d.enter() {
		return
	}
	defer func() { d.depth-- }()
	if self, ok := v.Addr().Interface().(selfDecoder); ok {
		self.decode(d, n, key)
		return
	}
	_, isText := v.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := v.Kind(); {
	case isText:
		d.scalar(v, n, key)
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(v.Elem(), n, key)
	case kind == reflect.Interface:
		d.anything(v, n, key)
	case kind == reflect.Slice && byName(n, v.Type().Elem()) != "":
		d.errs.Addf(key, "%s is a list, in which each item has a name: start an item with \"- name: %s\"", subject(key), byName(n, v.Type().Elem()))
	case kind == reflect.Slice:
		items := []*yaml.Node{n}
		if n.Kind == yaml.SequenceNode {
			items = n.Content
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.value(v.Index(i), item, setting.Key(key, i))
		}
	case kind != reflect.Struct && kind != reflect.Map:
		d.scalar(v, n, key)
	case n.Kind != yaml.MappingNode:
		d.errs.Addf(key, "%s takes keys and values%s, not %s", subject(key), example(v.Type()), describe(n))
	case kind == reflect.Struct:
		d.fields(v, n, key)
	default:
		v.Set(reflect.MakeMap(v.Type()))
		for _, p := range d.pairs(n, key) {
			element := reflect.New(v.Type().Elem()).Elem()
			d.value(element, p.value, setting.Key(key, p.key.Value))
			v.SetMapIndex(reflect.ValueOf(p.key.Value), element)
		}
	}
}

// anything decodes a cell's value: nil, its text, or a list of those.
func (d *decoder) anything(v reflect.Value, n *yaml.Node, key string) {
	if n.Kind == yaml.SequenceNode {
		var list []any
		d.into(&list, n, key)
		v.Set(reflect.ValueOf(list))
	} else if !isNull(n) {
		var text string
		d.into(&text, n, key)
		v.Set(reflect.ValueOf(text))
	}
}

func (d *decoder) scalar(v reflect.Value, n *yaml.Node, key string) {
	if n.Kind != yaml.ScalarNode {
		if n.Style == yaml.FlowStyle {
			d.errs.Addf(key, "%s takes one value, not %s: if this is text that starts with { or [, put it in quotes", subject(key), describe(n))
		} else {
			d.errs.Addf(key, "%s takes one value, not %s", subject(key), describe(n))
		}
		return
	}
	if text, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		d.errs.Add(key, text.UnmarshalText([]byte(n.Value)))
		return
	}
	var err error
	var want string
	switch digits := strings.ReplaceAll(n.Value, "_", ""); v.Kind() {
	case reflect.Bool:
		want, err = "true or false", n.Decode(v.Addr().Interface())
	case reflect.Int, reflect.Int64:
		var number int64
		number, err = strconv.ParseInt(digits, 10, 64)
		v.SetInt(number)
		want = "a whole number"
	case reflect.Float64:
		var number float64
		number, err = strconv.ParseFloat(digits, 64)
		v.SetFloat(number)
		want = "a number"
	default:
		v.SetString(n.Value)
	}
	if err != nil {
		d.errs.Addf(key, "%s takes %s, not %q", subject(key), want, n.Value)
	}
}

func (d *decoder) fields(v reflect.Value, n *yaml.Node, key string) {
	fields, names := keysOf(v.Type()), keyNames(v.Type())
	pairs := d.pairs(n, key)
	for _, p := range pairs {
		name := p.key.Value
		if !slices.Contains(names, name) {
			meant, hint := explainKey(v.Type(), p, n.Style == yaml.FlowStyle)
			d.errs.Add(key, &placed{p.key, fmt.Errorf("unknown key %q%s", name, hint)})
			// Reading it as the key that was meant spares the user the errors that would follow from its absence.
			if name = meant; name == "" || slices.ContainsFunc(pairs, func(p pair) bool { return p.key.Value == name }) {
				continue
			}
			d.readAs[p.key] = name
		}
		d.value(v.FieldByIndex(fields[slices.Index(names, name)].Index), p.value, setting.Key(key, name))
	}
}

type pair struct{ key, value *yaml.Node }

// pairs returns the entries of a mapping, followed by those that << merges into it.
func (d *decoder) pairs(n *yaml.Node, key string) (pairs []pair) {
	if !d.enter() {
		return nil
	}
	defer func() { d.depth-- }()
	var merged []*yaml.Node
	seen := map[string]*yaml.Node{}
	for entry := range slices.Chunk(n.Content, 2) {
		d.left--
		name, value := resolve(entry[0]), resolve(entry[1])
		switch first := seen[name.Value]; {
		case name.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case name.ShortTag() == "!!merge":
			merged = append(merged, value)
		case first != nil:
			d.errs.Add(key, &placed{name, fmt.Errorf("key %q is already set on line %d: remove one of the two", name.Value, first.Line)})
		default:
			seen[name.Value], pairs = name, append(pairs, pair{name, value})
		}
	}
	for _, other := range merged {
		if other = resolve(other); other.Kind != yaml.MappingNode {
			d.errs.Addf(key, "<< merges keys and values, not %s", describe(other))
			continue
		}
		for _, p := range d.pairs(other, key) {
			if seen[p.key.Value] == nil {
				seen[p.key.Value], pairs = p.key, append(pairs, p)
			}
		}
	}
	return pairs
}

// keysOf returns the fields of a struct that stand for keys, those of embedded structs included.
func keysOf(t reflect.Type) []reflect.StructField {
	keys, known := knownKeys.Load(t)
	if !known {
		keys = slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get("key") == "" })
		knownKeys.Store(t, keys)
	}
	return keys.([]reflect.StructField)
}

var knownKeys sync.Map // by reflect.Type

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

// subject names the setting at a key, for a message.
func subject(key string) string {
	parts := strings.Split(key, ".")
	for i, part := range slices.Backward(parts) {
		if _, err := strconv.Atoi(part); err != nil && part != "" {
			if i < len(parts)-1 {
				return "an item of " + part
			}
			return part
		}
	}
	return "a scenario"
}

func example(t reflect.Type) string {
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[Scenario]() {
		return ""
	}
	return fmt.Sprintf(", such as {%s: ...}", keysOf(t)[0].Tag.Get("key"))
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return "keys and values"
	default:
		return fmt.Sprintf("%.60q", n.Value)
	}
}
