package scenario

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tickreplay/tickreplay/internal/setting"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// walk calls visit for each key that is set or required, of v and of all that is within it.
func walk(v reflect.Value, key string, visit func(key string, tag reflect.StructTag, v reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer:
		walk(v.Elem(), key, visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), setting.Key(key, i), visit)
		}
	case reflect.Struct:
		for _, f := range keysOf(v.Type()) {
			field := v.FieldByIndex(f.Index)
			if field.IsZero() && !strings.Contains(string(f.Tag), `required:""`) {
				continue
			}
			within := strings.TrimPrefix(key+"."+f.Tag.Get("key"), ".")
			visit(within, f.Tag, field)
			walk(field, within, visit)
		}
	default:
	}
}

// checkTags reports the required keys that are missing, and the values that an enum does not list.
func checkTags(s *Scenario) error {
	var errs setting.Errors
	walk(reflect.ValueOf(s), "", func(key string, tag reflect.StructTag, v reflect.Value) {
		name := tag.Get("key")
		if _, required := tag.Lookup("required"); required && (v.IsZero() || v.Kind() == reflect.Slice && v.Len() == 0) {
			doc := strings.TrimSuffix(tag.Get("doc"), ".")
			errs.Add(key, &missing{fmt.Errorf("%s is missing: %s", name, strings.ToLower(doc[:1])+doc[1:])})
		} else if allowed := strings.Split(tag.Get("enum"), ","); len(allowed) > 1 && !v.IsZero() && !slices.Contains(allowed, v.String()) {
			errs.Addf(key, "unknown %s %q%s", name, v.String(), suggest.Hint(v.String(), allowed))
		}
	})
	return errs.Err()
}

// twins are keys that mean the same to different kinds of engine.
var twins = map[string]string{"keyColumn": "keyColumns", "keyColumns": "keyColumn"}

// checkKind reports the keys of a stream or an engine that its kind would ignore.
func checkKind(part any, kind, what string) error {
	var errs setting.Errors
	walk(reflect.ValueOf(part), "", func(key string, tag reflect.StructTag, v reflect.Value) {
		if kinds := tag.Get("for"); kinds != "" && !v.IsZero() && !slices.Contains(strings.Split(kinds, ","), kind) {
			fix := "remove it"
			if twin := twins[tag.Get("key")]; twin != "" {
				fix = "write " + twin
			}
			errs.Add(key, fmt.Errorf("%s is for a %s %s, not a %s one: %s", tag.Get("key"), strings.ReplaceAll(kinds, ",", " or "), what, kind, fix))
		}
	})
	return errs.Err()
}
