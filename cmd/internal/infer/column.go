package infer

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tickreplay/tickreplay/feedsim/mapping"
	"github.com/tickreplay/tickreplay/feedsim/tuple"
	"github.com/tickreplay/tickreplay/internal/decimal"
)

// A column is what was seen of one column's cells, and the field that it becomes.
type column struct {
	mapping.Field
	number int
	header string
	key    string // the header, or the name given for want of one, as roles are looked up
	note   string // a comment beside the field
	joined bool   // it is a part of another's time, and no field itself
	when   *trial // how it reads as a time, if it does

	filled   int      // cells that are neither empty nor a word for null
	examples []string // the first of them
	nulls    []string // the words for null
	texts    map[string]bool
	bools    int
	chars    int

	numbers           int
	least, most, last float64
	rises, falls      int
	shortest, longest int  // of the numbers' whole parts, in characters
	fractional        bool // some number is written with a fraction, or is too large for a long
	padded            bool // some number starts with a needless zero
	points, commas    int  // numbers that can be read with only that decimal mark
	either            string
	sixties           [13]int // whole numbers with a digit above 5 in each place, counted from the right
}

const (
	keptExamples = 200
	keptTexts    = 20_000 // a column with more distinct texts is no symbol
)

var nullWords = []string{"null", "NULL", "Null", "NA", "N/A", "n/a", "#N/A", "None", "nil", "NaN", "nan", "NaT", `\N`, "-", "--"}

func newColumns(n int) []*column {
	columns := make([]*column, n)
	for i := range columns {
		columns[i] = &column{number: i + 1, texts: map[string]bool{}, least: math.Inf(1), most: math.Inf(-1), shortest: math.MaxInt}
	}
	return columns
}

func (c *column) add(cell []byte) {
	if cell = bytes.TrimSpace(cell); len(cell) == 0 {
		return
	}
	if !c.addNumber(cell) {
		if i := slices.IndexFunc(nullWords, func(word string) bool { return word == string(cell) }); i >= 0 {
			if !slices.Contains(c.nulls, nullWords[i]) {
				c.nulls = append(c.nulls, nullWords[i])
			}
			return
		}
		switch {
		case bytes.EqualFold(cell, []byte("true")) || bytes.EqualFold(cell, []byte("false")):
			c.bools++
		case len(cell) == 3 && cell[0] == '\'' && cell[2] == '\'':
			c.chars++
		}
		if len(c.texts) < keptTexts && !c.texts[string(cell)] {
			c.texts[string(cell)] = true
		}
	}
	if c.filled++; len(c.examples) < keptExamples {
		c.examples = append(c.examples, string(cell))
	}
}

var (
	withPoint = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	withComma = regexp.MustCompile(`^[-+]?(\d+,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d*)?)$`)
)

func (c *column) addNumber(cell []byte) bool {
	x, err := decimal.Float(cell, 0)
	point := bytes.IndexByte(cell, '.')
	switch {
	case err == nil && point >= 0 && (len(cell)-point != 4 || point > 4 || cell[0] == '0'): // 1.234 may be a thousand
		c.points++
	case err == nil:
	case !errors.Is(err, decimal.ErrSyntax) || bytes.IndexByte(cell, ',') < 0:
		return false
	default:
		plain := c.withoutCommas(cell)
		if x, err = decimal.Float(plain, 0); err != nil {
			return false
		}
		cell, point = plain, bytes.IndexByte(plain, '.')
	}
	if math.IsNaN(x) {
		return false
	}
	if c.fractional = c.fractional || point >= 0; point < 0 {
		for place := range min(len(cell), len(c.sixties)) {
			c.sixties[place] += count(cell[len(cell)-1-place] > '5')
		}
		_, err := decimal.Int(cell, 0)
		point, c.fractional = len(cell), c.fractional || err != nil
	}
	switch {
	case c.numbers > 0 && x > c.last:
		c.rises++
	case c.numbers > 0 && x < c.last:
		c.falls++
	}
	c.numbers, c.last, c.least, c.most = c.numbers+1, x, min(c.least, x), max(c.most, x)
	c.shortest, c.longest, c.padded = min(c.shortest, point), max(c.longest, point), c.padded || point > 1 && cell[0] == '0'
	return true
}

