package decode

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/decimal"
	"github.com/tickreplay/tickreplay/internal/split"
)

func (d *Decoder) doubles(f *bound, v *view, c *tuple.Column) {
	c.Floats = resize(c.Floats, d.rows.Len())
	comma, rest := d.decimal == mapping.DecimalComma, d.rest
	if comma || uint(f.Scale) >= uint(len(powersOfTen)) {
		d.leaveAll()
	} else {
		rest = v.shortDoubles(c.Floats, f.Scale, rest)
	}
	for _, row := range rest {
		x, err := decimal.Float(v.Text(v.cell(int(row))), f.Scale)
		if err != nil || math.IsNaN(x) || comma {
			x = unusualNumber(d, f, v, c, int(row), func(text []byte) (float64, error) { return decimal.Float(text, f.Scale) })
		}
		c.Floats[row] = x
	}
}

func (d *Decoder) integers(f *bound, v *view, c *tuple.Column) {
	c.Ints = resize(c.Ints, d.rows.Len())
	comma, rest := d.decimal == mapping.DecimalComma, d.rest
	if f.Scale != 0 {
		d.leaveAll()
	} else {
		rest = v.shortIntegers(c.Ints, rest)
	}
	for _, row := range rest {
		n, err := decimal.Int(v.Text(v.cell(int(row))), -f.Scale)
		if err != nil || comma || f.Type == tuple.Int && n != int64(int32(n)) {
			n = unusualNumber(d, f, v, c, int(row), f.integer)
		}
		c.Ints[row] = n
	}
}

// leaveAll lists every row as left to the careful code.
func (d *Decoder) leaveAll() {
	for row := range d.rest {
		d.rest[row] = int32(row)
	}
}

func (f *field) integer(text []byte) (int64, error) {
	n, err := decimal.Int(text, -f.Scale)
	switch {
	case errors.Is(err, decimal.ErrFraction):
		return 0, fmt.Errorf("%w: use the type double", err)
	case err == nil && f.Type == tuple.Int && n != int64(int32(n)):
		return 0, errors.New("is too large for an int: use the type long")
	}
	return n, err
}

// unusualNumber reads a cell that is null, padded, written with commas, or wrong.
func unusualNumber[T int64 | float64](d *Decoder, f *bound, v *view, c *tuple.Column, row int, parse func([]byte) (T, error)) T {
	if d.isNull(f, v, row) {
		c.SetNull(row)
		return 0
	}
	text := bytes.TrimSpace(v.Text(v.cell(row)))
	var n T
	plain, err := d.withPoint(text)
	if err == nil {
		n, err = parse(plain)
	}
	if err != nil {
		d.fail(f, v, row, fmt.Errorf("%.60q %w", text, err))
	}
	if err != nil || math.IsNaN(float64(n)) {
		c.SetNull(row)
		return 0
	}
	return n
}

var (
	groupedByCommas = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	groupedByPoints = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
)

// marks reports under which decimal marks a text can be a number. 1,234 can under both.
func marks(text []byte) (point, comma bool) {
	commas, points := bytes.Count(text, []byte(",")), bytes.Count(text, []byte("."))
	return commas == 0 && points <= 1 || groupedByCommas.Match(text), points == 0 && commas <= 1 || groupedByPoints.Match(text)
}

// withPoint rewrites a number with a decimal point and no separators of thousands.
func (d *Decoder) withPoint(text []byte) ([]byte, error) {
	mark := d.decimal
	simple := mark == mapping.DecimalComma && bytes.IndexByte(text, '.') < 0
	if !simple {
		switch point, comma := marks(text); {
		case !point && !comma:
			return nil, decimal.ErrSyntax
		case mark == mapping.DecimalComma && !comma:
			return nil, errors.New("has a decimal point, but the file's numbers have decimal commas (decimalComma)")
		case mark == mapping.DecimalPoint && !point:
			return nil, errors.New("has a decimal comma, but the file's numbers have decimal points (decimalComma)")
		case mark == mapping.EitherMark && point && comma && bytes.IndexByte(text, ',') >= 0:
			return nil, errors.New("is ambiguous: set decimalComma to true if the comma is the decimal mark, or to false if it separates thousands")
		case mark == mapping.EitherMark && !point:
			mark = mapping.DecimalComma
		}
	}
	decimalMark, separator := byte('.'), byte(',')
	if mark == mapping.DecimalComma {
		decimalMark, separator = separator, decimalMark
	}
	d.scratch = d.scratch[:0]
	for _, c := range text {
		if c == decimalMark {
			d.scratch = append(d.scratch, '.')
		} else if c != separator {
			d.scratch = append(d.scratch, c)
		}
	}
	return d.scratch, nil
}

// LearnDecimalMark takes an unset decimal mark for a comma, if the numbers in the
// first rows show that and never a point. Points settle nothing: a lone 1,234 among
// them is more often damage than a thousand, and stays refused.
func (b *Binding) LearnDecimalMark(rows []split.Line) {
	var points, commas bool
	for _, f := range b.fields {
		if !f.Type.IsNumber() || f.template != nil {
			continue
		}
		for _, row := range rows {
			if f.text.column >= len(row.Cells) {
				continue
			}
			if text := bytes.TrimSpace([]byte(row.Cells[f.text.column])); len(bytes.Trim(text, "0123456789+-.,")) == 0 {
				point, comma := marks(text)
				points, commas = points || point && !comma, commas || comma && !point
			}
		}
	}
	if b.decimal == mapping.EitherMark && commas && !points {
		b.decimal = mapping.DecimalComma
	}
}

// markNulls finds the cells that were read as values but are listed as null. A
// listed number is null however it is written: 0 stands for 0.00 too.
func (d *Decoder) markNulls(f *bound, v *view, c *tuple.Column) {
	var floats []float64
	var ints []int64
	for _, text := range f.NullValues {
		if x, err := decimal.Float([]byte(text), f.Scale); err == nil && f.Type == tuple.Double {
			floats = append(floats, x)
		} else if n, err := f.integer([]byte(text)); err == nil && f.Type.IsNumber() {
			ints = append(ints, n)
		}
	}
	for row := range d.rows.Len() {
		switch {
		case f.Type == tuple.Double && (slices.Contains(floats, c.Floats[row]) || d.isNull(f, v, row)):
			c.Floats[row] = 0
			c.SetNull(row)
		case f.Type != tuple.Double && (slices.Contains(ints, c.Ints[row]) || d.isNull(f, v, row)):
			c.Ints[row] = 0
			c.SetNull(row)
		}
	}
}
