package timestampfmt

import (
	"fmt"
	"strconv"
	"unicode/utf8"
)

// A PatternError says what is wrong with a pattern, and where.
type PatternError struct {
	Pattern string
	Offset  int // in bytes, from 0
	Reason  string
}

// Error gives the position in characters, counted from 1.
func (e *PatternError) Error() string {
	return fmt.Sprintf("pattern %q: %s (at character %d)", e.Pattern, e.Reason, character(e.Pattern, e.Offset))
}

// A ParseError says why a text does not fit a pattern, and where.
type ParseError struct {
	Pattern, Text string
	Offset        int    // in bytes of Text, from 0
	Field         string // such as "minute"; empty if the fault lies between fields
	Reason        string
}

// Error gives the position in characters, counted from 1.
func (e *ParseError) Error() string {
	return fmt.Sprintf("%s does not fit %q: %s (at character %d)", quote(e.Text), e.Pattern, e.Reason, character(e.Text, e.Offset))
}

func character(s string, offset int) int {
	return utf8.RuneCountInString(s[:min(offset, len(s))]) + 1
}

// quote makes a text safe to show, and short.
func quote(text string) string {
	const longest = 60
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return strconv.Quote(text)
}

// fail returns the error for a fault at an offset of the text. The token is nil
// if no field is to blame.
func (r *reading) fail(t *token, offset int, format string, args ...any) error {
	e := &ParseError{Pattern: r.pattern.source, Text: string(r.text), Offset: offset, Reason: fmt.Sprintf(format, args...)}
	if t != nil {
		e.Field = letters[t.letter].name
	}
	return e
}

// expected returns the error for a text that has something else at an offset.
func (r *reading) expected(t *token, offset int, what string) error {
	if offset >= len(r.text) {
		return r.fail(t, offset, "the text ends before %s", what)
	}
	return r.fail(t, offset, "expected %s, found %s", what, quote(string(r.text[offset:])))
}

// blame returns the error for a field that was read, but cannot be right.
func (r *reading) blame(f field, problem string) error {
	if r.order[f] == readLast {
		f = weekYear
	}
	s := &r.spans[f]
	t := &r.pattern.tokens[r.order[f]-1]
	name := letters[t.letter].name
	if t.is("a") {
		name = "the marker"
	}
	// What a field has consumed holds no control character, but may be long.
	return r.fail(t, s.from, "%s %.40s %s", name, string(r.text[s.from:s.to]), problem)
}

// outOfRange blames a field, with the likely cause if the value suggests one.
func (r *reading) outOfRange(f field) error {
	problem, v := "is out of range", r.value[f]
	switch {
	case f == month && v > 12 && v <= 31 && r.has(dayOfMonth) && r.value[dayOfMonth] <= 12:
		problem += ": are the day and the month swapped?"
	case f == hourOfHalf && v >= 0 && v <= 23, f == hourOfDay && v == 0:
		problem += ": write HH for hours from 0 to 23"
	}
	return r.blame(f, problem)
}
