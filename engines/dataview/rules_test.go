package dataview_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tickreplay/tickreplay/engines/dataview"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/decimal"
	"github.com/tickreplay/tickreplay/internal/setting"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A log is a sink that keeps a line for each row.
type log struct{ lines []string }

func (l *log) Write(b *tuple.Batch, lo, hi int) error {
	for row := lo; row < hi; row++ {
		l.printf("> %s %s", decimal.AppendSeconds(nil, b.Clock[row]), strings.Trim(fmt.Sprint(b.Row(row)), "[]"))
	}
	return nil
}

func (l *log) printf(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

func (l *log) note(err error) {
	for _, e := range setting.Split(err) {
		l.printf("! %s", strings.TrimPrefix(e.Key+": "+e.Error(), ": "))
	}
}

// restored returns a new engine with the state of an old one.
func restored(old *dataview.Engine, c dataview.Config) *dataview.Engine {
	e := must(dataview.New(c))
	return must(e, e.UnmarshalBinary(must(old.MarshalBinary())))
}

// TestRules runs each script twice: as it is, and with a new engine after every step.
func TestRules(t *testing.T) {
	text := strings.ReplaceAll(string(must(os.ReadFile("testdata/rules.txt"))), "\r", "")
	for paragraph := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
		script := slices.DeleteFunc(strings.Split(paragraph, "\n"), func(line string) bool { return line[0] == '#' })
		for _, restore := range []bool{false, true} {
			if len(script) == 0 {
				continue
			}
			if got := runScript(script, restore); !slices.Equal(got, script) {
				t.Errorf("restoring %t, got\n%s\nwant\n%s", restore, strings.Join(got, "\n"), paragraph)
			}
		}
	}
}

func runScript(script []string, restore bool) []string {
	var c struct {
		dataview.Config
		Input, Table string
	}
	out := &log{lines: []string{script[0]}}
	must(0, json.Unmarshal([]byte(script[0]), &c))
	c.Name, c.Output = cmp.Or(c.Name, "view"), out
	c.Config.Input = tuple.MustParseSchema(cmp.Or(c.Input, "sym symbol, price double, qty int"))
	if c.Table != "" {
		c.OutputTable = tuple.MustParseSchema(c.Table)
	}
	e, err := dataview.New(c.Config)
	out.note(err)
	for _, line := range script[1:] {
		if words := strings.Fields(line); e != nil && words[0] != ">" && words[0] != "!" {
			out.printf("%s", line)
			out.note(runStep(e, out, must(decimal.Int([]byte(words[0]), 9)), words[1], words[2:]))
			if restore {
				e = restored(e, c.Config)
			}
		}
	}
	return out.lines
}

func values(words ...string) []any {
	list := make([]any, len(words))
	for i, word := range words {
		if word != "null" {
			list[i] = word
		}
	}
	return list
}

func runStep(e *dataview.Engine, out *log, clock int64, verb string, args []string) error {
	keys, set := []dataview.Key{}, map[string]any{}
	for _, arg := range args {
		if name, value, found := strings.Cut(arg, "="); found {
			set[name] = values(value)[0]
		} else {
			keys = append(keys, values(strings.Split(arg, ",")...))
		}
	}
	switch verb {
	case "start":
		return e.Start(clock)
	case "append":
		return e.Append(clock, values(args...)...)
	case "update":
		return e.Update(clock, set, keys...)
	case "delete":
		return e.Delete(clock, keys...)
	case "deleteFrom":
		b := tuple.NewBatch(tuple.MustParseSchema("reason int, Sym string"), nil)
		return errors.Join(b.Append(clock, nil, 0, args[0]), must(e.DeleteFrom(b.Schema)).Write(b, 0, 1))
	case "advance":
		return e.Advance(clock)
	case "flush":
		return e.FlushWindows()
	case "end":
		return drain(e)
	case "table":
		return errors.Join(e.Advance(clock), e.WriteTable(out))
	case "schema":
		out.printf("> %s", e.Schema())
	case "stats":
		s := e.Stats()
		out.printf("> received %d, used %d, filtered %d, unknown %d, written %d, held %d, keys %d",
			s.Received, s.Used, s.Filtered, s.Dropped.UnknownKey, s.Written, s.Open, s.Keys)
	default:
		panic("unknown step " + verb)
	}
	return nil
}

func drain(e *dataview.Engine) error {
	err := e.EndInput()
	for due, ok := e.Due(); ok && err == nil; due, ok = e.Due() {
		err = e.Advance(due)
	}
	return err
}
