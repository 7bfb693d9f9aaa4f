package expr

import (
	"bytes"
	"slices"

	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/civil"
)

// outcomes is the set of orderings for which a comparison is true.
type outcomes int64

const (
	less outcomes = 1 << iota
	equal
	greater
)

// has returns 1 if the set holds an ordering, which is -1, 0 or 1, and else 0.
func (o outcomes) has(order int) int64 { return int64(o>>(uint(order+1)&3)) & 1 }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func comparison(wanted outcomes) compileFunc {
	return func(c *compiler, n *Node, args []*step) *step {
		x, y := c.align(n, args[0], args[1])
		if x.typ().IsTimeOfDay() && (x.constant || y.constant) {
			x, y = c.withinDay(n, x), c.withinDay(n, y)
		}
		return c.compare(n, wanted, x, y)
	}
}

// align is unify for values that are compared or subtracted. Beside a time of
// day, an instant stands for its own time of day.
func (c *compiler) align(n *Node, x, y *step) (*step, *step) {
	if y.typ().IsTemporal() {
		x = c.adapt(x, y.typ())
	} else if x.typ().IsTemporal() {
		y = c.adapt(y, x.typ())
	}
	if x.typ().IsInstant() && y.typ().IsTimeOfDay() {
		x = c.cast(n, x, x.typ()-tuple.DateTime+tuple.Second)
	} else if y.typ().IsInstant() && x.typ().IsTimeOfDay() {
		y = c.cast(n, y, y.typ()-tuple.DateTime+tuple.Second)
	}
	both := c.unify(n, x, y)
	return both[0], both[1]
}

// withinDay takes a time of day that has run on past midnight back to what it prints as.
func (c *compiler) withinDay(n *Node, x *step) *step {
	if c.err != nil {
		return x
	}
	day := civil.NanosPerDay / int64(x.typ().Tick())
	return c.mapInts(n, x, x.typ(), func(ticks int64) (int64, bool) {
		if ticks < 0 || ticks >= day {
			ticks = civil.FloorMod(ticks, day)
		}
		return ticks, true
	})
}

// compare compares two steps of one type. Null is the smallest value, and equals itself.
func (c *compiler) compare(n *Node, wanted outcomes, x, y *step) *step {
	typ := x.typ()
	switch {
	case isNested(typ) && wanted != equal && wanted != less|greater:
		return c.refuse(n, "%s has no order", x.describe())
	case typ == tuple.Symbol && y.constant && !y.value.Null:
		other := []byte(y.value.Text)
		return c.textTest(n, x, wanted.has(-1), func(text []byte) bool { return wanted.has(bytes.Compare(text, other)) == 1 })
	}
	s := c.step(n, tuple.Bool, x, y)
	return c.finish(s, func(n int) {
		out := s.newInts(n)
		switch {
		case typ == tuple.Double:
			compareNumbers(wanted, out, x.floats(n), y.floats(n))
		case typ.InInts() && typ != tuple.Symbol:
			compareNumbers(wanted, out, x.ints(n), y.ints(n))
		default:
			for i := range out {
				out[i] = wanted.has(bytes.Compare(x.bytes(i), y.bytes(i)))
			}
		}
		for _, arg := range s.args {
			for i, null := range arg.nulls(n) {
				if null {
					out[i] = wanted.has(bit(y.null(i)) - bit(x.null(i)))
				}
			}
		}
	})
}

func compareNumbers[T int64 | float64](wanted outcomes, out []int64, x, y []T) {
	for i := range out {
		out[i] = wanted.has(bit(x[i] > y[i]) - bit(x[i] < y[i]))
	}
}

