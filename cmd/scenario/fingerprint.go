package scenario

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tickreplay/tickreplay/internal/codec"
)

// A fingerprint tells a checkpoint of this run from that of any other.
type fingerprint struct {
	settings string // a hash
	inputs   []inputPrint
}

type inputPrint struct {
	name           string
	size, modified int64
}

// harmless lists the keys that cannot change a run's bytes, and so may change before it resumes.
var harmless = []string{"version", "speed", "buffer", "tupleBufferSize", "prefill", "maxGap", "parallelism", "expect", "order", "tolerance", "ignore"}

// takeFingerprint hashes only the keys that are set, so that one which a later
// release adds leaves today's checkpoints valid, and so do comments and layout.
func (r *Run) takeFingerprint() (f fingerprint, err error) {
	lines := append(settingsOf(reflect.ValueOf(r.scenario)), r.subjectNames()...)
	for _, o := range r.outputs {
		if !o.isLive() {
			lines = append(lines, o.to)
		}
	}
	lines = append(lines, fmt.Sprintf("%q %t %q", r.options.Streams, r.options.Offsets, r.options.Rejects))
	f.settings = fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(lines, "\n"))))

	for _, path := range r.inputs {
		if path == "-" {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return f, err
		}
		if !info.Mode().IsRegular() {
			return f, fmt.Errorf("%s cannot be read again after a crash, so it cannot go with a checkpoint: save it to a file first", path)
		}
		f.inputs = append(f.inputs, inputPrint{filepath.Base(path), info.Size(), info.ModTime().UnixNano()})
	}
	return f, nil
}

// settingsOf lists the keys that are set in a part of a scenario, with their values.
func settingsOf(part reflect.Value, except ...string) (lines []string) {
	walk(part, "", func(key string, tag reflect.StructTag, v reflect.Value) {
		if v.IsZero() || slices.Contains(harmless, tag.Get("key")) || slices.Contains(except, strings.SplitN(key, ".", 2)[0]) {
			return
		}
		given := v.Kind()
		v = reflect.Indirect(v)
		leaf := v.Type()
		for leaf.Kind() == reflect.Slice || leaf.Kind() == reflect.Pointer {
			leaf = leaf.Elem()
		}
		if leaf.Kind() != reflect.Struct || len(keysOf(leaf)) == 0 {
			lines = append(lines, key+"="+spell(v))
		} else if v.Kind() == reflect.Slice {
			lines = append(lines, fmt.Sprintf("%s#%d", key, v.Len()))
		} else if given == reflect.Pointer { // it has a meaning even with no keys, as normal: {} does
			lines = append(lines, key)
		}
	})
	slices.Sort(lines)
	return lines
}

// spell gives a value's text, such that different values have different texts.
func spell(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		return spell(v.Elem())
	case reflect.Invalid:
		return "null"
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, spell(v.Index(i)))
		}
	case reflect.Map:
		for name, value := range v.Seq2() {
			parts = append(parts, spell(name)+":"+spell(value))
		}
		slices.Sort(parts)
	default:
		if v.Kind() == reflect.Struct && len(keysOf(v.Type())) > 0 { // within a map, where walk does not go
			for _, f := range keysOf(v.Type()) {
				if field := v.FieldByIndex(f.Index); !field.IsZero() {
					parts = append(parts, f.Tag.Get("key")+":"+spell(field))
				}
			}
			break
		}
		return strconv.Quote(fmt.Sprint(v.Interface()))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func (f fingerprint) matches(saved fingerprint) error {
	if f.settings != saved.settings {
		return errors.New("it was saved by another scenario, or with other flags")
	}
	if len(f.inputs) != len(saved.inputs) {
		return fmt.Errorf("it was saved with %d input files, and there are now %d", len(saved.inputs), len(f.inputs))
	}
	for i, input := range f.inputs {
		if input != saved.inputs[i] {
			return fmt.Errorf("the input %s has changed since it was saved", input.name)
		}
	}
	return nil
}

func (f fingerprint) encode(e *codec.Encoder) {
	e.Text(f.settings)
	e.Len(len(f.inputs))
	for _, input := range f.inputs {
		e.Text(input.name)
		e.Int(input.size)
		e.Int(input.modified)
	}
}

func decodeFingerprint(d *codec.Decoder) fingerprint {
	f := fingerprint{settings: d.Text()}
	for range d.Len() {
		f.inputs = append(f.inputs, inputPrint{d.Text(), d.Int(), d.Int()})
	}
	return f
}
