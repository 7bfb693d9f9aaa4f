package daily

import (
	"reflect"
	"testing"

	"github.com/tickreplay/tickreplay/engines"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
)

// something returns a value that is not zero.
func something(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(1)
	case reflect.String:
		v.SetString("x")
	case reflect.Slice:
		v.Set(reflect.MakeSlice(t, 1, 1))
	case reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
	case reflect.Func:
		v.Set(reflect.MakeFunc(t, nil))
	default:
		for _, other := range []any{engines.Ticks(1), engines.Functions{Rows: []engines.RowFunction{}}, new(tuple.Batch)} {
			if reflect.TypeOf(other).AssignableTo(t) {
				v.Set(reflect.ValueOf(other))
			}
		}
	}
	return v
}

func TestEachSettingHasAMethodThatSetsOnlyIt(t *testing.T) {
	for _, f := range reflect.VisibleFields(reflect.TypeFor[Config]()) {
		b := NewBuilder("e", tuple.Schema{}, engines.Ticks(1), engines.Ticks(1), "sum(x)")
		before, config := b.config, reflect.ValueOf(&b.config).Elem()
		field := config.FieldByIndex(f.Index)
		if !field.IsZero() {
			continue // NewBuilder takes it
		}
		method := reflect.ValueOf(b).MethodByName(f.Name)
		var args []reflect.Value
		for in := range method.Type().Ins() {
			args = append(args, something(in))
		}
		call := method.Call
		if method.Type().IsVariadic() {
			call = method.CallSlice
		}
		if call(args)[0].Interface() != b || field.IsZero() {
			t.Errorf("%s does not set its field", f.Name)
		}
		if field.SetZero(); !reflect.DeepEqual(b.config, before) {
			t.Errorf("%s sets another field", f.Name)
		}
	}
}

func TestSubmitRefusesMistakesAndANameInUse(t *testing.T) {
	b := NewBuilder("twice", tuple.MustParseSchema("t time"), engines.Ticks(1), engines.Ticks(1), "count(t)")
	if _, err := b.Submit(); err == nil {
		t.Error("an engine with no timeColumn is accepted")
	}
	if _, err := b.TimeColumn("t").Submit(); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Submit(); err == nil || engines.Drop("twice") != nil {
		t.Error("a second engine has taken the name")
	}
}
