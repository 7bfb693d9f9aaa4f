package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tickreplay/tickreplay/internal/decimal"
	"github.com/tickreplay/tickreplay/internal/suggest"
)

// The names that vendors give each role, as key spells them, the surest first.
var (
	symbols = strings.Fields("symbol sym ticker symroot instrument instrumentid securityid contract ric pair tscode code productid 合约代码 证券代码 代码")
	trades  = strings.Fields("price tradeprice lastprice last px lastpx 最新价 成交价")
	sizes   = strings.Fields("size tradesize tradevolume qty quantity lastqty shares volume vol tickvol tickvolume v amount 成交量")
	bids    = strings.Fields("bid bidprice bidpx bidpx00 bids0price bidprice1 bestbid bestbidprice 买价一 申买价一")
	asks    = strings.Fields("ask askprice askpx askpx00 asks0price askprice1 bestask bestaskprice ofr offer offerprice 卖价一 申卖价一")
	ohlc    = [4][]string{{"open", "o", "openprice", "开盘价"}, {"high", "h", "highprice", "最高价"}, {"low", "l", "lowprice", "最低价"}, {"close", "c", "closeprice", "收盘价"}}
	// A single letter is a price only in the company of the other three.
	prices = slices.DeleteFunc(slices.Concat(trades, bids, asks, ohlc[0], ohlc[1], ohlc[2], ohlc[3]), func(name string) bool { return len(name) == 1 })
)

var notWord = regexp.MustCompile(`[^\pL\pN\pM_]+`)

// key returns a name in small letters, with only its letters and digits.
func key(name string) string {
	return strings.ToLower(strings.ReplaceAll(notWord.ReplaceAllString(name, ""), "_", ""))
}

func (c *column) plays(role []string) bool { return slices.Contains(role, c.key) }

// playing returns the column that best fits a role and passes a test, or nil.
func (t *table) playing(role []string, fits func(*column) bool) *column {
	for _, name := range role {
		for _, c := range t.columns {
			if c.key == name && fits(c) {
				return c
			}
		}
	}
	return nil
}

