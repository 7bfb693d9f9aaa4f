package scenario

import (
	"bytes"
	"encoding"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
)

// JSONSchema describes the scenario file for editors, in JSON Schema draft 7.
//
// It knows each key, its shape and its listed values, and passes all that the
// loader takes. What depends on other keys or on the data is left to Build.
func JSONSchema() []byte {
	definitions := definitions{}
	root := definitions.object(reflect.TypeFor[Scenario]())
	root.Schema, root.Title, root.Definitions = "http://json-schema.org/draft-07/schema#", "tickreplay scenario", definitions
	text, _ := json.MarshalIndent(root, "", "  ") // which holds nothing that JSON lacks
	return append(listOfWords.ReplaceAllFunc(text, func(list []byte) []byte { return bytes.Join(bytes.Fields(list), []byte(" ")) }), '\n')
}

// listOfWords matches a list of types, values or keys, which is put on one line.
var listOfWords = regexp.MustCompile(`\[\n[\s\w",]+\]`)

// A form is what a value may look like: one schema, in JSON Schema's words.
type form struct {
	Schema      string           `json:"$schema,omitempty"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Ref         string           `json:"$ref,omitempty"`
	AnyOf       []*form          `json:"anyOf,omitempty"`
	Type        []string         `json:"type,omitempty"`
	Enum        []any            `json:"enum,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
	Items       *form            `json:"items,omitempty"`
	Required    []string         `json:"required,omitempty"`
	Properties  map[string]*form `json:"properties,omitempty"`
	Others      any              `json:"additionalProperties,omitempty"` // false, or a form
	Definitions definitions      `json:"definitions,omitempty"`
}

// definitions holds the form of each struct, by its name.
type definitions map[string]*form

// A selfDescriber is a selfDecoder that says which forms it takes. For one that does not, any value passes.
type selfDescriber interface {
	form(definitions) *form
}

func (*Column) form(all definitions) *form { return all.formOf(reflect.TypeFor[string]()) }

func (*Metrics) form(all definitions) *form { return all.formOf(reflect.TypeFor[[][]string]()) }

func (*Generate) form(all definitions) *form {
	return &form{AnyOf: []*form{all.reference(reflect.TypeFor[Generate]()), {Type: []string{"integer"}}, {Enum: []any{true, "true"}}}}
}

func (*Rule) form(all definitions) *form { return all.ruleOrName(reflect.TypeFor[Rule]()) }

func (*Case) form(all definitions) *form { return all.ruleOrName(reflect.TypeFor[Case]()) }

func (all definitions) ruleOrName(t reflect.Type) *form {
	names := &form{}
	for _, name := range bareRules {
		names.Enum = append(names.Enum, name)
	}
	return &form{AnyOf: []*form{all.reference(t), names}}
}

func (*Choice) form(all definitions) *form {
	return &form{AnyOf: []*form{all.reference(reflect.TypeFor[Choice]()), all.formOf(reflect.TypeFor[any]())}}
}

// formOf mirrors decoder.value. A key with no value is null, and counts as left
// out. A number may be in quotes, and text may look like a number.
func (all definitions) formOf(t reflect.Type) *form {
	text := &form{Type: []string{"string", "number", "boolean", "null"}}
	switch self := reflect.New(t).Interface().(type) {
	case selfDescriber:
		return self.form(all)
	case selfDecoder:
		return &form{}
	case encoding.TextUnmarshaler:
		return text
	}
	switch t.Kind() {
	case reflect.Pointer:
		return all.formOf(t.Elem())
	case reflect.Bool:
		return &form{Type: []string{"boolean", "string", "null"}, Pattern: "^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$"}
	case reflect.Int, reflect.Int64:
		return &form{Type: []string{"integer", "string", "null"}, Pattern: "^[-+]?[0-9_]+$"}
	case reflect.Float64:
		return &form{Type: []string{"number", "string", "null"}, Pattern: "^[-+]?[0-9_.]+([eE][-+]?[0-9]+)?$"}
	case reflect.Interface:
		return &form{Type: append(text.Type, "array")}
	case reflect.Slice:
		item := all.formOf(t.Elem())
		return &form{AnyOf: []*form{{Type: []string{"array"}, Items: item}, item}}
	case reflect.Map:
		return &form{Type: []string{"object", "null"}, Others: all.formOf(t.Elem())}
	case reflect.Struct:
		return all.reference(t)
	default:
		return text
	}
}

func (all definitions) reference(t reflect.Type) *form {
	if _, begun := all[t.Name()]; !begun {
		all[t.Name()] = nil // a field holds fields
		all[t.Name()] = all.object(t)
	}
	return &form{Ref: "#/definitions/" + t.Name()}
}

func (all definitions) object(t reflect.Type) *form {
	object := &form{Type: []string{"object", "null"}, Properties: map[string]*form{}, Others: false}
	for _, field := range keysOf(t) {
		name, f := field.Tag.Get("key"), all.formOf(field.Type)
		if f.Ref != "" { // beside which draft 7 ignores a description
			f = &form{AnyOf: []*form{f}}
		}
		if allowed := field.Tag.Get("enum"); allowed != "" {
			f = &form{}
			for value := range strings.SplitSeq(allowed, ",") {
				f.Enum = append(f.Enum, value)
			}
			f.Enum = append(f.Enum, nil)
		}
		if f.Description = field.Tag.Get("doc"); field.Tag.Get("for") != "" {
			f.Description += " Only for: " + strings.ReplaceAll(field.Tag.Get("for"), ",", ", ") + "."
		}
		if _, required := field.Tag.Lookup("required"); required {
			object.Required = append(object.Required, name)
		}
		object.Properties[name] = f
	}
	return object
}
