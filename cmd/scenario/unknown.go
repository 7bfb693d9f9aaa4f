package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tickreplay/tickreplay/internal/suggest"
)

// otherWords are what people write for a key, where no likeness of spelling gives it away.
var otherWords = map[reflect.Type]map[string]string{
	reflect.TypeFor[Scenario](): {"timezone": "zone", "inputs": "streams", "sources": "streams", "feeds": "streams"},
	reflect.TypeFor[Stream]():   {"path": "file", "columns": "fields", "schema": "fields", "separator": "delimiter", "timezone": "zone", "where": "filter", "group": "syncGroup"},
	reflect.TypeFor[Field]():    {"pattern": "format"},
	reflect.TypeFor[Engine]():   {"type": "kind", "from": "input", "stream": "input", "window": "windowSize", "time": "timeColumn", "where": "filter"},
	reflect.TypeFor[Output]():   {"file": "to", "path": "to", "input": "from", "expected": "expect"},
}

func keyNames(t reflect.Type) (names []string) {
	for _, f := range keysOf(t) {
		names = append(names, f.Tag.Get("key"))
	}
	return names
}

// explainKey returns the key of a struct that was meant by an unknown one, if any,
// and what to add to "unknown key".
func explainKey(t reflect.Type, p pair, inBraces bool) (meant, hint string) {
	written, names := p.key.Value, keyNames(t)
	if before, after, joined := strings.Cut(written, ":"); joined && slices.Contains(names, before) {
		return "", fmt.Sprintf(": put a space after the colon, as in %s: %s", before, after)
	}
	if inBraces && isNull(p.value) && p.value.Value == "" {
		return "", ": if it is part of the value before it, put that value in quotes, as YAML splits it at the comma"
	}
	if t == reflect.TypeFor[Engine]() && (written == "outputHandler" || written == "msgAsTable") {
		return "", ": it is for Go programs; here, name the engine in an output's from, or in another engine's input"
	}
	if meant = otherWords[t][strings.ToLower(written)]; meant != "" {
		return meant, fmt.Sprintf(" (did you mean %q?)", meant)
	}
	meant = suggest.Closest(written, names)
	if home := homeOf(written, t); meant == "" && home != "" {
		return "", " here: it belongs " + home
	}
	return meant, suggest.Hint(written, names)
}

// homeOf says where a key belongs, if that is one level away from t or at the top.
func homeOf(key string, t reflect.Type) string {
	top := reflect.TypeFor[Scenario]()
	for _, f := range keysOf(t) {
		within, place := f.Type, "inside "
		if within.Kind() == reflect.Slice {
			within, place = within.Elem(), "in an item of "
		} else if within.Kind() == reflect.Pointer {
			within = within.Elem()
		}
		if within.Kind() == reflect.Struct && slices.Contains(keyNames(within), key) {
			return place + f.Tag.Get("key")
		}
	}
	switch {
	case (t == reflect.TypeFor[Field]() || t == reflect.TypeFor[Pace]()) && slices.Contains(keyNames(reflect.TypeFor[Stream]()), key):
		return "to the stream, beside its name"
	case slices.Contains(keyNames(top), key):
		return "at the top, with no indentation"
	}
	return ""
}

// byName returns the first key of a mapping that stands for a list of named items,
// as in `streams: {trades: {...}}`, and "" for one that is a bare item.
func byName(n *yaml.Node, item reflect.Type) string {
	if n.Kind != yaml.MappingNode || len(n.Content) == 0 || item.Kind() != reflect.Struct || !slices.Contains(keyNames(item), "name") {
		return ""
	}
	for entry := range slices.Chunk(n.Content, 2) {
		if written := entry[0].Value; written == "<<" || suggest.Closest(written, keyNames(item)) != "" {
			return ""
		}
	}
	return n.Content[0].Value
}