// withoutCommas rewrites a number that has commas, and counts which mark it shows. It returns nil for other text.
func (c *column) withoutCommas(cell []byte) []byte {
	point, comma := withPoint.Match(cell), withComma.Match(cell)
	switch {
	case point && comma:
		c.either = string(cell)
	case point:
		c.points++
		return bytes.ReplaceAll(cell, []byte(","), nil)
	case comma:
		c.commas++
	default:
		return nil
	}
	return bytes.Replace(bytes.ReplaceAll(cell, []byte("."), nil), []byte(","), []byte("."), 1)
}

// isNumber reports whether a column holds numbers, with perhaps some bad cells.
func (c *column) isNumber() bool { return 2*c.numbers > c.filled }

// chooseDecimalMark settles the mark if any number has a comma.
func (t *table) chooseDecimalMark() error {
	var points, commas int
	var either string
	for _, c := range t.columns {
		if c.isNumber() {
			points, commas, either = points+c.points, commas+c.commas, max(either, c.either)
		}
	}
	comma := commas > points
	switch {
	case t.DecimalComma != nil:
		comma = *t.DecimalComma
	case commas == 0 && either == "":
		return nil
	case commas == points:
		comma = t.layout.Delimiter == ';'
		t.doubt(true, "a comma in a number such as %s may be the decimal mark or may separate thousands: say which with --decimal-comma or --decimal-comma=false", max(either, "1,234"))
	}
	if t.config.Decimal = mapping.DecimalPoint; comma {
		t.config.Decimal = mapping.DecimalComma
	}
	return nil
}

// chooseTypes gives a type to each column that is no time.
func (t *table) chooseTypes() error {
	for _, c := range t.columns {
		if c.Type != 0 {
			continue
		}
		numbers := c.numbers
		switch t.config.Decimal { // those with the other mark will not be read
		case mapping.DecimalPoint:
			numbers -= c.commas
		case mapping.DecimalComma:
			numbers -= c.points
		}
		// A word among prices is a bad cell. Among other whole numbers it shows that they are codes.
		measure := c.plays(prices) || c.plays(sizes) || c.fractional && c.numbers > 1
		c.NullValues = c.nulls
		switch {
		case c.filled == 0 && c.plays(prices):
			c.Type = tuple.Double
		case c.filled == 0:
			c.Type = tuple.String
		case c.bools == c.filled:
			c.Type = tuple.Bool
		case c.chars == c.filled:
			c.Type = tuple.Char
		case c.plays(symbols) && !c.fractional, c.padded && !c.fractional && !measure:
			c.Type, c.NullValues = tuple.Symbol, nil // NA is a ticker, and 000001 is not 1
		case c.key == "cond" || strings.Contains(c.key, "condition"):
			c.Type, c.NullValues = tuple.Symbol, nil // codes, even where they happen to be digits
		case numbers == c.filled || measure && 2*numbers > c.filled:
			if c.Type = tuple.Long; c.fractional || c.plays(prices) || !t.whole && c.plays(sizes) {
				c.Type = tuple.Double
			}
			if c.plays(prices) && c.most == math.MaxInt64 { // Databento's word for no price
				c.NullValues = append(c.NullValues, strconv.FormatInt(math.MaxInt64, 10))
			}
			if numbers < c.filled {
				t.doubt(false, "%d cells of %s are no numbers: they stop a run, unless --rejects FILE sets their rows aside", c.filled-numbers, c.Name)
			}
		default:
			if c.Type, c.NullValues = tuple.Symbol, nil; len(c.texts) == keptTexts || len(c.texts) > 100 && 2*len(c.texts) > c.filled {
				c.Type = tuple.String
			}
		}
	}
	return nil
}