// find returns the column that a flag names: by header, by the name given it, or by number.
func (t *table) find(flag, name string) (*column, error) {
	var known []string
	for _, c := range t.columns {
		if c.header == name || c.Name == name {
			return c, nil
		}
		known = append(known, max(c.header, c.Name))
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(t.columns) {
		return t.columns[n-1], nil
	}
	if c := t.playing([]string{key(name)}, func(c *column) bool { return c.key != "" }); c != nil {
		return c, nil
	}
	if t.layout.Header == nil {
		return nil, optionErrorf("%s: %s has no header: give a column's number, from 1 to %d", flag, t.paths[0], len(t.columns))
	}
	return nil, optionErrorf("%s: %s has no column %q%s", flag, t.paths[0], name, suggest.Hint(name, known))
}

// identifier returns a name that expressions can use as it is, or "" if the text has no letter or digit.
func identifier(text string) string {
	name := strings.Trim(notWord.ReplaceAllString(text, "_"), "_")
	if name != text {
		name = strings.ToLower(name)
	}
	switch {
	case name == "":
	case !unicode.IsLetter([]rune(name)[0]):
		return "_" + name
	case slices.Contains(strings.Fields("and or not in as null true false"), strings.ToLower(name)):
		return name + "_"
	}
	return name
}

// names hands out names that differ in more than letter case.
// For each that is taken, it holds the last number that was put after it.
type names map[string]int

func (taken names) unique(name string) string {
	free, base := name, strings.ToLower(name)
	for taken[strings.ToLower(free)] > 0 {
		taken[base]++
		free = fmt.Sprint(name, "_", taken[base])
	}
	taken[strings.ToLower(free)] = 1
	return free
}

func (t *table) nameColumns() error {
	if t.layout.Header == nil {
		t.guessNames()
	}
	taken := names{}
	for _, c := range t.columns {
		switch {
		case c.joined:
			continue
		case c.Name != "":
		case identifier(c.header) != "":
			c.Name = identifier(c.header)
		case c == t.time:
			c.Name = "time"
		default:
			c.Name = fmt.Sprint("col", c.number)
		}
		c.Name = taken.unique(c.Name)
	}
	return nil
}

// The layouts that come with no header, by a letter for each column: see kind.
var layouts = []struct {
	vendor, names string
	kinds         *regexp.Regexp
	scaled        bool
}{
	{"LEAN trades", "time price size exchange condition suspicious", regexp.MustCompile(`^Mii[s_].i$`), true},
	{"LEAN quotes", "time bid bid_size ask ask_size exchange condition suspicious", regexp.MustCompile(`^Miiii[s_].i$`), true},
	{"LOBSTER messages", "time type order_id size price direction", regexp.MustCompile(`^Siiiii[s_]?$`), true},
	{"Binance trades", "id price size quote_size time buyer_is_maker best_match", regexp.MustCompile(`^i[if]{3}Ebb?$`), false},
	{"Binance aggregated trades", "id price size first_id last_id time buyer_is_maker best_match", regexp.MustCompile(`^i[if]{2}iiEbb?$`), false},
	{"Binance klines", "time open high low close volume close_time quote_volume trades taker_volume taker_quote_volume unused", regexp.MustCompile(`^E[if]{5}E[if]i[if]{3}$`), false},
}

// kind is E for an epoch, M and S for milliseconds and seconds from midnight, T for
// another time, i and f for whole and other numbers, b for truth, s for text, _ for nothing.
func (c *column) kind() byte {
	switch {
	case c.Unit != "" && c.when.part == instant:
		return 'E'
	case c.Unit == "ms":
		return 'M'
	case c.Unit == "s":
		return 'S'
	case c.Type != 0 || c.joined:
		return 'T'
	case c.filled == 0:
		return '_'
	case c.bools == c.filled:
		return 'b'
	case !c.isNumber():
		return 's'
	case c.fractional:
		return 'f'
	}
	return 'i'
}

// guessNames names the columns of a file with no header: after a layout that it has, or else after their values.
func (t *table) guessNames() {
	var kinds []byte
	var numbers []*column
	for _, c := range t.columns {
		kinds = append(kinds, c.kind())
		if k := c.kind(); (k == 'f' || k == 'i' && !c.padded && !c.counts() && c.most < 1<<53) && t.time != nil {
			numbers = append(numbers, c)
		}
	}
	for _, l := range layouts {
		if l.kinds.Match(kinds) {
			t.vendor = l.vendor
			for _, c := range call(t.columns, l.names) {
				if l.scaled && c.plays(prices) {
					c.note = "likely in ten-thousandths: scale: 4 gives dollars"
				}
			}
			return
		}
	}
	switch {
	case len(numbers) == 0:
		return
	case len(numbers) >= 4 && allRows(numbers[:4], func(x []float64) bool { return x[1] >= max(x[0], x[3]) && x[2] <= min(x[0], x[3]) }):
		call(numbers, "open high low close volume")
	case len(numbers) >= 2 && allRows(numbers[:2], func(x []float64) bool { return x[1] >= x[0] && x[1] <= 1.05*x[0] }):
		call(numbers, "bid ask")
	case len(numbers) >= 4 && allRows(numbers[:2], func(x []float64) bool { return x[0] >= x[1] && x[0] <= 1.05*x[1] }):
		call(numbers, "ask bid") // as Dukascopy has them
	default:
		numbers = numbers[max(0, slices.IndexFunc(numbers, func(c *column) bool { return c.fractional })):]
		call(numbers, "price size")
	}
	if i := slices.Index(kinds[:numbers[0].number], 's'); i >= 0 && t.columns[i].chars == 0 {
		call(t.columns[i:], "sym")
	}
}

// counts reports whether a column numbers the rows.
func (c *column) counts() bool {
	return !c.fractional && c.numbers > 2 && c.rises == c.numbers-1 && c.most-c.least == float64(c.rises)
}

// call names as many columns as there are names, and returns them.
func call(columns []*column, list string) []*column {
	names := strings.Fields(list)
	columns = columns[:min(len(columns), len(names))]
	for i, c := range columns {
		c.Name, c.key = names[i], key(names[i])
	}
	return columns
}

// allRows reports whether the first values of some columns all pass a test.
func allRows(columns []*column, test func([]float64) bool) bool {
	for row := 0; ; row++ {
		var values []float64
		for _, c := range columns {
			if row == len(c.examples) {
				return true
			}
			x, _ := decimal.Float([]byte(strings.Replace(c.examples[row], ",", ".", 1)), 0)
			values = append(values, x)
		}
		if !test(values) {
			return false
		}
	}
}