// textTest returns a Bool that is never null. It tests each symbol only once.
func (c *compiler) textTest(n *Node, x *step, forNull int64, test func(text []byte) bool) *step {
	var table *tuple.Symbols
	var known []int8 // by code: the result + 1, or 0 if it is not known
	s := c.step(n, tuple.Bool, x)
	return c.finish(s, func(n int) {
		out := s.newInts(n)
		if x.typ() == tuple.Symbol {
			if table != x.column.Symbols {
				table, known = x.column.Symbols, known[:0]
			}
			for i, code := range x.ints(n) {
				if code >= int64(len(known)) {
					known = append(known, make([]int8, table.Len()-len(known))...)
				}
				if known[code] == 0 {
					known[code] = int8(bit(test(table.Name(code))) + 1)
				}
				out[i] = int64(known[code] - 1)
			}
		} else {
			for i := range out {
				out[i] = int64(bit(test(x.bytes(i))))
			}
		}
		overwrite(out, x.nulls(n), forNull)
	})
}

// overwrite sets the marked results to a value.
func overwrite(out []int64, marks []bool, value int64) {
	for i, marked := range marks {
		if marked {
			out[i] = value
		}
	}
}

// search compiles a test for one text in another. It is false if either is null.
func search(test func(text, part []byte) bool) compileFunc {
	return func(c *compiler, n *Node, args []*step) *step {
		for i, arg := range args {
			if typ := arg.typ(); typ != 0 && typ != tuple.Char && !typ.IsText() {
				return c.refuse(arg.node, "%s needs text, not %s", n.Name, arg.describe())
			} else if !typ.IsText() {
				args[i] = c.cast(n, arg, tuple.String)
			}
		}
		x, y := args[0], args[1]
		if y.constant && !y.value.Null {
			part := []byte(y.value.Text)
			return c.textTest(n, x, 0, func(text []byte) bool { return test(text, part) })
		}
		s := c.step(n, tuple.Bool, x, y)
		return c.finish(s, func(n int) {
			out := s.newInts(n)
			for i := range out {
				out[i] = int64(bit(!x.null(i) && !y.null(i) && test(x.bytes(i), y.bytes(i))))
			}
		})
	}
}

// in compiles x in [a, b] as x == a or x == b, except that it looks up all the
// constant texts, or integers, at once.
func (c *compiler) in(n *Node) *step {
	x, list := c.compile(n.Args[0]), n.Args[1]
	items := list.Args
	if list.Kind == Constant { // one symbol is written like a list of them
		items = []*Node{list}
	} else if list.Kind != Vector {
		return c.refuse(list, needsList)
	}
	texts, integers := map[string]bool{}, []int64(nil)
	result := c.constant(n, tuple.Value{Type: tuple.Bool})
	for _, item := range c.compileAll(items) {
		item = c.adapt(item, x.typ())
		switch plain := item.constant && !item.value.Null; {
		case plain && x.typ().IsText() && item.typ().IsText():
			texts[item.value.Text] = true
		case plain && isWhole(x.typ()) && isWhole(item.typ()):
			integers = append(integers, item.value.Int)
		default:
			result = c.either(n, result, comparison(equal)(c, n, []*step{x, item}))
		}
	}
	if len(texts) > 0 {
		result = c.either(n, result, c.textTest(n, x, 0, func(text []byte) bool { return texts[string(text)] }))
	}
	if len(integers) > 0 {
		result = c.either(n, result, c.amongIntegers(n, x, integers))
	}
	return result
}

// either is "or" for results that are never null.
func (c *compiler) either(n *Node, x, y *step) *step {
	if x.constant && x.value.Int == 0 {
		return y
	}
	return c.or(n, []*step{x, y})
}

func (c *compiler) amongIntegers(n *Node, x *step, integers []int64) *step {
	slices.Sort(integers)
	s := c.step(n, tuple.Bool, x)
	return c.finish(s, func(n int) {
		out := s.newInts(n)
		for i, v := range x.ints(n) {
			_, found := slices.BinarySearch(integers, v)
			out[i] = int64(bit(found))
		}
		overwrite(out, x.nulls(n), 0)
	})
}
